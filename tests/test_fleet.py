"""Fleets, on processes and on a real Dask cluster that listens on loopback alone."""

import csv
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from browsing import browser  # noqa: F401
from distributed import Client, LocalCluster

import bearing_vns as bv
from bearing_vns.app.cli import main
from bearing_vns.app.fleet import fleet
from bearing_vns.base import workers
from bearing_vns.health.monitor_run import monitor_run
from bearing_vns.io import sources
from bearing_vns.studies.fleet_speed import fleet_benchmark, simulated_fleet

KNOWN = {"rpm": 1800, "bearing": "6205"}


def table(path, rise=1.0, n=60, last=1.0):
    levels = np.random.default_rng(0).lognormal(0, 0.03, n) * np.where(np.arange(n) < 40, 1, rise)
    levels[-1] *= last
    path.parent.mkdir(parents=True, exist_ok=True)
    days = pd.date_range("2025-01-01", periods=n)
    pd.DataFrame({"date": days, "rms": levels}).to_csv(path, index=False)
    return path


def snapshots(folder, n, fault=None):
    folder.mkdir(parents=True)
    for i in range(n):
        made = bv.simulate_recording(fault, duration=0.5, random_state=i)
        np.save(folder / f"{i}.npy", made.samples[0])


def alone(source, out, **options):
    return fleet(source, out, n_jobs=1, **options)


def by_name(result):
    return {row.machine: row for row in result.rows}


def written(out):
    return {p.relative_to(out): p.read_bytes() for p in out.rglob("[!.]*") if p.is_file()}


@pytest.fixture(scope="module")
def plant(tmp_path_factory):
    folder = simulated_fleet(tmp_path_factory.mktemp("fleet") / "plant", 40)
    (folder / "broken.wav").write_bytes(b"RIFF")
    return folder


@pytest.fixture(scope="module")
def reference(plant):
    return alone(plant, plant.parent / "reference", **KNOWN)


def test_the_damaged_come_first_and_a_broken_file_stops_nothing(reference):
    damaged = {int(Path(row.machine).stem.split()[1]) for row in reference.rows[:8]}
    assert damaged == set(range(0, 40, 5))
    assert [row.status == "damaged" for row in reference.rows] == 8 * [True] + 33 * [False]
    rows = by_name(reference)
    assert rows["broken.wav"].status == "error" and "cannot be read" in rows["broken.wav"].reason
    assert (rows["machine 15.wav"].verdict, rows["machine 10"].verdict) == ("inner", "outer")


@pytest.mark.parametrize("name", ["machine 0.csv", "machine 10", "machine 2"])
def test_a_row_says_what_the_single_commands_say(plant, reference, name):
    row, states, live = (
        by_name(reference)[name],
        bv.health_states(bv.read_run(plant / name, **KNOWN)),
        monitor_run(plant / name, **KNOWN),
    )
    assert (row.onset, row.state) == (states.onset, states.names[-1])
    assert (row.alarm, row.monitor_state) == (live.alarm, live.state)


def test_statuses(tmp_path):
    plant = tmp_path / "plant"
    for name, how in {"worse": {"rise": 9}, "bad": {"rise": 2}, "jump": {"last": 9}}.items():
        table(plant / "hall" / name / "readings.csv", **how)
    table(plant / "short.csv", n=3)
    table(plant / "calm.csv")
    snapshots(plant / "born bad", 12, "outer")
    snapshots(plant / "new", 2, "inner")
    snapshots(plant / "deaf", 14)
    for i in (12, 13):
        np.save(plant / "deaf" / f"{i}.npy", np.zeros(12_800))
    (plant / "empty").mkdir()
    (plant / "hall" / "loop").symlink_to(plant)
    rows = by_name(alone(plant, tmp_path / "out", fs=25_600, **KNOWN))
    assert [(name, row.status) for name, row in rows.items()] == [
        ("hall/worse", "damaged"),
        ("hall/bad", "damaged"),
        ("born bad", "damaged"),
        ("new", "damaged"),
        ("hall/jump", "suspect"),
        ("empty", "error"),
        ("short.csv", "error"),
        ("deaf", "unknown"),
        ("calm.csv", "ok"),
    ]
    assert (rows["born bad"].verdict, rows["new"].verdict) == ("outer", "inner")


