"""Data that were not understood are refused or listed, and never give an all-clear."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bearing_vns as bv

FS, N = 10_000, 600
X = np.random.default_rng(3).normal(size=(3, N)).round(4)
COUNTS = (512 + 60 * X).round().astype(int)
DAYS = pd.date_range("2025-01-13", periods=60)
FLAT = np.random.default_rng(1).lognormal(0.7, 0.04, 60).round(2)
RISE = FLAT[::-1] * np.repeat([1, 4], [40, 20])


def lines(spelling, values=X):
    return [spelling.format(*row, i=i) for i, row in enumerate(values.T)]


def written(folder, text):
    (folder / "a.txt").write_text("\n".join([*text, ""]))
    return folder / "a.txt"


def statuses(source, **options):
    """In hindsight and from the monitor, which must agree."""
    hindsight = bv.health_states(bv.read_run(source, **options)).status
    return {hindsight, bv.monitor_run(source, **options).status.status}


@given(
    spelling=st.sampled_from(["{},{}", "x:{} y:{}", "{} {}", "{};{}"]),
    message=st.sampled_from(["WiFi is connected", "Battery: 3.7 V", "[WARN] FIFO overflow"]),
    places=st.sets(st.integers(1, 8) | st.integers(1, N - 1), min_size=1, max_size=3),
)
def test_a_message_costs_no_row_wherever_it_stands(tmp_path_factory, spelling, message, places):
    text = lines(spelling)
    for place in sorted(places, reverse=True):
        text.insert(place, message)
    recording = bv.read_recording(written(tmp_path_factory.mktemp("log"), text), fs=FS)
    assert np.array_equal(recording.samples, X[:2]) and message in recording.notes[0]


def test_a_table_of_settings_above_the_samples_is_no_part_of_them(tmp_path):
    text = ["Gain,Offset", "0.5,1.5", "x,y", *lines("{},{}")]
    recording = bv.read_recording(written(tmp_path, text), fs=FS)
    assert np.array_equal(recording.samples, X[:2]) and "'0.5,1.5'" in recording.notes[0]


@pytest.mark.parametrize(
    "spelling", ["acc:{},{}", "t={i} acc={},{}", '{{"acc":[{},{}]}}', "{},{}", "{},{},{};"]
)
def test_a_comma_between_counts_is_no_decimal_mark(tmp_path, spelling):
    recording = bv.read_recording(written(tmp_path, lines(spelling, COUNTS)), fs=FS)
    assert np.array_equal(recording.samples, COUNTS[: spelling.count("{}")])


@pytest.mark.parametrize(("spread", "digits"), [(60, 3), (60, 1), (0.05, 2)])
def test_a_decimal_comma_after_a_label(tmp_path, spread, digits):
    values = (512.5 + spread * X[:1]).round(digits)
    text = [line.replace(".", ",") for line in lines(f"acc:{{:.{digits}f}}", values)]
    assert np.array_equal(bv.read_recording(written(tmp_path, text), fs=FS).samples, values)


def test_samples_behind_a_counter_are_not_left_out_as_text(tmp_path):
    with pytest.raises(bv.InputError, match="not numeric"):
        bv.read_recording(written(tmp_path, lines("{i}: {}, {}")), fs=FS)


@pytest.mark.parametrize("arrange", [np.tile, np.repeat])
@pytest.mark.parametrize(("heading", "labels"), [("Kanal", ["A", "B"]), ("channel", [1, 2, 3])])
def test_channels_that_share_a_column_are_refused(heading, labels, arrange):
    table = pd.DataFrame({heading: arrange(labels, N // len(labels)), "value": X[0]})
    with pytest.raises(bv.InputError, match="several measurement points"):
        bv.read_recording(table, fs=FS)


@pytest.mark.parametrize("width", [4, 5, 8, 16])
def test_a_wrapped_waveform_is_refused_or_else_doubted(width):
    wave = bv.simulate_recording("outer", random_state=1).samples[0][: 1500 * width]
    with pytest.raises(bv.InputError, match=f"wrapped over {width} columns"):
        bv.read_recording(wave.reshape(-1, width), fs=FS)
    noise = np.random.default_rng(0).normal(size=(1500, width))
    assert "wrapped" in bv.read_recording(noise, fs=FS).notes[0]
    assert not bv.read_recording(noise * np.linspace(1, 2, width), fs=FS).notes


@pytest.mark.parametrize(
    ("heading", "values"),
    [
        ("P2 (mm/s)", np.repeat([3, 9], [40, 20])),
        ("Lager (mm/s)", np.repeat([1, 2, 5], [40, 10, 10])),
        ("Lager (mm/s)", np.repeat([3, 4, 3, 9], [10, 2, 28, 20])),
    ],
    ids=["named like its neighbour", "below its neighbour", "flickering"],
)
def test_a_coarse_sensor_is_no_setting(heading, values):
    table = pd.DataFrame({"date": DAYS, "P1 (mm/s)": FLAT, heading: values})
    assert statuses(table) == {"damaged"}


@pytest.mark.parametrize("heading", ["Gearbox", "Lager A", "MIH", "Grease pump (mm/s)"])
def test_a_rise_in_what_may_be_vibration_is_no_all_clear(heading):
    table = pd.DataFrame({"date": DAYS, "Motor DE (mm/s)": FLAT, heading: RISE})
    assert statuses(table) == {"unknown"} and "--column" in bv.read_run(table).unusable
    assert statuses(table[:40]) == statuses(table, columns={heading: "ignore"}) == {"ok"}
    assert statuses(table, columns={heading: "level"}) == {"damaged"}


def test_wind_is_no_vibration():
    assert statuses(pd.DataFrame({"date": DAYS, "rms": FLAT, "Wind (m/s)": RISE})) == {"ok"}


@pytest.mark.parametrize(
    "last", [["OVER"] * 40, [*-RISE[50:]], [0] * 10, [*FLAT[50:] / 100]], ids=lambda x: str(x[0])
)
def test_one_sensor_of_two_fails(last):
    table = {"date": DAYS, "DE (mm/s)": FLAT, "NDE (mm/s)": [*FLAT[: -len(last)], *last]}
    assert statuses(pd.DataFrame(table)) == {"unknown"}


def test_readings_outside_the_block_are_no_all_clear(tmp_path):
    rows = [f"{i},{x}" for i, x in enumerate(RISE)]
    text = ["hours,rms", *rows[:40], "", "Hours,RMS", *rows[40:]]
    assert statuses(written(tmp_path, text)) == {"unknown"}
    rows = [f"{day:%F},{x}" for day, x in zip(DAYS, FLAT, strict=True)]
    text = [f"2025-04-0{day},OVER" for day in (4, 3, 2, 1)] + rows[::-1]
    assert statuses(written(tmp_path, text)) == {"unknown"}


def test_a_short_first_section_is_a_point_of_its_own(tmp_path):
    rows = [f"{day:%F},{x}" for day, x in zip(DAYS, FLAT, strict=True)]
    few = [f"{day:%F},{x}" for day, x in zip(DAYS[:4], RISE[-4:], strict=True)]
    text = ["Pump 1", "date,rms", *few, "", "Pump 2", "date,rms", *rows]
    assert [len(run) for run in bv.read_runs(written(tmp_path, text))] == [4, 60]


def test_headings_that_change_within_a_table_are_refused(tmp_path):
    rows = [f"{day:%F},{x},40" for day, x in zip(DAYS, RISE, strict=True)]
    text = ["date,rms,temp", *rows[:40], "date,temp,rms", *rows[40:]]
    with pytest.raises(bv.InputError, match="other headings"):
        bv.read_run(written(tmp_path, text))


def test_a_logger_that_begins_month_folders_and_spells_its_dates_anew(tmp_path):
    for i, day in enumerate(DAYS[:42]):
        path = tmp_path / (f"{day:%Y%m%d}.csv" if i < 30 else f"{day:%Y-%m/m_%F}.csv")
        path.parent.mkdir(exist_ok=True)
        np.savetxt(path, np.random.default_rng(i).normal(0, 1 if i < 30 else 5, 512))
    assert statuses(tmp_path, fs=FS) == {"damaged"}


def test_a_rise_after_the_clock_was_set_back_is_no_all_clear():
    assert statuses(pd.DataFrame({"date": np.roll(DAYS, -20), "rms": RISE})) == {"unknown"}
    assert statuses(pd.DataFrame({"date": np.roll(DAYS, -20), "rms": FLAT})) == {"ok"}


def test_white_space_does_not_part_a_point():
    table = pd.DataFrame({"date": DAYS, "Tag": ["Pump A", "Pump\u00a0A", "Pump  A"] * 20})
    assert statuses(table.assign(rms=RISE)) == {"damaged"}


def log(folder, name, days, gains=None):
    rng = np.random.default_rng(len(name))
    for day, gain in zip(days, np.ones(len(days)) if gains is None else gains, strict=True):
        np.savetxt(folder / name.format(day), rng.normal(0, gain, 512))


@pytest.mark.parametrize("ending", [".csv.zip", ".txt", ".bin"])
def test_a_newer_snapshot_with_another_ending_is_no_all_clear(tmp_path, ending):
    log(tmp_path, "{:%F}.csv", DAYS[:30])
    (tmp_path / f"{DAYS[29]:%F}.csv.bak").write_text("a copy")
    assert statuses(tmp_path, fs=FS) == {"ok"}
    (tmp_path / f"{DAYS[30]:%F}{ending}").write_text("PK")
    assert statuses(tmp_path, fs=FS) == {"unknown"}


def test_a_point_that_is_measured_less_often_keeps_its_own_history(tmp_path):
    log(tmp_path, "DE_{:%F}.csv", DAYS)
    log(tmp_path, "DE_axial_{:%F}.csv", DAYS[::4], np.repeat([1, 5], [9, 6]))
    found = {run.point: bv.health_states(run).status for run in bv.read_runs(tmp_path, fs=FS)}
    assert found == {"DE": "ok", "DE_axial": "damaged"}


def test_a_fleet_follows_a_table_that_is_renamed_or_vanishes(tmp_path):
    def rows():
        found = bv.fleet(tmp_path, tmp_path / "out", n_jobs=1).rows
        return {row.machine: (row.status, row.n_snapshots) for row in found}

    pd.DataFrame({"date": DAYS, "rms": FLAT}).to_csv(tmp_path / "fan.csv", index=False)
    for part in (slice(45), slice(45, 60)):
        pd.DataFrame({"date": DAYS, "rms": RISE})[part].to_csv(tmp_path / "a.csv", index=False)
        rows()
    expected = {"fan.csv": ("ok", 60), "b.csv": ("damaged", 60)}
    (tmp_path / "a.csv").rename(tmp_path / "b.csv")
    assert rows() == expected
    (tmp_path / "b.csv").unlink()
    assert rows() == expected


def test_a_sensor_that_fails_for_a_whole_monthly_export(tmp_path):
    table = pd.DataFrame({"date": DAYS, "DE (mm/s)": FLAT, "NDE (mm/s)": FLAT[::-1]})
    table[:50].to_csv(tmp_path / "2025-02.csv", index=False)
    last = table[50:].assign(**{"NDE (mm/s)": "OVER"}).to_csv(index=False)
    (tmp_path / "2025-03.csv").write_text(f"{last}End of export\n")
    assert statuses(tmp_path) == {"unknown"} and "End of export" in bv.read_run(tmp_path).notes[0]


def snapshots(folder, names, gains=(1,), start=0, step=600):
    """Write a file for each name, `step` seconds apart. `gains` has one for each channel."""
    folder.mkdir(exist_ok=True)
    for i, name in enumerate(names, start):
        np.savetxt(folder / name, np.random.default_rng(i).normal(0, gains, (515, len(gains))))
        os.utime(folder / name, (1.7e9 + step * i,) * 2)


def fleet_status(plant):
    (row,) = bv.fleet(plant, plant / "out", fs=FS, n_jobs=1).rows
    return row.status


NUMBERED = [f"{i:03}.csv" for i in range(60)]
DATED = [f"{day:%F}.csv" for day in DAYS]


@pytest.mark.parametrize("count", [1, 10, 48])
def test_one_channel_of_a_folder_falls_to_its_noise_floor(tmp_path, count):
    snapshots(pump := tmp_path / "pump", NUMBERED[:-count], (1, 1))
    snapshots(pump, NUMBERED[-count:], (1, 0.01), start=60 - count)
    assert statuses(pump, fs=FS) == {fleet_status(tmp_path)} == {"unknown"}
    assert bv.monitor_run(pump, fs=FS).reason.count("check its sensor") == 1


@pytest.mark.parametrize("copied", [[39], [39] * 5, [38, 39, 38], [3]], ids=str)
def test_a_frozen_logger_gives_no_new_snapshots(tmp_path, copied):
    snapshots(pump := tmp_path / "pump", NUMBERED[:40], (1, 1))
    assert fleet_status(tmp_path) == "ok"
    for name, i in zip(NUMBERED[40:], copied, strict=False):
        shutil.copy(pump / NUMBERED[i], pump / name)
    assert statuses(pump, fs=FS) == {fleet_status(tmp_path)} == {"unknown"}
    skipped = bv.health_states(bv.read_run(pump, fs=FS)).run.skipped
    assert skipped == {i: f"it repeats snapshot {j}" for i, j in enumerate(copied, 40)}
    snapshots(pump, NUMBERED[50:51], (1, 1), start=10**6)
    assert statuses(pump, fs=FS) == {fleet_status(tmp_path)} == {"ok"}


def test_a_frozen_logger_that_clears_its_files(tmp_path):
    snapshots(pump := tmp_path / "pump", NUMBERED[:40])
    assert fleet_status(tmp_path) == "ok"
    frozen = (pump / NUMBERED[39]).read_bytes()
    for name in NUMBERED[40:43]:
        shutil.rmtree(pump)
        pump.mkdir()
        (pump / name).write_bytes(frozen)
        assert fleet_status(tmp_path) == "unknown"


def test_one_frozen_channel_and_a_repeated_spike():
    noise = np.random.default_rng(0).normal(size=(50, 2, 515))
    frozen, spiked = noise.copy(), noise.copy()
    frozen[-2:, 1], spiked[35:] = frozen[-3, 1], 5 * spiked[35]
    for samples in (frozen, spiked):
        assert statuses([bv.Recording(x, FS) for x in samples]) == {"unknown"}
    monitor = bv.Monitor()
    said = [monitor.update(bv.Recording(x, FS)).status for x in frozen]
    assert said[-3:] == ["ok", "unknown", "unknown"]


@pytest.mark.parametrize(
    "names",
    [["040.json"], ["040.pkl"], ["040.png"], ["samples.db"], ["a1.json", "a2.json", "a3.json"]],
    ids=str,
)
def test_newer_data_in_a_format_that_is_not_read(tmp_path, names):
    snapshots(pump := tmp_path / "pump", NUMBERED[:40])
    beside = ["039.json", "038_meta.json", "039.png", "status.json", "pump.state", "report.pdf"]
    snapshots(pump, [*beside, *(f"{i:03}_fft.png" for i in range(5))], start=40)
    assert statuses(pump, fs=FS) == {fleet_status(tmp_path)} == {"ok"}
    snapshots(pump, names, start=60)
    assert statuses(pump, fs=FS) == {fleet_status(tmp_path)} == {"unknown"}
    assert names[0] in bv.read_run(pump, fs=FS).unusable


@pytest.mark.parametrize("months", [1, 2])
def test_a_newer_export_in_a_format_that_is_not_read(tmp_path, months):
    (pump := tmp_path / "pump").mkdir()
    table = pd.DataFrame({"date": DAYS, "rms": FLAT})
    for i in range(months):
        table[30 * i : 30 * i + 30].to_csv(pump / f"2025-0{i + 1}.csv", index=False)
    assert fleet_status(tmp_path) == "ok"
    (pump / "2025-03.json").write_text("[]")
    assert statuses(pump) == {fleet_status(tmp_path)} == {"unknown"}


RESETS = {
    "one file over the oldest": (NUMBERED[:40], NUMBERED[:1]),
    "a counter within the old": (NUMBERED[:40], NUMBERED[10:20]),
    "two restarts": (NUMBERED[:40] + NUMBERED[:20], NUMBERED[:8]),
    "a clock within the old": (DATED[::2], DATED[21:41:2]),
    "a clock a little before the old": (DATED[15:], DATED[:10]),
    "in the order of the alphabet": ([f"{i}.csv" for i in range(100, 140)], ["2.csv", "3.csv"]),
}


@pytest.mark.parametrize(("step", "gain"), [(600, 5), (600, 1.5), (0.01, 5)])
@pytest.mark.parametrize("reset", RESETS)
def test_the_files_written_last_are_not_the_last_in_order(tmp_path, reset, step, gain):
    old, new = RESETS[reset]
    snapshots(tmp_path, old, step=step)
    snapshots(tmp_path, new, (gain,), start=len(old), step=step)
    if "ok" in statuses(tmp_path, fs=FS):  # then they were put last, and their step is listed
        (change,) = bv.health_states(bv.read_run(tmp_path, fs=FS)).changes
        assert gain == 1.5 and change.start == len(old)


@pytest.mark.parametrize("step", [0.01, 5])
@pytest.mark.parametrize("order", [sorted, np.random.default_rng(0).permutation])
def test_a_copied_folder_is_in_no_doubt(tmp_path, order, step):
    snapshots(tmp_path, order([f"{i}.csv" for i in range(40)]), step=step)
    assert statuses(tmp_path, fs=FS) == {"ok"}


@pytest.mark.parametrize(
    ("last", "status"),
    [(line, "unknown") for line in ("OVER", "No signal", ">50", "NaN", "---", "Error: 5")]
    + [(line, "ok") for line in ("End of data", "Operator: Ann", "Average 2.0", "--------")],
)
def test_the_line_under_a_single_column(tmp_path, last, status):
    assert statuses(written(tmp_path, ["rms", *map(str, FLAT), last])) == {status}


def test_a_last_row_that_begins_with_a_failed_reading(tmp_path):
    text = ["DE rms,NDE rms", *(f"{x},{x}" for x in FLAT), "OVER,2.0"]
    assert statuses(written(tmp_path, text)) == {"unknown"}


@pytest.mark.parametrize(
    ("heading", "values", "status"),
    [
        ("Q7 (dB)", 40 + 20 * np.log10(RISE), "unknown"),
        ("Q7 (dB)", 40 + 20 * np.log10(FLAT), "ok"),
        ("Q7 (VdB)", 40 + 20 * np.log10(RISE), "damaged"),
        ("Ultrasound (dB)", 40 + 20 * np.log10(RISE), "damaged"),
        ("Overall efficiency", RISE, "ok"),
        ("Peak demand", 100 * RISE, "ok"),
        ("Overall Getriebe", RISE, "unknown"),
        ("Overall gearbox", RISE, "damaged"),
        ("Lager (mm/s)", np.repeat([3, 9], [40, 20]), "unknown"),
        ("Lager (mm/s)", np.repeat([9, 7], [40, 20]), "ok"),
        ("Critical (mm/s)", np.repeat([3, 9], [40, 20]), "ok"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_a_heading_that_does_not_say_what_is_measured(heading, values, status):
    table = pd.DataFrame({"date": DAYS, "P1 (mm/s)": FLAT, heading: values})
    assert statuses(table) == {status}
    assert status != "unknown" or statuses(table, columns={heading: "level"}) == {"damaged"}


def test_a_counter_that_starts_again_in_a_copied_folder(tmp_path):
    snapshots(tmp_path, np.random.default_rng(0).permutation(NUMBERED), step=0.01)
    snapshots(tmp_path, NUMBERED[:4], (5,), start=100)
    assert "ok" not in statuses(tmp_path, fs=FS)


def test_the_sidecars_of_another_point_are_no_newer_data(tmp_path):
    names = [f"{end}_{day:%F}" for end in ("DE", "NDE") for day in DAYS[:30]]
    snapshots(tmp_path, [name + ending for name in names for ending in (".csv", ".json")])
    assert [bv.health_states(run).status for run in bv.read_runs(tmp_path, fs=FS)] == 2 * ["ok"]


def test_a_state_keeps_its_doubt_of_the_order_until_a_new_file_arrives(tmp_path):
    snapshots(pump := tmp_path / "pump", NUMBERED[:40] + NUMBERED[10:15])

    def status():
        return bv.monitor_run(pump, tmp_path / "state", fs=FS).status.status

    assert status() == status() == "unknown"
    snapshots(pump, NUMBERED[15:16], start=45)
    assert status() == "ok"
