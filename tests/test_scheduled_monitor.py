"""`bearing-vns monitor` as a scheduled job: whatever happens, one uninterrupted run's answer."""

import json
import shutil
import subprocess
import sys
import time
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bearing_vns as bv
from bearing_vns.app.cli import main
from bearing_vns.base.errors import InputError
from bearing_vns.health import cache
from bearing_vns.health.monitor_run import monitor_run, monitor_runs

N, FS = 70, 25_600
DATES = [datetime(2025, 1, 1) + timedelta(hours=6 * i) for i in range(2 * N)]


def contents(seed, levels=(1, 2.5), heading="Radial (g)"):
    run = bv.simulate_run(
        N, levels=levels, starts=[50][: len(levels) - 1], duration=0.02, spikes=0, random_state=seed
    )
    samples = (run.snapshot(i)["vibration"] for i in range(N))
    return ["\n".join([heading, *(f"{x:.4f}" for x in s), ""]) for s in samples]


FILES, SOUND = contents(0), contents(1, (1,))


class Logger:
    def __init__(self, root, dated=True):
        self.folder, self.state, self.dated = root / "pump", root / "pump.state", dated
        self.alarm = 51 if dated else 54  # readings six hours apart are two witnesses
        self.folder.mkdir()

    def path(self, i):
        return self.folder / (f"{DATES[i]:%Y-%m-%d_%H%M}.csv" if self.dated else f"{i}.csv")

    def write(self, numbers, files=FILES):
        for i in numbers:
            self.path(i).write_text(files[i % N])

    def job(self, **options):
        return monitor_run(self.folder, self.state, **{"fs": FS, "failure_level": 5} | options)

    def at_once(self):
        return monitor_run(self.folder, fs=FS, failure_level=5).to_dict()

    def command(self, *more):
        options = ["--fs", FS, "--failure-level", 5, "--state", self.state, "--json", *more]
        return ["monitor", str(self.folder), *map(str, options)]


@pytest.fixture(params=["dated", "numbered"])
def logger(request, tmp_path):
    return Logger(tmp_path, request.param == "dated")


@pytest.fixture
def reads(monkeypatch):
    """A list with an item for each recording that is measured."""
    calls, measure = [], cache.snapshot_indicators
    counted = lambda x, fs, **known: calls.extend(x) or measure(x, fs, **known)  # noqa: E731
    monkeypatch.setattr(cache, "snapshot_indicators", counted)
    return calls


def test_only_new_files_are_read(logger, reads):
    logger.write(range(40))
    assert logger.job().alarm is None
    logger.write(range(40, N))
    resumed, again = logger.job().to_dict(), logger.job().to_dict()
    assert len(reads) == N
    assert resumed == again == logger.at_once() and resumed["alarm"] == logger.alarm


@given(st.lists(st.tuples(st.integers(0, N - 1), st.floats(0, 1)), max_size=5), st.booleans())
@settings(max_examples=8)
def test_jobs_at_any_moment(tmp_path_factory, moments, dated):
    logger = Logger(tmp_path_factory.mktemp("jobs"), dated)
    done = 0
    for i, share in sorted(moments):
        logger.write(range(done, i))
        logger.path(i).write_text(FILES[i][: int(share * len(FILES[i]))])
        done = i
        try:
            logger.job()
        except InputError:
            assert i == 0  # nothing can be read yet
    logger.write(range(done, N))
    assert logger.job().to_dict() == logger.at_once()


@pytest.mark.parametrize("size", [0, 5, 1500, -40])
def test_a_half_written_file_waits(logger, size):
    logger.write(range(i := logger.alarm))
    logger.path(i).write_text(FILES[i][:size])
    waiting = logger.job().to_dict()
    assert (waiting["alarm"], waiting["n_snapshots"], waiting["skipped"]) == (None, i, [])
    assert waiting["waiting"][0]["file"] == logger.path(i).name
    logger.write([i])
    assert logger.job().alarm == i


def test_late_bad_and_mended_files(logger, reads):
    logger.write(set(range(N)) - {0, 30, 52})
    logger.path(20).write_text("logger restarted")
    assert [s["file"] for s in logger.job().to_dict()["skipped"]] == [logger.path(20).name]
    reads.clear()
    logger.write([0, 20, 30, 52])
    result = logger.job().to_dict()
    assert len(reads) == 4 and result == logger.at_once() and not result["skipped"]


