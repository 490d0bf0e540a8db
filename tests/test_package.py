"""The package as a whole: its names, its layers, and installing it."""

import ast
import doctest
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.util import resolve_name

import pytest

import bearing_vns as bv

LAYERS = {"base": set()}
for layer, below in {
    "data": ["base"],
    "io": ["data"],
    "signal": ["data"],
    "clustering": ["base"],
    "selection": ["base"],
    "faults": ["signal", "clustering", "selection"],
    "health": ["faults", "io"],
    "studies": ["health"],
    "app": ["studies"],
}.items():
    LAYERS[layer] = set(below).union(*(LAYERS[name] for name in below))


def test_every_public_name_loads(root):
    typed = ast.walk(ast.parse((root / "bearing_vns/__init__.py").read_text()))
    assert {node.asname for node in typed if isinstance(node, ast.alias)} - {None} == set(
        bv.__all__
    )
    assert all(getattr(bv, name).__name__ == name for name in bv.__all__)


def test_the_examples_in_docstrings_run():
    results = [
        doctest.testmod(sys.modules[name])
        for name in {getattr(bv, n).__module__ for n in bv.__all__}
    ]
    assert sum(r.attempted for r in results) >= 3 and not sum(r.failed for r in results)


def trespasses(source, layer):
    """What a module of `layer` imports from a layer that it may not, or by a private name."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), f"bearing_vns.{layer}")
            names += [f"{module}.{alias.name}" for alias in node.names]
    allowed = tuple(f"bearing_vns.{name}." for name in LAYERS[layer] | {layer})
    return [
        name
        for name in names
        if name.split(".")[0] == "bearing_vns"
        and name != "bearing_vns.__version__"
        and (not f"{name}.".startswith(allowed) or "._" in name)
    ]


def test_imports_only_go_down(root):
    paths = list((root / "bearing_vns").glob("*/*.py"))
    assert {path.parent.name for path in paths} == set(LAYERS)
    assert not list((root / "bearing_vns").glob("*/*/**/*.py"))
    found = {path: trespasses(path.read_text("utf-8"), path.parent.name) for path in paths}
    assert not {path: names for path, names in found.items() if names}


@pytest.mark.parametrize(
    ("layer", "source"),
    [
        ("base", "from ..data.run import Run"),
        ("base", "import bearing_vns.data.run"),
        ("data", "from .. import signal"),
        ("data", "from bearing_vns import diagnose"),
        ("data", "import os, bearing_vns as bv"),
        ("clustering", "from bearing_vns.data import run"),
        ("faults", "def late():\n    from ..io.text import read_text"),
        ("studies", "from ..app.cli import main"),
        ("app", "from .batch import _attempt"),
    ],
)
def test_an_import_that_goes_astray_is_seen(layer, source):
    assert len(trespasses(source, layer)) == 1


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_kernel_is_recompiled_when_its_callee_changes(tmp_path):
    head = "from bearing_vns.base.kernels import kernel\n"
    (tmp_path / "a.py").write_text(f"{head}from b import g\n@kernel\ndef f():\n    return g()\n")
    for value in ("1", "22"):
        (tmp_path / "b.py").write_text(f"{head}@kernel\ndef g():\n    return {value}\n")
        assert run(sys.executable, "-c", "import a; print(a.f())", cwd=tmp_path).strip() == value


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_when_installed_elsewhere(root, tmp_path, source):
    """In a new environment that borrows this one's dependencies, and so needs no network."""
    if source == "git" and not shutil.which("git"):
        pytest.skip("needs git")
    copy, home = tmp_path / "project", tmp_path / "environment"
    shutil.copytree(
        root / "bearing_vns", copy / "bearing_vns", ignore=shutil.ignore_patterns("__pyc*")
    )
    for name in ("pyproject.toml", "setup.py", "settings.ini", "MANIFEST.in", "README.md"):
        shutil.copy(root / name, copy)
    if source == "wheel":  # by way of the source archive
        run(sys.executable, "-m", "build", "--no-isolation", cwd=copy)
        (wanted,) = (copy / "dist").glob("*.whl")
    else:
        author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for step in (["init"], ["add", "."], [*author, "commit", "-m", "Add the project"]):
            run("git", *step, cwd=copy)
        wanted = f"git+{copy.as_uri()}"
    venv.create(home)
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    with open(os.path.join(paths["purelib"], "borrowed.pth"), "w") as file:
        file.write(sysconfig.get_path("purelib"))
    python = shutil.which("python", path=paths["scripts"])
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed"]
    run(python, "-m", "pip", "install", *offline, wanted, cwd=tmp_path)
    shutil.rmtree(copy / "bearing_vns")
    command = shutil.which("bearing-vns", path=paths["scripts"])
    assert "Damage began" in run(command, "demo", cwd=tmp_path)
    where = run(python, "-c", "import bearing_vns; print(bearing_vns.__file__)", cwd=tmp_path)
    assert str(home) in where