def test_a_waveform_is_never_taken_for_a_history_nor_tables_for_snapshots(tmp_path):
    plant, x = tmp_path / "plant", bv.simulate_recording("outer", random_state=0).samples[0] + 50
    for i in range(12):
        table(plant / "hall" / f"round{i}.csv", n=80).write_text("rms\n" + "1.5\n1.6\n" * 40)
    np.savetxt(plant / "bare.csv", x)
    pd.DataFrame({"time": np.arange(len(x)) / 25_600, "x": x}).to_csv(plant / "t.csv", index=False)
    (plant / "list.csv").write_text("path,read_as,fs\nbare.csv,recording,25600\nt.csv,,\n")
    rows = by_name(alone(plant, tmp_path / "out", fs=25_600, **KNOWN))
    assert rows["t.csv"].verdict == "outer"
    assert "recording or a table" in rows["bare.csv"].reason
    assert "tables of readings" in rows["hall"].reason
    assert "lists machines" in rows["list.csv"].reason
    assert {r.verdict for r in alone(plant / "list.csv", tmp_path / "out", **KNOWN).rows} == {
        "outer"
    }


def test_an_ims_folder_gives_four_rows(tmp_path):
    folder, rng = tmp_path / "plant" / "rig", np.random.default_rng(0)
    folder.mkdir(parents=True)
    for i in range(30):
        samples = rng.normal(size=(512, 4)) * [1, 1, 4 if i >= 20 else 1, 1]
        np.savetxt(folder / f"2004.02.12.10.{i:02}.39", samples, "%.3f", "\t")
    for source in (folder, folder.parent):
        rows = alone(source, tmp_path / "out", fs=20_480).rows
        assert len({row.report for row in rows}) == 4
        assert [(r.machine, r.onset) for r in rows if r.onset] == [("rig, bearing 3", 20)]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_manifest_as_people_save_it(tmp_path, suffix):
    table(tmp_path / "data" / "a.csv", 3)
    table(tmp_path / "old.csv", 3, n=90)
    rows = [
        ["Path", "Name", "Bearing", "Channel", "Failure level", "Past", "Group"],
        ["data\\a.csv", "007", "6205", "rms", "2,5", "", "north"],
        ["data/a.csv", "007", "", "", "", "old.csv", "north"],
        ["data/a.csv", "typo", "62O5", "", "", "", ""],
        ["gone", "", "", "", "", "", ""],
        ["", "nowhere", "", "", "", "", ""],
    ]
    manifest = tmp_path / f"list.{suffix}"
    if suffix == "csv":
        manifest.write_text("\r\n".join(map(";".join, rows)), "utf-8-sig")
    else:
        pd.DataFrame(rows).to_excel(manifest, header=False, index=False)
    found = by_name(alone(manifest, tmp_path / "out"))
    assert list(found) == ["007", "007 (2)", "gone", "nowhere", "typo"]
    assert found["007"].life_high_s == 0 < found["007 (2)"].life_median_s
    for name, cause in {"gone": "no such file", "nowhere": "no path", "typo": "62O5"}.items():
        assert cause in found[name].reason


def test_a_rerun_does_only_what_changed(tmp_path, monkeypatch):
    plant, out = tmp_path / "plant", tmp_path / "plant" / "results" / "latest"
    a, b = table(plant / "a.csv"), table(plant / "b.csv")
    snapshots(plant / "c", 12)

    def judged(**options):
        return alone(plant, out, fs=25_600, **options).judged

    assert judged() == ["a.csv", "b.csv", "c"] and judged() == []
    before = a.stat()
    a.write_text(a.read_text().replace("2025", "2026"))
    os.utime(a, ns=(before.st_atime_ns, before.st_mtime_ns))
    shutil.copy(plant / "c" / "0.npy", plant / "c" / "12.npy")
    assert judged() == ["a.csv", "c"]
    next(out.glob("machines/a_*.json")).write_text("{")
    next(out.glob("machines/c-*.html")).unlink()
    assert judged() == ["a.csv", "c"]
    assert len(judged(failure_level=9)) == 3
    b.unlink()
    next(out.glob("states/b_*.state")).unlink()
    (out / "machines" / "notes.txt").write_text("mine")
    assert judged(failure_level=9) == [] and not [*out.glob("machines/b_*")]
    assert (out / "machines" / "notes.txt").exists()
    newer = (
        "import bearing_vns as bv; bv.__version__ = '9'; from bearing_vns.app.fleet import fleet"
    )
    call = f"print(len(fleet('{plant}', '{out}', fs=25600, failure_level=9, n_jobs=1).judged))"
    assert subprocess.check_output([sys.executable, "-c", f"{newer}; {call}"]).strip() == b"2"


