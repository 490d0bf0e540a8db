"""Whatever a logger does to its folder, new data count once, and no data are never an all-clear."""

import hashlib
import json
import os
import shutil
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import released_inputs as released
from hypothesis import given
from hypothesis import strategies as st

import bearing_vns as bv
from bearing_vns.app.cli import main
from bearing_vns.io.file_names import data_files
from bearing_vns.io.folders import list_series

FS, DAYS = 10_000, pd.date_range("2024-12-10 06:30", periods=60)
STATE = ["--fs", str(FS), "--state", "state", "--exit-on-alarm"]
FLEET = ["--fs", str(FS), "--jobs", "1", "--out", "out", "--exit-on-alarm"]


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    """Writes a snapshot that is unlike all before it."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)

    def write(path, gain=1, heading="Radial (g)"):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(path, gain * rng.normal(size=1024), "%.4f", header=heading, comments="")

    return write


def job(source="pump", **options):
    return bv.monitor_run(source, "state", fs=FS, **options)


def listed(names, **options):
    return list_series(dict.fromkeys(names, os.stat_result(10 * [0])), **options)


SPELLINGS = [
    "%Y%m%d",
    "%d%m%Y",
    "%m%d%Y",
    "%Y-%b-%d",
    "%d.%m.%Y",
    "%m-%d-%Y",
    "%d %B %Y",
    "%b%d_%Y",
]
SPELLINGS += ["%Y_%m_%d", "%Y/%m/%d", "%Y-%m/%d", "%Y-%m/%Y%m%d", "%b %Y/%d-%m-%Y", "%m-%d-%y"]


@given(
    day=st.sampled_from(SPELLINGS),
    clock=st.sampled_from(["", "_%H%M", "T%H%M%S", " %H.%M.%S", "-%Hh%M", "_%I-%M-%S_%p"]),
    prefix=st.sampled_from(["", "pump3_", "P-101 DE ", "rec_{i}_", "1480rpm_"]),
    suffix=st.sampled_from([".csv", "_ch1.wav", ".h5", "_1480rpm.csv.gz"]),
    order=st.permutations(range(60)),
)
def test_dates_in_names(day, clock, prefix, suffix, order):
    start = "" if "/" in day else prefix
    names = [f"{start.format(i=i)}{date:{day + clock}}{suffix}" for i, date in enumerate(DAYS)]
    (series,) = listed([names[i] for i in order])
    assert series.names == names and series.dated
    assert series.places[0] == (DAYS[0] if clock else DAYS[0].normalize()).timestamp()


@pytest.mark.parametrize("spelling", ["%d-%m-%y", "%y%m%d", "%d%m%y", "%y.%m.%d", "%d%b%y"])
def test_two_digit_years_in_names_are_asked_about(spelling):
    names = [f"pump_{date:{spelling}}.csv" for date in DAYS]
    with pytest.raises(bv.InputError, match="%d.*%y and %y.*%d.*--date-format"):
        listed(names)
    assert listed(names, date_format=spelling)[0].names == names


@pytest.mark.parametrize(
    "names",
    [
        [f"Bearing1_1_{i}.csv" for i in range(1, 100)],
        [f"{i:06}.csv" for i in range(100_090, 100_150)],
        [f"20250109_{i:04}.csv" for i in range(90)],
        [f"2025-0{m}/{i}.csv" for m in (1, 2) for i in range(40)],
        [f"{month}/{i}.csv" for month in ("Jan", "Feb", "Mar") for i in range(9)],
        [f"{1_736_400_000 + 600 * i}.wav" for i in range(20)],
        [f"{'ab'[i >= 30]}_{i}.csv" for i in range(60)],
        [f"{'acba'[i // 15]}_{i}.csv" for i in range(60)],
        [f"LOG{i:04X}.CSV" for i in range(150, 300)],
        [f"rec_{i:x}.wav" for i in range(40)],
        [f"{day:%F}_{hashlib.md5(bytes(i)).hexdigest()[:6]}.csv" for i, day in enumerate(DAYS)],
        [f"{('OK', 'WARN', 'ALARM')[i % 3]}_{day:%F}.csv" for i, day in enumerate(DAYS)],
        ["data.csv", *(f"data ({i}).csv" for i in range(2, 30))],
        ["pump3.csv", *(f"pump3({i}).csv" for i in range(1, 12))],
    ],
)
def test_counters_in_names(names):
    (series,) = listed(names[::-1])
    assert series.names == names


@pytest.mark.parametrize(
    "name", ["{}_{:%Y%m%d}.csv", "{1:%Y%m%d}_{0}.csv", "{1:%Y-%m}/{0}/{1:%F}.csv"]
)
@pytest.mark.parametrize(
    "points", [("DE", "NDE"), ("pump1", "pump2"), ("1H", "2H"), ("1", "2"), ("pump", "pump motor")]
)
def test_two_points_in_one_folder(name, points):
    found = listed([name.format(point, date) for point in points for date in DAYS])
    assert [(series.point, len(series.names)) for series in found] == [(p, 60) for p in points]


def test_logs_beside_the_recordings_are_listed(log):
    for date in DAYS[:12]:
        log(f"pump/{date:%F}.csv")
        Path(f"pump/{date:%F}.log").write_text("ok")
    (series,) = list_series(*data_files(Path("pump")))
    assert len(series.names) == 12 and "2024-12-10.log" in series.notes[0] and not series.doubt


DATED = [f"{date:%Y%m%d}" for date in DAYS]
CHANGES = {
    "a ring buffer": (range(45), range(15)),
    "a whole turn of the ring": (range(45), range(45)),
    "a counter starts again": (range(500, 545), range(15)),
    "a counter and a prefix": ([f"a_{i}" for i in range(45)], [f"b_{i}" for i in range(15)]),
    "a prefix": (DATED[:45], [f"pump3_{day}" for day in DATED[45:]]),
    "a suffix": (DATED[:45], [f"{day}_ALARM" for day in DATED[45:]]),
    "a counter below the old": (range(21, 66), range(15)),
    "another spelling": (DATED[:45], [f"{date:%d-%b-%Y_%H%M}" for date in DAYS[45:]]),
    "a clock starts again": (DATED[:45], [f"200001{day:02}" for day in range(1, 16)]),
    "a clock goes back by months": (DATED[:45], [f"202406{day:02}" for day in range(1, 16)]),
    "a prefix and back": (DATED[:45], [*(f"b_{day}" for day in DATED[45:52]), *DATED[52:]]),
    "a prefix thrice": (
        [f"a_{day}" for day in DATED[:45]],
        [f"{'bcd'[i // 5]}_{day}" for i, day in enumerate(DATED[45:])],
    ),
    "a prefix and a counter twice": (
        [f"a_{i}" for i in range(45)],
        [f"{prefix}_{i}" for prefix in "cb" for i in range(8)],
    ),
    "a prefix, and a clock set back": (
        [f"a_{day}" for day in DATED[:45]],
        [f"b_{day}" for day in DATED[35:50]],
    ),
    "a prefix, and a clock back at its start": (
        [f"a_{day}" for day in DATED[:45]],
        [f"b_{day}" for day in DATED[:15]],
    ),
    "dates turn back on themselves": (DATED[:45], DATED[:15]),
    "numbers turn into dates": ([f"rec_{i}" for i in range(45)], DATED[:15]),
    "a hexadecimal counter": ([f"{i:02X}" for i in range(45)], [f"{i:02X}" for i in range(45, 60)]),
    "a clock is set back": (
        [f"{day}_0600" for day in DATED[:45]],
        [f"{day}_1800" for day in DATED[20:35]],
    ),
}


@pytest.mark.parametrize("cleared", [False, True])
@pytest.mark.parametrize("change", CHANGES)
def test_new_files_count_as_new(log, change, cleared):
    old, new = (list(names) for names in CHANGES[change])
    for name in old:
        log(f"pump/{name}.csv")
    assert main(["monitor", "pump", *STATE]) == 0 and main(["fleet", ".", *FLEET]) in (0, 4)
    if cleared:
        shutil.rmtree("pump")
    for part in (new[:1], new[1:7], new[7:]):
        for name in part:
            log(f"pump/{name}.csv", 5)
        result = job()
    assert list(result.run.files) == [f"{name}.csv" for name in old + new]
    assert main(["monitor", "pump", *STATE]) == main(["fleet", ".", *FLEET]) == 3
    assert main(["states", "pump", *STATE]) == 3


@pytest.mark.parametrize(
    "change", [name for name in CHANGES if "turn" not in name and "back" not in name]
)
def test_with_no_state_they_are_never_an_all_clear(log, change):
    for names, gain in zip(CHANGES[change], (1, 5), strict=True):
        for name in names:
            log(f"pump/{name}.csv", gain)
    assert main(["states", "pump", "--fs", str(FS), "--exit-on-alarm"]) in (2, 3, 4)


@pytest.mark.parametrize(
    ("heading", "gain", "code"),
    [
        ("Radial DE (g)", 5, 3),
        ("Radial (m/s2)", 9.80665, 0),
        ("Radial (mm/s)", 1, 4),
        ("Axial (g)", 1, 4),
        ("Sample rate: 5000 Hz\nRadial (g)", 0, 4),
    ],
)
def test_a_heading_that_changes(log, capsys, heading, gain, code):
    for day in DATED[:20]:
        log(f"pump/{day}.csv")
    job()
    for day in DATED[20:]:
        log(f"pump/{day}.csv", gain, heading)
    assert main(["monitor", "pump", *STATE, "--json"]) == code
    said = json.loads(capsys.readouterr().out)
    assert said["status"] == {0: "ok", 3: "damaged", 4: "unknown"}[code]


@pytest.mark.parametrize("name", ["{}", "{:03}", "pump_{}", "2025-01/{}"])
def test_renamed_files_count_once(log, name):
    for i in range(30):
        log(f"pump/{i}.csv")
    before = job().run.table["Radial level"]
    Path("pump/2025-01").mkdir()
    for i in reversed(range(30)):  # as a log is rotated
        Path(f"pump/{i}.csv").rename(f"pump/{name.format(i + 1)}.csv")
    assert np.array_equal(job().run.table["Radial level"], before)


@pytest.mark.parametrize("spoil", ["", "Radial (g)\n" + "0.0\n" * 1024])
@pytest.mark.parametrize("name", [30, 0], ids=["a new name", "over the oldest"])
def test_unusable_newest_data_are_never_ok(log, capsys, spoil, name):
    for i in range(30):
        log(f"plant/pump/{i}.csv")
    commands = [["monitor", "plant/pump", *STATE], ["states", "plant/pump", *STATE]]
    commands.append(["fleet", "plant", *FLEET])
    assert [main(command) for command in commands] == [0, 0, 0]
    Path(f"plant/pump/{name}.csv").write_text(spoil)
    for command in commands:
        capsys.readouterr()
        assert main(command) == 4 and main(command[:-1]) == 0
        assert "No damage found" not in capsys.readouterr().out
    (row,) = bv.fleet("plant", "out", fs=FS, n_jobs=1).rows
    assert row.status == "unknown" and f"{name}.csv" in row.reason
    log(f"plant/pump/{name}.csv")
    assert [main(command) for command in commands] == [0, 0, 0] and len(job("plant/pump").run) == 31


def test_a_newer_file_that_cannot_be_placed(log):
    for day in DATED[:30]:
        log(f"pump/{day}.csv")
    log("pump/ALARM.csv", 5)
    states = bv.health_states(bv.read_run("pump", fs=FS))
    assert states.status == "unknown" and "ALARM.csv" in states.headline


@pytest.mark.parametrize("names", [DATED, range(60)], ids=["dated", "numbered"])
def test_a_state_belongs_to_one_point_and_follows_it(log, names):
    for name in names[:20]:
        log(f"pump1/DE/{name}.csv")
    job("pump1/DE")
    for part in (names[:20], names[20:40]):
        shutil.rmtree("pump2", ignore_errors=True)
        for name in part:
            log(f"pump2/DE/{name}.csv")
        with pytest.raises(bv.InputError, match="do not continue"):
            job("pump2/DE")
    shutil.move("pump1/DE", "elsewhere")
    for name in names[:10]:
        Path(f"elsewhere/{name}.csv").unlink()
    log(f"elsewhere/{names[20]}.csv")
    assert len(job("elsewhere").run) == 21
    whole = Path("state").read_bytes()
    for content in (b"", whole[:-30], whole[:200] + b"x" + whole[201:]):
        Path("state").write_bytes(content)
        with pytest.raises(bv.InputError, match="state: it is damaged"):
            job("elsewhere")
        assert Path("state").read_bytes() == content


def test_a_long_table_gains_and_loses_points():
    def export(tags, days):
        levels = {"A": 1.0, "B": 2.0, "C": 3.0}
        rows = [(DAYS[i], t, levels[t] + np.sin(i * i) / 50) for i in days for t in tags]
        pd.DataFrame(rows, columns=["date", "Tag", "rms"]).to_csv("route.csv", index=False)
        results = bv.monitor_runs("route.csv", "state")
        return {r.run.point: (len(r.run), r.status.status) for r in results}

    assert export("AB", range(20)) == {"A": (20, "ok"), "B": (20, "ok")}
    assert export("BC", range(15, 40)) == {"A": (20, "unknown"), "B": (40, "ok"), "C": (25, "ok")}


def points(source="pump"):
    results = bv.monitor_runs(source, "state", fs=FS)
    return {result.run.point: (len(result.run), result.status.status) for result in results}


@pytest.mark.parametrize("spelling", ["%d-%m-%Y", "%m%d%Y", "%d.%m.%Y_%H%M"])
def test_a_state_remembers_how_dates_are_spelt(log, spelling):
    for days in (DAYS[:22], DAYS[22:23], DAYS[23:30], DAYS[30:34]):
        shutil.rmtree("pump", ignore_errors=True)
        for day in days:
            log(f"pump/{day:{spelling}}.csv")
        result = job()
    assert np.array_equal(result.run.time, 86_400 * np.arange(34))


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y %H:%M"])
def test_so_does_that_of_a_rolling_table(spelling):
    table = pd.DataFrame({"date": DAYS.strftime(spelling), "rms": 2 + np.sin(np.arange(60)) / 20})
    Path("plant").mkdir()
    for rows in (slice(0, 22), slice(22, 29), slice(27, 34)):
        table[rows].to_csv("plant/t.csv", index=False)
        result, row = job("plant/t.csv"), histories()["t.csv"]
    assert np.array_equal(result.run.time, 86_400 * np.arange(34)) and row == (34, "ok")
    table[53:].to_csv("plant/t.csv", index=False)  # after a long gap, neither format is sure
    with pytest.raises(bv.InputError, match="ambiguous"):
        job("plant/t.csv")


def test_a_series_that_two_follow_is_the_past_of_neither():
    names = [f"vib_{day}.csv" for day in DATED[:30]]
    names += [f"{end}_{day}.csv" for day in DATED[30:] for end in ("DE", "NDE")]
    assert {s.point: len(s.names) for s in listed(names)} == {"DE": 30, "NDE": 30, "vib": 30}


@pytest.mark.parametrize("name", ["{0}_{2:%Y%m%d}_060{1}", "pump{1}_{3}"])
def test_two_points_stay_apart_when_each_job_finds_one_file_of_each(log, name):
    for days in (range(30), *([i] for i in range(30, 40))):
        shutil.rmtree("pump", ignore_errors=True)
        for k, end in enumerate(("DE", "NDE"), 1):
            for i in days:
                log(f"pump/{name.format(end, k, DAYS[i], i)}.csv", 5 if k == 2 and i >= 30 else 1)
        found = points()
    assert list(found.values()) == [(40, "ok"), (40, "damaged")]


@pytest.mark.parametrize("backlog", [0, 30])
def test_a_second_point_joins_a_folder(log, backlog):
    for day in DATED[:30]:
        log(f"pump/NDE_{day}.csv")
    points()
    for day in DATED[:backlog]:
        log(f"pump/DE_{day}.csv", 5)
    for day in DATED[30:42]:
        for end, gain in (("NDE", 1), ("DE", 5)):
            log(f"pump/{end}_{day}.csv", gain)
        found = points()
    assert found == {"DE": (12 + backlog, "ok"), "NDE": (42, "ok")}
    for path in sorted(Path("pump").iterdir()):
        if path.stem[-8:] < DATED[36]:
            path.unlink()
        else:
            path.rename(path.with_name(path.name.replace("NDE", "fan").replace("DE", "drive")))
    assert points() == {"drive": (12 + backlog, "ok"), "fan": (42, "ok")}


@pytest.mark.parametrize("names", [DATED, range(60)], ids=["dated", "numbered"])
def test_one_old_file_shows_a_move_and_a_folder_put_in_its_place_is_refused(log, names):
    for name in names[:20]:
        log(f"a/{name}.csv")
        log(f"b/{name}.csv")
    time.sleep(0.02)  # a file system's clock is coarse
    job("a")
    Path("a").rename("c")
    Path("b").rename("a")
    with pytest.raises(bv.InputError, match="do not continue"):
        job("a")
    for name in names[:19]:
        Path(f"c/{name}.csv").unlink()
    for name in names[20:30]:
        log(f"c/{name}.csv", 5)
    assert points("c") == {"": (30, "damaged")}


def histories():
    rows = bv.fleet("plant", "out", fs=FS, n_jobs=1).rows
    return {row.machine: (row.n_snapshots, row.status) for row in rows}


A, B, B_GONE = (40, "damaged"), (30, "ok"), (30, "unknown")


@pytest.mark.parametrize("names", [DATED, range(60)], ids=["dated", "numbered"])
@pytest.mark.parametrize(
    ("jobs", "expected"),
    [
        (["b>c a>b"], {"b": A, "c": B}),
        (["a>c b>a c>b"], {"b": A, "a": B}),
        (["a>c", "c>a"], {"a": A, "b": B}),
        (["a>c", "b>a", "c>b"], {"b": A, "a": B}),
        (["b>../attic"], {"a": A, "b": B_GONE}),
        (["b>../attic a>b"], {"b": A, "b (earlier)": B_GONE}),
        (["b>../attic a>b", "../attic>a"], {"b": A, "a": B}),
        (["a>../attic", "../attic>c"], {"c": A, "b": B}),
    ],
    ids=str,
)
def test_states_follow_their_folders(log, names, jobs, expected):
    for machine, n in (("a", 40), ("b", 30)):
        for i, name in enumerate(names[:n]):
            log(f"plant/{machine}/{name}.csv", 5 if machine == "a" and i >= 20 else 1)
    assert histories() == {"a": A, "b": B}
    for machine, n in (("a", 38), ("b", 29)):
        for name in names[:n]:
            Path(f"plant/{machine}/{name}.csv").unlink()
    for moves in jobs:
        for move in moves.split():
            os.rename(*(f"plant/{name}" for name in move.split(">")))
        found = histories()
    assert found == histories() == expected


def test_a_damaged_row_says_that_its_newest_file_is_unusable(log):
    for i, day in enumerate(DATED[:40]):
        log(f"plant/pump/{day}.csv", 5 if i >= 25 else 1)
    Path(f"plant/pump/{DATED[40]}.csv").touch()
    (row,) = bv.fleet("plant", "out", fs=FS, n_jobs=1).rows
    assert (row.status, row.last_date[:10]) == ("damaged", f"{DAYS[39]:%F}")
    assert f"({DATED[40]}.csv) cannot be used" in row.reason


def test_a_vanished_machine_stays_until_its_state_is_deleted(log):
    for day in DATED[:20]:
        log(f"plant/pump/{day}.csv")
        log(f"plant/fan/{day}.csv")
    assert main(["fleet", "plant", *FLEET]) == 0
    shutil.rmtree("plant/pump")
    assert main(["fleet", "plant", *FLEET]) == 4
    (state,) = Path("out/states").glob("pump*.state")
    row = bv.fleet("plant", "out", fs=FS, n_jobs=1).rows[0]
    assert "folder is gone" in row.reason and state.name in row.reason
    state.unlink()
    assert main(["fleet", "plant", *FLEET]) == 0


@pytest.mark.parametrize("logger_moved", [False, True])
def test_a_history_goes_on_where_the_logger_does(log, logger_moved):
    for day in DATED[:30]:
        log(f"plant/pump/{day}.csv")
    histories()
    Path("plant/pump").rename("plant/other")
    assert histories() == {"other": (30, "ok")}
    for day in DATED[30:45]:
        log(f"plant/pump/{day}.csv", 5)
        if logger_moved:
            log(f"plant/other/{day}.csv")
    assert histories() == (
        {"pump": (15, "ok"), "other": (45, "ok")}
        if logger_moved
        else {"pump": (45, "damaged"), "other": (30, "ok")}
    )


def test_a_history_with_few_files_left_is_not_many_machines(log):
    for i in range(40):
        log(f"plant/P1/trend {i}.csv", 5 if i >= 25 else 1)
    histories()
    for i in range(35):
        Path(f"plant/P1/trend {i}.csv").unlink()
    assert histories() == {"P1": (40, "damaged")}


def statuses(**options):
    return {r.machine: r.status for r in bv.fleet("plant", "out", fs=FS, n_jobs=1, **options).rows}


def test_a_fleet_remembers(log):
    for i, day in enumerate(DAYS):
        log(f"plant/pump/{day:%Y/%m/%Y%m%d}.csv", 5 if i >= 40 else 1)
    assert statuses() == {"pump": "damaged"}
    for path in sorted(Path("plant").rglob("*.csv"))[:45]:
        path.unlink()
    assert statuses() == {"pump": "damaged"}
    Path("plant/pump").rename("plant/feed pump")
    assert statuses() == {"feed pump": "damaged"}
    assert statuses(channel=0) == {"feed pump": "error"}  # starting again would forget
    for path in Path("plant").rglob("*.csv"):
        path.unlink()
    assert statuses() == {"feed pump": "damaged"}
    (state,) = Path("out/states").glob("feed*.state")
    state.write_bytes(b"")
    log("plant/feed pump/20250301.csv")
    assert statuses() == {"feed pump": "error"} and not state.read_bytes()


@pytest.mark.parametrize(
    "name", ["motor{:02}", "Dryer {}", "AHU-{:02}", "Agitator{}_20250109", "10-P-1{:02}A"]
)
def test_single_recordings_are_no_history(name):
    Path("plant/hall 1").mkdir(parents=True)
    for i in range(12):
        made = bv.simulate_recording("outer" if i == 2 else None, fs=FS, random_state=i)
        np.save(f"plant/hall 1/{name.format(i)}.npy", made.samples)
    found = statuses(rpm=1800, bearing="6205")
    assert len(found) == 12 and found[f"hall 1/{name.format(2)}.npy"] == "damaged"


@pytest.mark.parametrize("name", ["pump/pump_{}", "pump/DE/F{:04}", "P101/snapshot {}", "P101/s{}"])
def test_counted_snapshots_are_one_machine(log, name):
    for i in range(24):
        log(f"plant/{name.format(i)}.csv", 5 if i >= 14 else 1)
    assert list(statuses().values()) == ["damaged"]


@pytest.mark.parametrize(
    "name", ["%m/%Y%m%d", "%y%m/%F", "data_%Y-%m/%F", "%b-%y/%d", "W%V/%F", "date=%F/0", "%F_%A"]
)
def test_periods_are_one_history(log, name):
    for i, day in enumerate(DAYS):
        log(f"plant/pump/{day:{name}}.csv", 5 if i >= 40 else 1)
    (row,) = bv.fleet("plant", "out", fs=FS, n_jobs=1).rows
    assert (row.machine, row.onset, row.n_snapshots) == ("pump", 40, 60)


def test_days_and_months_with_no_year_are_asked_about():
    names = [f"{day:%d.%m}.csv" for day in DAYS[22:]]
    with pytest.raises(bv.InputError, match="with no year"):
        listed(names)
    assert listed(names, date_format="%d.%m")[0].names == names


@pytest.mark.parametrize("copy", ["{} - Copy", "2024-12/{}", "{} (1)"])
def test_copies_count_once(log, copy):
    for i, day in enumerate(DATED):
        log(f"pump/{day}.csv", 5 if i >= 40 else 1)
    job()
    Path("pump/2024-12").mkdir()
    for day in DATED[:12]:
        shutil.copy(f"pump/{day}.csv", f"pump/{copy.format(day)}.csv")
    assert (len(job().run), job().alarming) == (60, True)


@pytest.mark.parametrize("name", ["new/2025030{}.csv", "ERR{}.txt", "current_{}.csv"])
def test_newer_files_elsewhere_are_no_all_clear(log, name):
    for day in DATED:
        log(f"pump/{day}.csv")
    Path("pump/maintenance.xlsx").write_bytes(bytes(7000))
    assert job().status.status == "ok"
    for i in range(1, 5):
        log(f"pump/{name.format(i)}")
    assert job().status.status == "unknown"


@pytest.mark.parametrize(("gain", "status"), [(0.002, "unknown"), (0.5, "ok")])
def test_a_channel_that_falls_to_its_noise_floor(gain, status):
    rng = np.random.default_rng(0)
    Path("plant/pump").mkdir(parents=True)
    for i in range(40):
        samples = rng.normal(size=(1024, 2)) * [1, gain if i >= 35 else 1]
        pd.DataFrame(samples, columns=[*"ab"]).to_csv(f"plant/pump/{i}.csv", index=False)
    result = job("plant/pump")
    assert result.status.status == status and statuses() == {"pump": status}
    assert ("'b level' has fallen" in result.reason) == (status == "unknown")


def test_some_files_are_renamed(log):
    for i in range(50):
        log(f"pump/{i}.csv")
    before = job().run.table["Radial level"]
    for i in range(20):
        Path(f"pump/{i}.csv").rename(f"pump/{DAYS[i]:%F}.csv")
    assert np.array_equal(job().run.table["Radial level"], before)


def test_a_channel_that_is_added_is_judged():
    rng = np.random.default_rng(0)
    Path("pump").mkdir()
    for i in range(70):
        table = pd.DataFrame(rng.normal(size=(1024, 2)) * [1, 5 if i >= 50 else 1], columns=[*"ab"])
        table.iloc[:, : 1 + (i >= 20)].to_csv(f"pump/{i}.csv", index=False)
        if i in (15, 30, 69):
            result = job()
    assert result.alarming and bv.health_states(bv.read_run("pump", fs=FS)).onset == 50


@pytest.mark.parametrize("clock", ["date", "hours"])
@pytest.mark.parametrize(
    ("rows", "headings", "status"),
    [
        (slice(40, 60), {"Vel RMS (mm/s)": 1, "gE": 1}, "damaged"),
        (slice(35, 60), {"Velocity (in/s)": 1 / 25.4}, "damaged"),
        (slice(0, 20), {"Velocity (mm/s)": 1}, "ok"),
        (slice(40, 60), {"gE": 1}, "unknown"),
    ],
    ids=["new headings", "a new unit", "an older export", "a lost column"],
)
def test_a_rolling_table_keeps_its_past(clock, rows, headings, status):
    levels = np.random.default_rng(0).lognormal(0, 0.03, 60) * np.repeat([1, 5], [40, 20])
    times = {"date": DAYS, "hours": 500 + 24 * np.arange(60)}[clock]
    for part, columns in ((slice(0, 40), {"Velocity (mm/s)": 1}), (rows, headings)):
        table = pd.DataFrame({clock: times} | {n: factor * levels for n, factor in columns.items()})
        table[part].to_csv("t.csv", index=False)
        result = job("t.csv")
    assert (result.status.status, len(result.run)) == (status, max(40, rows.stop))
    assert np.allclose(np.diff(result.run.time), 86_400)


def test_two_fleets_of_one_name_do_not_share_their_results(log):
    for site in ("north", "south"):
        for i in range(12):
            log(f"{site}/plant/pump/{i}.csv")
    codes = [main(["fleet", f"{site}/plant", *FLEET[:4]]) for site in ("north", "south", "north")]
    assert codes == [0, 2, 0]


def test_no_output_replaces_an_input_or_another_output(log):
    for i in range(12):
        log(f"plant/pump/{i}.csv")
    job("plant/pump")
    shutil.copy("state", "state.html")
    Path("list.csv").write_text("path\nplant/pump\n")
    Path("link.html").symlink_to("list.csv")
    main(["fleet", "list.csv", *FLEET])
    Path("out/fleet.csv").write_text("path\n../plant/pump\n")
    before = {path: path.read_bytes() for path in Path().rglob("[!.]*") if path.is_file()}
    for command in (
        "monitor plant/pump --state x.html --report ./x.html",
        "monitor plant/pump --state plant/pump/3.csv",
        "states plant/pump --report state.html",
        "fleet list.csv --out out --report link.html",
        "fleet out/fleet.csv --out out",
        "features list.csv --out list.csv",
    ):
        assert main([*command.split(), "--fs", str(FS)]) == 2, command
    assert before == {path: path.read_bytes() for path in Path().rglob("[!.]*") if path.is_file()}


@pytest.fixture
def saved(root):
    """What release 0.1.0 saved, and what it said."""
    shutil.copytree(root / "tests/released", "released")
    return json.loads(Path("released/said.json").read_text())


@pytest.mark.parametrize("first", [0, 40, released.SEEN], ids=["all", "some", "no old files"])
@pytest.mark.parametrize("kind", ["dated", "numbered", "ims", "table"])
def test_a_released_state_opens_whole(saved, kind, first):
    source, state, options = Path(kind), f"released/{kind}.state", {"fs": released.FS}
    if first < released.SEEN:
        released.write(source, kind, range(first, released.SEEN))
        for result, said in zip(
            bv.monitor_runs(source, state, **options), saved[kind], strict=True
        ):
            assert result.to_dict() | without(said, "reason", "level_ratio") == result.to_dict()
    released.write(source, kind, range(first, released.LAST))
    resumed = bv.monitor_runs(source, state, **options)
    at_once = bv.monitor_runs(released.write(source, kind, range(released.LAST)), **options)
    for kept, new, said in zip(resumed, at_once, saved[kind], strict=True):
        assert kept.alarm == said["alarm"]  # today's detector would have raised it a day sooner
        own = [key for key in new.to_dict() if key.startswith(("alarm", "reason"))]
        assert without(kept.to_dict(), *own) == without(new.to_dict(), *own)
    assert resumed[0].alarming


def without(mapping, *keys):
    return {key: value for key, value in mapping.items() if key not in keys}


@pytest.mark.parametrize("kind", released.MONITORS)
def test_a_released_monitor_opens_whole(saved, kind):
    monitor, said = bv.Monitor.load(f"released/{kind}.monitor"), saved[f"{kind}.monitor"]
    assert (monitor.alarm, monitor.alarming) == (said["alarm"], said["alarming"])
    assert (monitor.state, monitor.status.snapshot) == (said["state"], said["snapshot"])
    monitor = bv.Monitor.load(monitor.save("again.monitor"))
    assert released.feed(monitor, kind, range(240, 260)).alarming == said["alarming"]
    # It has its baseline: a threefold rise is known at once.
    status = released.feed(monitor, kind, range(260, 263), gain=3)
    assert status.alarming
    assert status.level_ratio == pytest.approx(3 * released.MONITORS[kind], rel=0.05)


def test_an_alarm_that_only_the_release_would_raise_stands_until_an_event(saved):
    released.slight_rise("slight.csv", 260)
    assert not bv.monitor_run("slight.csv").alarming
    for _ in range(2):
        assert bv.monitor_run("slight.csv", "released/slight.state").alarm == saved["slight"]
    assert main(["states", "slight.csv", "--state", "released/slight.state", *STATE[-1:]]) == 3
    events = {"date": ["2025-09-05"], "event": ["serviced"]}
    assert not bv.monitor_run("slight.csv", "released/slight.state", events=events).alarming


def test_a_released_state_keeps_its_replaced_bearing(saved):
    source = released.write(Path("dated"), "dated", range(released.LAST))
    result = bv.monitor_run(source, "released/replaced.state", fs=released.FS)
    assert (result.first, result.status.status, len(result.run)) == (35, "ok", released.LAST)


@pytest.mark.parametrize("first", [0, 32])
def test_a_released_fleet_folder_opens_whole(saved, first):
    Path("plant").mkdir()
    before = pd.read_csv("released/fleet/fleet.csv").set_index("machine")
    for last in (released.SEEN, released.LAST):
        for kind in before.index:
            released.write(Path("plant", kind), kind, range(first, last))
        rows = bv.fleet("plant", "released/fleet", fs=released.FS, n_jobs=1).rows
        assert {row.machine: row.status for row in rows} == before.status.to_dict()
        assert first or {row.machine: row.onset for row in rows} == before.onset.to_dict()


def test_a_fleet_notices_a_new_subfolder(log):
    for day in DATED[:45]:
        log(f"plant/pump/{day}.csv")
    assert statuses() == {"pump": "ok"}
    for day in DATED[45:]:
        log(f"plant/pump/alarm/{day}.csv", 5)
    assert statuses()["pump"] == "unknown"
