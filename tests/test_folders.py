import numpy as np
import pytest

import bearing_vns as bv

N, STEP = 40, 30


def snapshot(i, columns=2, rows=512):
    return np.random.default_rng(i).normal(0, 1 if i < STEP else 2, (rows, columns))


@pytest.fixture
def folder(tmp_path):
    for i in range(N):
        np.savetxt(tmp_path / f"s{i}.csv", snapshot(i), "%.4f", ",", header="x,y", comments="")
    return tmp_path


def states_of(folder, **options):
    return bv.health_states(bv.read_run(folder, **{"fs": 20_000, **options}))


def test_order_and_other_files(folder):
    for name in ("README.txt", ".hidden", "notes.txt", "report.html"):
        (folder / name).write_text("1,2\n")
    (folder / "old").mkdir()
    states = states_of(folder)
    assert (len(states.run), states.onset, states.onset_file) == (N, STEP, "s30.csv")
    assert states.onset_time is None and "notes.txt" in states.notes[0]


@pytest.mark.parametrize("position", [0, 7, N - 1])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: "", "empty"),
        (lambda text: "x,y\n", "not numeric"),
        (lambda text: "ERROR: sensor timeout\n", "not numeric"),
        (lambda text: "\0" * 4000, "the file is not"),
        (lambda text: "\n".join(text.split("\n")[:300]), "truncated"),
        (lambda text: text[: text.rindex(",")], "truncated"),
        (lambda text: text + "nan,0.1\n", "NaN"),
        (lambda text: text + "0.1,oops\n0.1,0.1\n", "oops"),
        (lambda text: "x,y\n" + "0.5,0.5\n" * 512, "constant"),
        (lambda text: text.replace("x,y", "x,z"), "channels"),
    ],
)
def test_one_bad_snapshot_is_listed_and_renumbers_nothing(folder, position, spoil, cause):
    path = folder / f"s{position}.csv"
    path.write_text(spoil(path.read_text()))
    states = states_of(folder)
    assert (len(states.labels), states.onset) == (N, STEP)
    (skipped,) = states.to_dict()["skipped"]
    assert (skipped["snapshot"], skipped["file"]) == (position, path.name)
    assert cause in skipped["cause"]


def test_files_of_one_run_may_differ_in_dialect(folder):
    clean = states_of(folder)
    for i, change in enumerate(
        [
            lambda text: text.replace(",", ";").replace(".", ","),
            lambda text: "Pump 3\r\n" + text.replace("\n", "\r\n"),
            lambda text: text.replace("x,y", "X,Y"),
            lambda text: text.replace("\n", "\n\n"),
        ]
    ):
        path = folder / f"s{3 * i + 1}.csv"
        path.write_text(change(path.read_text()), newline="")
    mixed = states_of(folder)
    assert not mixed.run.skipped
    assert np.allclose(mixed.run.table["y level"], clean.run.table["y level"])


def test_a_dead_channel_is_left_out(tmp_path):
    for i in range(N):
        np.save(tmp_path / f"{i}.npy", snapshot(i) * [0, 1])
    states = states_of(tmp_path)
    assert states.onset == STEP and "ch0 level" in states.notes[0]


def test_speed_and_temperature_come_from_the_snapshots(tmp_path):
    for i in range(N):
        rpm = 1000 if i < STEP else 1600
        np.savez(tmp_path / f"{i}.npz", acc=snapshot(i), fs=20_000, rpm=rpm, temperature=40)
    states = states_of(tmp_path, fs=None)
    assert states.onset is None and states.run.rpm[-1] == 1600 and states.run.temperature[0] == 40


def test_folders_that_cannot_be_judged(folder, tmp_path_factory):
    with pytest.raises(bv.InputError, match="s0.csv: the sampling rate is unknown"):
        states_of(folder, fs=None)
    with pytest.raises(bv.InputError, match=r"no channel 'z'.*1 \(y\)"):
        states_of(folder, channel="z")
    for i in range(N):
        (folder / f"s{i}.csv").write_text("1.5\n" * 100)
    with pytest.raises(bv.InputError, match="s0.csv: the signal is constant"):
        states_of(folder)
    for i in range(N):
        (folder / f"other{i}.csv").write_text("1.5\n")
    with pytest.raises(bv.InputError, match="named in several ways"):
        states_of(folder)
    few = tmp_path_factory.mktemp("few")
    with pytest.raises(bv.InputError, match="folder is empty"):
        states_of(few)
    for i in range(3):
        np.save(few / f"{i}.npy", snapshot(i))
    with pytest.raises(bv.InputError, match="too few snapshots: 3"):
        states_of(few)


@pytest.mark.parametrize("columns", [4, 8])
def test_an_ims_folder_is_four_runs(tmp_path, columns):
    for i in range(N):
        samples = np.c_[snapshot(i, columns // 4), snapshot(i % STEP, 3 * columns // 4)]
        np.savetxt(tmp_path / f"2004.02.12.10.{i:02}.39", samples, "%.3f", "\t")
    results = [bv.health_states(run) for run in bv.read_runs(tmp_path, fs=20_000)]
    assert [states.onset for states in results] == [STEP, None, None, None]
    assert results[0].to_dict()["onset_date"] == "2004-02-12T10:30:39"
    assert states_of(tmp_path, channel=0).onset_time == 60 * STEP
    with pytest.raises(bv.InputError, match="4 bearings"):
        states_of(tmp_path)


def test_a_pronostia_folder(tmp_path):
    def clock(seconds):
        return np.c_[seconds // 3600 % 24, seconds // 60 % 60, seconds // 1 % 60]

    start = 86_200  # the run passes midnight
    for i in range(N):
        stamp = start + 10 * i - 6 * 3600 * (i in (20, 21)) + np.arange(512) / 25_600
        rows = np.c_[clock(stamp), stamp % 1 * 1e6, snapshot(i)]
        np.savetxt(tmp_path / f"acc_{i + 1:05}.csv", rows, "%g", ";" if i % 7 == 6 else ",")
    for i in range(5):
        stamp = start + 95 + 60 * i + np.arange(600) / 10
        rows = np.c_[clock(stamp), np.arange(600) % 10, (stamp - start) / 100]
        np.savetxt(tmp_path / f"temp_{i + 1:05}.csv", rows, "%g", ";", newline="\r\n")
    (tmp_path / "acc_00004.csv").write_text("")
    states = states_of(tmp_path, fs=None)
    assert (states.onset, states.onset_time, list(states.run.skipped)) == (STEP, 10 * STEP, [3])
    assert np.array_equal(states.run.time, 10 * np.arange(N))
    assert np.isnan(states.run.temperature[:9]).all()
    assert np.allclose(states.run.temperature[10:39], np.arange(10, 39) / 10, atol=0.01)