def test_a_file_is_read_once(tmp_path, monkeypatch):
    read, reader = [], sources.read_columns
    monkeypatch.setattr(sources, "read_columns", lambda path: read.append(path) or reader(path))
    path = table(tmp_path / "plant" / "a.csv", 3)
    assert alone(path.parent, tmp_path / "out").rows[0].onset == 40 and read == [path]


def test_the_command_and_its_defaults(tmp_path, monkeypatch, capsys):
    table(tmp_path / "plant" / "a.csv", 3)
    (tmp_path / "plant" / "b.csv").touch()
    monkeypatch.chdir(tmp_path / "plant")
    for _ in range(2):
        assert main(["fleet", ".", "--json", "--jobs", "1"]) == 0
        said = capsys.readouterr()
        assert [json.loads(line)["status"] for line in said.out.splitlines()] == [
            "damaged",
            "error",
        ]
        assert "b.csv: the file is empty" in said.err
    assert pd.read_csv("plant_fleet/fleet.csv").machine.tolist() == ["a.csv", "b.csv"]
    assert main(["fleet", ".", "--report", "r.html", "--jobs", "1", "--exit-on-alarm"]) == 3
    assert 'href="r_files/machines/a_csv' in Path("r.html").read_text()
    assert main(["fleet", ".", "--channel", "none", "--jobs", "1"]) == 2
    before = written(tmp_path)
    for wrong in (
        [".", "--out", ".."],
        [".", "--out", "a.csv"],
        ["plant_fleet"],
        ["b.csv"],
        ["no"],
    ):
        assert main(["fleet", *wrong]) == 2
    assert written(tmp_path) == before


