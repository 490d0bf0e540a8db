"""The publishers' own files, and the shipped tables against them."""

import json
import shutil

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy.io import loadmat, savemat

import bearing_vns as bv
from bearing_vns.app.cli import main
from bearing_vns.data.pronostia import RUNS
from bearing_vns.data.shipped import shipped_table
from bearing_vns.studies import (
    benchmarks,
    comparison,
    optimiser_study,
    reproduce,
    selection_tables,
    states_study,
)
from bearing_vns.studies.checks import check
from bearing_vns.studies.rival_input import singular_values


@pytest.mark.parametrize("name", RUNS)
def test_folder_to_states(data, name):
    run = bv.indicators(bv.read_run(reproduce.pronostia_folder(data, name)))
    passed = check(
        name, bv.health_states(run).edges, bv.health_states(run.head(len(run) // 2)).edges
    )
    assert all(passed.values()), passed
    assert not run.skipped and np.array_equal(run.time, 10 * np.arange(len(run)))
    assert (run.temperature is None) == (name[-3:] in ("1_3", "2_2", "2_3", "3_2"))
    for column, values in bv.example_run(name).table.items():
        assert np.allclose(run.table[column], values, rtol=1e-3)


def test_the_main_job(data, tmp_path, capsys):
    folder = reproduce.pronostia_folder(data, "Bearing1_1")
    assert main(["states", str(folder), "--json", "--report", str(tmp_path / "r.html")]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["onset_file"] == f"acc_{result['onset'] + 1:05}.csv"
    assert result["onset_time"] == 10 * result["onset"] and "acc_02121" in result["notes"][0]
    assert result["onset_file"] in (tmp_path / "r.html").read_text("utf-8")


def test_a_long_run_is_streamed(data):
    short, long = benchmarks.memory(reproduce.pronostia_folder(data, "Bearing1_1"))
    assert short["peak_mb"] / 2 < long["peak_mb"] < 500


def test_every_cwru_record(data):
    for number, entry in bv.cwru_catalogue().items():
        rec = bv.read_cwru(data / "cwru" / f"{number}.mat")
        assert rec.fs == entry.fs or (entry.fault == "healthy" and rec.notes)
        assert abs(rec.rpm / entry.rpm - 1) < 0.01 and 1 < rec.duration < 11
        assert rec.bearing.name == entry.bearing and rec.units == ("g",)
    assert bv.read_cwru(data / "cwru" / "279.mat").rpm == 1772
    assert bv.read_cwru(data / "cwru" / "97.mat").fs == 48_000


def test_a_cwru_file_that_holds_a_second_record(tmp_path):
    own, other = np.random.default_rng(0).normal(size=(2, 500, 1))
    savemat(tmp_path / "217.mat", {"X215_DE_time": other, "X217_DE_time": own})
    assert np.array_equal(bv.read_cwru(tmp_path / "217.mat").samples, own.T)


def test_files_as_their_publishers_wrote_them(samples, tmp_path):
    for number, variable in ((174, "X173_DE_time"), (278, "X278_FE_time"), (3001, "X056_DE_time")):
        path = samples / "cwru" / f"{number}.mat"
        assert np.array_equal(bv.read_cwru(path).samples, loadmat(path)[variable].T)
    for path in (samples / "pronostia").glob("*acc*"):
        rec = bv.read_recording(path)
        assert (rec.fs, rec.samples.shape) == (25_600, (2, 2560))
    (ims,) = (samples / "ims").iterdir()
    shutil.copy(ims, tmp_path)
    last = bv.read_runs(tmp_path)[3].snapshot(0)
    assert last.fs == 20_480 and np.array_equal(last.samples[0], np.loadtxt(ims)[:, 3])


def test_reproduce_gives_the_shipped_tables_and_resumes(data, tmp_path, monkeypatch):
    tables, name = ["indicators", "aggregates"], "Bearing3_3"
    for table in tables:
        monkeypatch.setitem(reproduce.STUDIES, table, (reproduce.STUDIES[table][0], [name]))
    first = [path.read_bytes() for path in reproduce.reproduce(data, tmp_path, tables)]
    for table in tables:
        shipped = shipped_table(table).filter(run=name)
        assert_frame_equal(shipped_table(table, tmp_path), shipped, rel_tol=2e-3)
    assert [path.read_bytes() for path in reproduce.reproduce(None, tmp_path, tables)] == first


def test_shipped_singular_values(data, peers):
    run = bv.read_run(reproduce.pronostia_folder(data, "Bearing2_7"))
    shipped = comparison.input_points("Bearing2_7", "EMD")
    for i in (0, 100, 229):
        assert np.allclose(singular_values(run.snapshot(i)["horizontal"]), shipped[i], rtol=1e-3)


@pytest.mark.parametrize("method", comparison.METHODS)
def test_shipped_clusterings(peers, method):
    row = comparison.trial("Bearing2_7", "mean", method, 3, 0)
    shipped = shipped_table("clusterings").filter(run="Bearing2_7", input="mean", method=method)
    assert row["objective"] == pytest.approx(
        shipped.filter(k=3, seed=0)["objective"].item(), rel=1e-3
    )


def test_shipped_state_studies(peers):
    for name in ("Bearing2_7", "Bearing3_1"):
        shipped = shipped_table("states").filter(run=name)
        assert states_study.compare_on_run(name)["edges"].equals(shipped["edges"])
    shipped = shipped_table("simulated_states").filter(pl.col("seed") < 2, stages=3)
    assert_frame_equal(states_study.compare_on_simulated(3, n_runs=2), shipped, abs_tol=0.01)


def test_shipped_tables_of_paper_2(data, tmp_path):
    for table in ("cwru_features", "simulated_features", "fault_lines"):
        reproduce.reproduce(data, tmp_path, [table])
        assert_frame_equal(
            shipped_table(table, tmp_path), shipped_table(table), rel_tol=1e-3, abs_tol=0.11
        )
    cell = selection_tables.grid("paderborn_vibration-dt-bearing", data, tmp_path)
    shipped = shipped_table("selection_tables")
    assert_frame_equal(
        cell, shipped.filter(set="paderborn_vibration", estimator="dt", split="bearing")
    )


def test_the_search_finds_the_informative_features():
    (row,) = optimiser_study.needles("vns:1000:2").to_dicts()
    assert row["found"] >= 7 and row["kept"] <= 12
    assert row in shipped_table("needles").to_dicts()


def test_features_of_the_cwru_folder(data, tmp_path):
    options = ["--resample", "12000", "-o", str(tmp_path / "t.csv")]
    assert main(["features", str(data / "cwru"), *options]) == 0
    table = pl.read_csv(tmp_path / "t.csv")
    assert table.shape == (161, 4 + 24) and table["bearing"].n_unique() == 21


@pytest.mark.parametrize(
    ("folder", "count", "rates", "channels"),
    [("adi", 78, {20_000}, 3), ("mfpt", 17, {6104, 24_414, 48_828}, 1)],
)
def test_other_rigs_recordings_are_read_as_they_stand(data, folder, count, rates, channels):
    recordings = [bv.read_recording(path) for path in (data / folder).iterdir()]
    assert len(recordings) == count and {rec.fs for rec in recordings} == rates
    assert {rec.kinds for rec in recordings} == {("vibration",) * channels}


@pytest.mark.parametrize(
    ("source", "fs", "lengths"),
    [("ims/2nd_test", None, 4 * [123]), ("xjtu/Bearing1_1", 25_600, [123]), ("wind", 97_656, [10])],
)
def test_other_rigs_histories(data, tmp_path, source, fs, lengths):
    runs = [bv.indicators(run) for run in bv.read_runs(data / source, fs=fs)]
    assert [len(run) for run in runs] == lengths and not any(run.skipped for run in runs)
    for run, live in zip(runs, bv.monitor_runs(data / source, tmp_path / "s", fs=fs), strict=True):
        assert all(np.array_equal(x, live.run.table[name]) for name, x in run.table.items())


def test_other_peoples_tables_of_readings(data, tmp_path):
    rows = bv.fleet(data / "trends", tmp_path).rows
    (idle,) = [row for row in rows if row.status in ("error", "unknown")]
    assert len(rows) == 17 and idle.point == "sensor-1" and "stood still" in idle.reason
    first, second = bv.read_runs(data / "trends/plant_two_sensors.csv")
    assert (first.point, first.start.year) == ("sensor-1", 2022)
    assert len(first) + len(second) == 63_002 - 4  # four rows repeat another in every cell
    assert (first.kinds["XOAVelocity"], first.units["XRMSmg"]) == ("level", "mg")
    varying = bv.read_run(data / "trends/paderborn_varying_B04.csv")
    assert list(varying.readings) == ["rms"] and round(varying.rpm[0]) == 374  # not the set point
