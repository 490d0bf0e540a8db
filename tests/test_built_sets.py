"""Sets that bearing-datasets builds, here with its own builders from simulated downloads."""

import importlib
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import bearing_vns as bv
from bearing_vns.data.study_folder import study_folder
from bearing_vns.io.cwru import read_cwru
from bearing_vns.io.manifests import entries_of
from bearing_vns.io.public_sets import read_paderborn
from bearing_vns.io.sources import read_runs

X = np.random.default_rng(0).normal(size=(12, 2560)).round(3)
PADERBORN = "N15_M07_F10_KB23_1"


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def femto(raw, spec):
    base = raw / "10. FEMTO Bearing/10. FEMTO Bearing/FEMTOBearingDataSet"
    for folder, count in [
        ("Training_set/Learning_set/Bearing1_1", 12),
        ("Validation_Set/Full_Test_Set/Bearing2_3", 5),
        ("Test_set/Test_set/Bearing2_3", 3),
    ]:
        for i in range(count):
            rows = np.c_[np.zeros((2560, 4)), X[i], -X[i]]
            np.savetxt(made(base / folder / f"acc_{i + 1:05}.csv"), rows, "%g", ",")
        np.savetxt(base / folder / "temp_00001.csv", np.full((600, 5), 70), "%g", ";")


def cwru(raw, spec):
    for file in pd.read_csv(spec["dir"] / "files.csv").file:
        name = f"X{int(file[:-4]):03}"
        savemat(made(raw / file), {f"{name}_DE_time": X[0], f"{name}_FE_time": X[1]})


def hit_sm(raw, spec):
    for rig, x in [("SpectraQuest MFS dataset", X[0]), ("Self-built dataset", X[1])]:
        savemat(made(raw / rig / "OR5_900.mat"), {"x": x})


def paderborn(raw, spec):
    rows = [("vibration_1", X[0, :-1]), ("phase_current_1", X[1]), ("phase_current_2", X[2])]
    rows += [("speed", np.full(160, 1499.0))]
    struct = {"Y": np.array(rows, dtype=[("Name", "O"), ("Data", "O")])}
    savemat(made(raw / f"KB23/KB23/{PADERBORN}.mat"), {PADERBORN: struct})


def ims(raw, spec):
    for test, width in [("1st", 8), ("2nd", 4), ("3rd", 4)]:
        for minute in (32, 42):
            path = raw / f"4. Bearings/4. Bearings/IMS/{test}_test/2004.02.12.10.{minute}.39"
            np.savetxt(made(path), X[:width].T, "%g", "\t")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    pytest.importorskip("bearing_datasets", reason='needs pip install ".[datasets]"')
    building, root = importlib.import_module("bearing_datasets.build"), tmp_path_factory.mktemp("s")

    def download(spec, cache, lock, raw):
        globals()[spec["name"]](raw, spec)
        return {entry["name"]: "simulated" for entry in lock}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(building, "_stage_raw", download)
        patch.setattr(building.SignalWriter.__init__, "__defaults__", (100_000,))  # many groups
        for name in ("femto", "cwru", "hit_sm", "paderborn", "ims"):
            building.build(name, root)
    return root


def test_a_recording_has_its_rate_speed_and_bearing(built):
    rec = bv.read_recording(built / "cwru/12k_FE_IR007_0")
    assert (rec.channels, rec.units, rec.fs, rec.rpm) == (("FE",), ("g",), 12_000, 1797)
    assert np.array_equal(rec[0], X[1]) and rec.bearing.inner == 4.9469
    other = bv.read_recording(built / "cwru/12k_FE_IR007_0", channel="DE")
    assert np.array_equal(other[0], X[0]) and other.bearing.inner == 5.4152
    with pytest.raises(bv.InputError, match="no recording '105'.*48k_Normal_0"):
        bv.read_recording(built / "cwru/105")