@pytest.mark.parametrize("kept", [0, 3])
def test_cleared_or_spoilt_files_are_remembered(logger, kept):
    logger.write(range(N))
    expected = logger.at_once()
    for i in range(N):
        logger.path(i).unlink()
    for start in range(0, N, 5):
        logger.write(range(start, start + 5))
        for i in range(start - kept):
            logger.path(i).unlink(missing_ok=True)
        logger.job()
    logger.path(N - 3).write_text("spoilt")
    assert logger.job().to_dict() == expected


def test_a_moved_folder_goes_on_and_another_machine_is_refused(logger):
    logger.write(range(60))
    logger.job()
    logger.folder = shutil.copytree(
        logger.folder, logger.folder.with_name("b"), copy_function=shutil.copy
    )
    assert logger.job().to_dict() == logger.at_once()
    before = logger.state.read_bytes()
    logger.folder = logger.folder.with_name("c")
    logger.folder.mkdir()
    logger.write(range(60), SOUND)
    for options, message in [({}, "do not continue"), ({"fs": 1000}, "other options")]:
        with pytest.raises(InputError, match=message):
            logger.job(**options)
    assert logger.state.read_bytes() == before
    assert logger.job(reset=True).to_dict() == logger.at_once()


@pytest.mark.parametrize("heading", ["Radial (g)", "New sensor (m/s2)"])
@pytest.mark.parametrize("early", [True, False])
def test_a_replaced_bearing(logger, heading, early):
    logger.write(range(N))
    assert logger.job().alarming
    if early:
        assert logger.job(reset=True).alarm is None
    logger.write(range(N, 2 * N), contents(2, heading=heading))
    result = logger.job(reset=not early)
    assert (result.first, result.alarm) == (N, N + logger.alarm) and not result.run.skipped
    assert logger.job().to_dict() == result.to_dict()
    assert monitor_run(logger.folder, fs=FS, reset=N).alarm == N + logger.alarm


def test_the_speed_given_to_a_job_is_that_of_its_new_snapshots(logger):
    logger.write(range(50), SOUND)
    logger.job(rpm=1000)
    louder = ["\n".join([f[:10], *(f"{2.5 * float(x):.4f}" for x in f.split()[2:])]) for f in SOUND]
    logger.write(range(50, N), louder)
    assert logger.job(rpm=1800).alarm is None and logger.job().alarm is None
    assert logger.at_once()["alarm"] == logger.alarm


def test_killed_jobs_and_jobs_at_once(tmp_path):
    logger = Logger(tmp_path)
    command = [sys.executable, "-m", "bearing_vns", *logger.command()]
    logger.write(range(20))
    started = time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    took = time.monotonic() - started
    for i, share in enumerate((0.7, 0.85, 0.95)):
        logger.write(range(20 + 10 * i, 30 + 10 * i))
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as job:
            time.sleep(share * took)
            job.kill()
    logger.write(range(50, N))
    # This one dies at the worst moment: it holds the lock, and has written half a state.
    dying = "import os, sys; os.fsync = lambda f: (os.ftruncate(f, 99), os._exit(9))\n"
    dying += "from bearing_vns.app.cli import main; main(sys.argv[1:])"
    assert subprocess.run([sys.executable, "-c", dying, *logger.command()]).returncode == 9
    assert list(tmp_path.rglob("*.part"))
    jobs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    answers = [json.loads(job.communicate()[0]) for job in jobs]
    assert answers == 3 * [logger.at_once()] and logger.job().to_dict() == answers[0]
    assert {p.name for p in tmp_path.iterdir()} <= {"pump", "pump.state", ".pump.state.lock"}


def test_a_growing_table_with_a_temperature(tmp_path):
    path, state, rng = tmp_path / "log.csv", tmp_path / "state", np.random.default_rng(0)
    rows = [
        f"{d},{rng.normal(2, 0.05):.2f},{rng.normal(130 + 45 * (i >= 100)):.1f}\n"
        for i, d in enumerate(DATES)
    ]
    for n in (10, 60, 102, 120):
        path.write_text("date,velocity,Temp (degF)\n" + "".join(rows[:n]))
        result = monitor_run(path, state)
    assert result.to_dict() == monitor_run(path).to_dict()
    assert (result.alarm, result.state) == (101, "incipient") and "temperature" in result.reason
    with pytest.raises(InputError, match="among the past runs"):
        monitor_run(path, past_runs=[path])


