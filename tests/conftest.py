import os
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("MPLBACKEND", "Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_sessionfinish(session):
    """With BEARING_VNS_NO_SKIPS set, as it is in CI, a skipped test fails the run."""
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("BEARING_VNS_NO_SKIPS"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def folder_from(variable, what):
    if not os.environ.get(variable):
        pytest.skip(f"needs {what}: set {variable} (see CONTRIBUTING.md)")
    return Path(os.environ[variable]).resolve()


@pytest.fixture(scope="session")
def data():
    return folder_from("BEARING_VNS_DATA", "the public recordings")


@pytest.fixture(scope="session")
def samples():
    return folder_from("BEARING_VNS_SAMPLES", "files as their publishers wrote them")


@pytest.fixture
def peers():
    if not all(map(find_spec, ["kmedoids", "soft_clustering", "ruptures", "PyEMD", "tsfel"])):
        pytest.skip('needs the comparison libraries: pip install ".[peers]"')


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[1]


@pytest.fixture
def run_check():
    """Run one of scikit-learn's estimator checks."""

    def run(estimator, check):
        if check.func.__name__ == "check_array_api_input":  # it skips itself by default
            assert not estimator.__sklearn_tags__().array_api_support
        else:
            check(estimator)

    return run