def test_names_stay_text_and_the_page_fits_a_phone(tmp_path, browser):  # noqa: F811
    names = ["=1+1", "<b id=x>pump</b>", "../Pümpe #1?", "A", "a", "long" * 80]
    manifest = pd.DataFrame({"name": names, "path": str(table(tmp_path / "a.csv", 3))})
    result = alone(manifest, tmp_path / "out #1", report=tmp_path / "pages" / "fleet.html")
    with result.table.open(encoding="utf-8") as file:
        assert {row["machine"] for row in csv.DictReader(file)} == {"'=1+1", *names[1:]}
    page = browser.new_page(viewport={"width": 360, "height": 700})
    for i, name in enumerate(sorted(names)):
        page.goto(result.page.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.locator("a").nth(i).click()
        assert page.inner_text("h1") == name and page.locator("figure svg").count() == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def until_some_are_done(out, running):
    while len([*out.glob("machines/*.json")]) < 3:
        assert running()
        time.sleep(0.005)


def test_a_killed_job_goes_on_and_processes_give_the_same(plant, reference, tmp_path):
    options = ["--out", tmp_path, "--rpm", "1800", "--bearing", "6205", "--jobs", "1"]
    with subprocess.Popen([sys.executable, "-m", "bearing_vns", "fleet", plant, *options]) as job:
        until_some_are_done(tmp_path, lambda: job.poll() is None)
        job.kill()
    assert 1 < len(fleet(plant, tmp_path, n_jobs=2, **KNOWN).judged) <= 38
    assert written(tmp_path) == written(reference.table.parent)


@pytest.fixture(scope="module")
def cluster():
    options = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(host="127.0.0.1", n_workers=2, threads_per_worker=1, **options) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


def kill_a_worker(client):
    pid = min(worker.pid for worker in client.cluster.workers.values())
    os.kill(pid, signal.SIGKILL)


def test_the_cluster_listens_on_loopback_alone(cluster):
    family = [psutil.Process(), *(psutil.Process(w.pid) for w in cluster.cluster.workers.values())]
    sockets = [c for process in family for c in process.net_connections() if c.status == "LISTEN"]
    assert {c.laddr.ip for c in sockets} == {"127.0.0.1"}


def test_a_fleet_on_dask_is_the_same_when_a_worker_dies(plant, reference, cluster, tmp_path):
    with ThreadPoolExecutor() as pool:
        job = pool.submit(fleet, plant, tmp_path, scheduler=cluster.scheduler.address, **KNOWN)
        until_some_are_done(tmp_path, lambda: not job.done())
        kill_a_worker(cluster)
        assert not job.done()
        assert job.result(120).rows == reference.rows
    assert written(tmp_path) == written(reference.table.parent)


def features():
    rng, bearing = np.random.default_rng(0), np.repeat(np.arange(12), 10)
    X = pd.DataFrame(rng.normal(size=(120, 10))).add_prefix("x")
    return X.assign(x3=X.x3 + 3 * (bearing % 2)), bearing % 2, bearing


def test_selection_on_dask_is_the_same_when_a_worker_dies(cluster):
    def fit(**options):
        selector = bv.WrapperSelector(max_evaluations=40, n_outer=3, random_state=0, **options)
        return selector.fit(*features())

    cluster.wait_for_workers(2, timeout=60)
    with ThreadPoolExecutor() as pool:
        job = pool.submit(fit, scheduler=cluster.scheduler.address)
        while not any(key.startswith("_call") for key in list(cluster.cluster.scheduler.tasks)):
            assert not job.done(), job.result()
            time.sleep(0.002)
        kill_a_worker(cluster)
        there, here = job.result(120), fit()
    assert there.summary().to_dict() == here.summary().to_dict()
    assert np.array_equal(there.history_, here.history_)
    assert np.array_equal(there.assessment_.predicted, here.assessment_.predicted)


def test_the_select_command_on_dask(cluster, tmp_path, capsys):
    X, y, bearing = features()
    X.assign(label=y, bearing=bearing).to_csv(tmp_path / "f.csv", index=False)
    command = f"select {tmp_path}/f.csv --label label --group bearing --classifier nb --budget 9"
    assert main(command.split()) == 0
    here = capsys.readouterr().out
    assert main([*command.split(), "--scheduler", cluster.scheduler.address]) == 0
    assert capsys.readouterr().out == here


@pytest.mark.parametrize("dask", [False, True])
def test_a_job_that_kills_its_worker_is_given_up(cluster, dask, monkeypatch):
    def work(i):
        return os._exit(1) if i == 2 else i * i

    monkeypatch.setattr(cluster.cluster.scheduler, "allowed_failures", 1)
    address, items = (cluster.scheduler.address, [2]) if dask else (None, range(6))
    results = dict(workers.share_out(work, items, 2, address))
    assert results == {place: None if i == 2 else i * i for place, i in enumerate(items)}


def test_no_dask_no_scheduler_and_no_worker(tmp_path, monkeypatch):
    plant = table(tmp_path / "plant" / "a.csv").parent
    monkeypatch.setattr(workers, "CONNECT_S", 0.3)
    with socket.socket() as ours:  # bound, and not listening
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(bv.InputError, match=f"{address}: no Dask scheduler answers"):
            fleet(plant, tmp_path / "out", scheduler=address)
        with monkeypatch.context() as patch, pytest.raises(bv.InputError, match=r"vns\[dask\]"):
            patch.setitem(sys.modules, "distributed.client", None)
            bv.WrapperSelector(scheduler=address).fit(*features())
    monkeypatch.undo()
    monkeypatch.setattr(workers, "FIRST_WORKER_S", 0.3)
    options = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(host="127.0.0.1", n_workers=0, **options) as empty,
        pytest.raises(bv.InputError, match="has no worker"),
    ):
        fleet(plant, tmp_path / "out", scheduler=empty.scheduler_address)


def test_the_benchmark_runs():
    rows = fleet_benchmark("4")
    assert len(rows) == 3 and rows["peak_mb"].min() > 0