def table_text(dated=True):
    levels = bv.simulate_run(N, waveforms=False, random_state=0).table["level"]
    when = [f"{d:%Y-%m-%d %H:%M}" for d in DATES] if dated else range(N)
    rows = [f"{t},{level:.5f},1480\n" for t, level in zip(when, levels, strict=False)]
    return f"{'date' if dated else 'hours'},rms,rpm\n" + "".join(rows)


@given(st.lists(st.floats(0.1, 1), max_size=5), st.booleans())
@settings(max_examples=12)
def test_a_table_caught_at_any_byte(tmp_path_factory, shares, dated):
    path, text = tmp_path_factory.mktemp("table") / "log.csv", table_text(dated)
    for share in [*sorted(shares), 1]:
        path.write_text(cut := text[: int(share * len(text))])
        result = monitor_run(path, path.with_name("state")).to_dict()
        assert result["n_snapshots"] == cut.count("\n") - 1 + cut.endswith("1480")
    assert result == monitor_run(path).to_dict() and result["alarm"]


def test_a_table_that_rolls_or_is_mended(tmp_path):
    path, state = tmp_path / "log.csv", tmp_path / "state"
    head, *rows = table_text().splitlines(keepends=True)
    path.write_text(head + "".join(rows))
    expected = monitor_run(path).to_dict()
    slip = rows[25].replace(",0.", ",9.")
    for part in ([*rows[:25], slip, *rows[26:30]], rows[10:45], rows[45:]):
        path.write_text(head + "".join(part))
        result = monitor_run(path, state).to_dict()
    assert result == expected


def test_the_command(tmp_path, capsys):
    logger, page = Logger(tmp_path), tmp_path / "r.html"
    logger.write(range(N), contents(0, (1, 3.2), heading="<script>x (g)"))
    (past := tmp_path / "past.csv").write_text(table_text())
    assert main(logger.command("--past", past, past, "--report", page)) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["alarm"], result["alarm_time"]) == (51, 51 * 6 * 3600)
    assert result["alarm_file"] == logger.path(51).name and result["state"] == "moderate"
    life = result["remaining_life"]
    assert 0 < life["low_s"] < life["median_s"] < life["high_s"]
    assert "<script" not in page.read_text() and "&lt;script" in page.read_text()
    assert main(logger.command("--exit-on-alarm")) == 3
    sound = ["monitor", str(past), "--exit-on-alarm", "--replaced-at", "52"]
    assert (main(sound), main([*sound, "--failure-level", "rms=1"])) == (0, 3)
    assert (
        main(logger.command("--exit-on-alarm", "--reset", "--report", page)) == 4
    )  # none to judge


@pytest.mark.parametrize("content", [b"my,data\n1,2\n", b"PK\x03\x04 cut short"])
def test_a_foreign_or_damaged_state_is_left_alone(tmp_path, capsys, content):
    logger = Logger(tmp_path)
    logger.write(range(12))
    logger.state.write_bytes(content)
    assert main(logger.command()) == main(logger.command("--reset")) == 2
    assert "pump.state" in capsys.readouterr().err and logger.state.read_bytes() == content


def test_a_twin_machine_is_refused_by_any_indicator(tmp_path):
    rng, state = np.random.default_rng(0), tmp_path / "state"
    one, twin = ({"rms": rng.lognormal(0, 0.1, 30), "kurtosis": np.full(30, 3.0)} for _ in "ab")
    monitor_run(one, state)
    with pytest.raises(InputError, match="do not continue"):
        monitor_run(twin, state)


def test_an_unknown_rate_saves_nothing(logger):
    logger.write(range(12))
    with pytest.raises(InputError, match="sampling rate"):
        logger.job(fs=None)
    assert not logger.state.exists()


def test_an_ims_folder_has_four_runs(tmp_path):
    folder, state, rng = tmp_path / "ims", tmp_path / "state", np.random.default_rng(0)
    folder.mkdir()
    for i in range(40):
        samples = rng.normal(0, 0.1, (256, 4)) * [1, 1, 3 if i >= 30 else 1, 1]
        np.savetxt(folder / f"{DATES[i]:%Y.%m.%d.%H.%M.%S}", samples, "%.3f", "\t")
        if i in (20, 39):
            results = monitor_runs(folder, state, fs=20_480)
    assert [result.alarm for result in results] == [None, None, 31, None]
    with pytest.raises(InputError, match="Say which"):
        monitor_runs(folder, state, fs=20_480, reset=True)
    results = monitor_runs(folder, state, fs=20_480, reset=True, point=3)
    assert [result.first for result in results] == [0, 0, 40, 0]