def test_volts_are_divided_by_the_sensitivity(built, tmp_path):
    folder = shutil.copytree(built / "hit_sm", tmp_path / "set")
    facts = pd.read_parquet(folder / "metadata.parquet")
    before = bv.read_recording(folder / facts.recording_id[0])
    facts.assign(unit="V", sensitivity="10 mV/(m/s^2)").to_parquet(folder / "metadata.parquet")
    after = bv.read_recording(folder / facts.recording_id[0])
    assert after.units == ("m/s^2",) and np.allclose(after.samples, 100 * before.samples)


def test_a_set_is_a_manifest(built):
    entries = list(entries_of(built / "cwru"))
    assert {e.facts["label"] for e in entries} == {"healthy", "inner", "outer", "ball"}
    assert len(entries) == 161 and len({e.facts["bearing"] for e in entries}) == 21
    assert {entry.read().channels for entry in entries} == {("vibration",)}
    (entry,) = entries_of(built / "paderborn")
    assert (entry.facts["label"], entry.facts["bearing"]) == ("combined", "KB23")
    assert np.array_equal(entry.read().samples, X[:3, :-1]) and entry.read().mean_rpm == 1499


def test_runs(built):
    run = bv.read_run(built / "femto/Bearing1_1")
    assert list(run.time) == list(range(0, 120, 10)) and run.temperature[3] == 70
    assert all(np.array_equal(run.snapshot(i)["vertical"], -X[i]) for i in range(12))
    assert bv.health_states(run).onset is None and run.rpm[0] == 1800
    with pytest.raises(bv.InputError, match="Bearing1_1; Bearing2_3"):
        bv.read_run(built / "femto")
    third = read_runs(built / "ims/test1")[2]
    assert third.name == "test1, bearing3" and np.array_equal(third.snapshot(1).samples, X[4:6])
    assert len(read_runs(built / "ims")) == 12


def test_the_folder_for_the_studies(built, tmp_path):
    made(tmp_path / ".cwru.part/left over").touch()
    data = study_folder(built, tmp_path)
    run = bv.read_run(data / "pronostia/Learning_set/Bearing1_1")
    assert np.array_equal(run.snapshot(11)[0], X[11]) and run.time[11] == 110
    assert run.temperature[3] == 70 and not run.notes
    cut = [
        len(bv.read_run(data / f"pronostia/{s}/Bearing2_3")) for s in ("Full_Test_Set", "Test_set")
    ]
    assert cut == [5, 3] and len(list((data / "cwru").iterdir())) == 161
    assert np.array_equal(read_cwru(data / "cwru/278.mat")[0], X[1])
    assert np.corrcoef(bv.read_recording(data / "hit/OR5_900.flac")[0], X[0])[0, 1] > 0.999999
    found = read_paderborn(data / f"paderborn/KB23/{PADERBORN}.mat")
    assert np.array_equal(found.samples, X[:3, :-1])
    shutil.rmtree(data / "hit")
    assert (study_folder(built, tmp_path) / "hit/OR5_900.flac").exists()


def test_a_real_run_is_the_same_when_built(data, tmp_path, monkeypatch):
    pytest.importorskip("bearing_datasets", reason='needs pip install ".[datasets]"')
    building, real = importlib.import_module("bearing_datasets.build"), "Full_Test_Set/Bearing2_7"

    def download(spec, cache, lock, raw):
        base = raw / "10. FEMTO Bearing/10. FEMTO Bearing/FEMTOBearingDataSet"
        (base / "Training_set/Learning_set").mkdir(parents=True)
        shutil.copytree(data / "pronostia" / real, base / "Validation_Set" / real)
        return {entry["name"]: "copied" for entry in lock}

    monkeypatch.setattr(building, "_stage_raw", download)
    building.build("femto", tmp_path / "sets")
    laid = study_folder(tmp_path / "sets", tmp_path / "data")
    paths = [data / "pronostia" / real, tmp_path / "sets/femto", laid / "pronostia" / real]
    first, *others = map(bv.read_run, paths)
    for run in others:
        assert np.array_equal(run.snapshot(-1).samples, first.snapshot(-1).samples)
        assert bv.health_states(run).onset == bv.health_states(first).onset is not None
