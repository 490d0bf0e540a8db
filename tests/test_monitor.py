"""`Monitor`: alarms from the past alone, and remaining life."""

import json
import subprocess
import sys
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import accumulate

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import bearing_vns as bv
from bearing_vns.base.errors import InputError
from bearing_vns.data.pronostia import RUNS
from bearing_vns.data.shipped import example_run, shipped_table
from bearing_vns.health.monitor import Monitor
from bearing_vns.health.monitor_run import monitor_run
from bearing_vns.studies import life_study, monitor_study
from bearing_vns.studies.checks import HEALTHY_HALVES, STEPS
from bearing_vns.studies.histories import DAMAGE, HARMLESS, HISTORIES, measured_history

AT = np.arange(400)
SPEEDS = {
    "one change": np.where(AT < 200, 900, 1800),
    "slower": np.where(AT < 200, 1800, 600),
    "while learning": np.where(AT < 6, 900, 1800),
    "blocks": np.tile(np.repeat([1200, 3000, 1500, 900], 20), 5),
    "ramp": np.interp(AT, [150, 200], [900, 1800]),
    "shifts": np.where(AT % 24 < 12, 1800, 0),
    "late start": np.where(AT < 80, 0, 1800),
    "coasting": np.tile(np.r_[np.full(40, 1800), 900, 300, 100, 0, 0, 0, 0, 100, 500, 1200], 8),
}


def simulated(n=400, failure="none", seed=0, **settings):
    return bv.simulate_run(n, failure, waveforms=False, random_state=seed, **settings)


def statuses(levels, monitor=None, **known):
    monitor = monitor or Monitor()
    rows = [{name: values[i] for name, values in known.items()} for i in range(len(levels))]
    return [monitor.update(level, **row) for level, row in zip(levels, rows, strict=True)]


def noise(n):
    return np.random.default_rng(0).lognormal(0, 0.04, n)


@pytest.mark.parametrize("name", RUNS)
def test_the_measured_runs(name):
    result = monitor_run(example_run(name))
    n = len(result.run)
    assert result.alarming and result.alarm >= n / (2 if name in HEALTHY_HALVES else 10)
    assert result.alarm <= STEPS.get(name, n) + max(5, n / 100)
    assert result.remaining_life is None and "past runs" in result.reason


@pytest.mark.parametrize("name", ["Bearing2_4", "Bearing2_7"])
def test_recordings_give_the_alarm_of_the_shipped_table(data, name):
    run, monitor = bv.read_run(data / "pronostia" / "Full_Test_Set" / name), Monitor()
    for i in range(len(run)):
        (snapshot := run.snapshot(i)).bearing = run.bearing
        monitor.update(snapshot, time=run.time[i], rpm=run.rpm[i])
    assert monitor.alarm == monitor_run(example_run(name)).alarm


def test_the_cuts_are_the_challenges(data):
    for name, (count, _) in life_study.CUTS.items():
        assert len(list((data / "pronostia" / "Test_set" / name).glob("acc*"))) == count


@pytest.mark.parametrize(
    ("table", "compute", "part"),
    [
        ("monitor_simulated", monitor_study.simulated_alarms, "a doubling on a monthly route"),
        ("life_left_out", life_study.left_out, "Bearing3_3"),
        ("life_challenge", life_study.challenge, "Bearing3_3"),
    ],
)
def test_the_shipped_results_are_current(table, compute, part):
    shipped = shipped_table(table)
    shipped = shipped.filter(pl.nth(0) == part)
    assert_frame_equal(compute(part), shipped, check_dtypes=False, rel_tol=2e-3)


def test_the_future_changes_nothing():
    run = example_run("Bearing3_3")
    whole = monitor_run(run).grades
    for n in (1, 9, 100, 323, 400):
        assert np.array_equal(monitor_run(run.head(n)).grades, whole[:n])


@pytest.mark.parametrize("gain", [1e-6, 9.81, 1e6])
def test_the_unit_changes_nothing(gain):
    run = example_run("Bearing2_1")
    table = {name: c * (gain if run.units[name] else 1) for name, c in run.table.items()}
    assert np.array_equal(monitor_run(replace(run, table=table)).grades, monitor_run(run).grades)


@pytest.mark.parametrize(
    ("seconds", "readings"), [(1, 50), (10, 5), (600, 5), (3600, 2), (30 * 86_400, 2)]
)
def test_lasting_is_a_matter_of_time(seconds, readings):
    levels = noise(400) * np.where(AT < 300, 1, 4)
    assert statuses(levels, time=seconds * AT)[-1].alarm == 299 + readings


def test_the_rate_of_false_alarms_sets_the_delay():
    levels = noise(400) * np.where(AT < 300, 1, 2.1)
    monitors = (Monitor(false_alarms=rate) for rate in (10, 0.1, 1e-6))
    eager, usual, patient = (statuses(levels, m, time=3600 * AT)[-1].alarm for m in monitors)
    assert 300 < eager < usual < patient < 310
    with pytest.raises(InputError, match="false alarms"):
        Monitor(false_alarms=0)


@pytest.mark.parametrize(
    "settings", [{}, {"scatter": 0.01}, {"scatter": 0.25}, {"run_in": -0.4}, {"n": 20}]
)
def test_sound_bearings_raise_no_alarm(settings):
    assert all(monitor_run(simulated(seed=s, **settings)).alarm is None for s in range(10))


@pytest.mark.parametrize("case", SPEEDS)
def test_speed_is_not_damage_and_does_not_hide_it(case):
    run = simulated(levels=(1, 2.1), starts=[315], spikes=0, rpm=SPEEDS[case])
    assert 315 <= monitor_run(run).alarm <= 345


def test_speed_and_load_excuse_only_what_physics_allows():
    heavy = AT // 70 % 2 == 1
    levels = noise(400) * np.where(heavy, 2.2, 1)
    assert statuses(levels, load=np.where(heavy, 5000, 2500))[-1].alarm is None
    assert statuses(levels, rpm=np.where(heavy, 1800, 1250))[-1].alarm is None
    for known in ({}, {"load": np.where(heavy, 5000, 4800)}, {"rpm": np.where(heavy, 1500, 1800)}):
        assert statuses(levels, **known)[-1].alarm == 74


@pytest.mark.parametrize("names", [("Load (kN)", "Torque (Nm)"), ("Torque (Nm)", "Load (kN)")])
def test_every_load_column_is_used(names):
    rng = np.random.default_rng(0)
    loads = {name: np.repeat([30, *rng.choice([30.0, 70.0], 39)], 10) for name in names}
    table = pd.DataFrame({"hours": AT, "rms": noise(400) * np.prod([*loads.values()], 0) / 900})
    assert monitor_run(table.assign(**loads)).alarm is None
    assert monitor_run(table.assign(**{names[0]: loads[names[0]]})).alarm is not None
    table = table.assign(rms=table.rms * np.where(AT < 350, 1, 2.2), **loads)
    monitor = Monitor()
    assert [monitor.update(row) for _, row in table.iterrows()][-1] == monitor_run(table).status
    assert 350 < monitor.alarm <= 353 and bv.health_states(table).onset == 350


@pytest.mark.parametrize("column", ["rpm", "load"])
@pytest.mark.parametrize("since", [0, 200])
def test_a_speed_or_load_that_sticks_at_zero(column, since):
    known = {column: np.where(since > AT, 1480, 0), "time": 3600 * AT}
    assert statuses(noise(400), **known)[-1].status == "ok"
    assert statuses(noise(400) * np.where(AT < 300, 1, 3), **known)[-1].alarm == 301


@pytest.mark.parametrize("floor", [0, 0.02])
@pytest.mark.parametrize("stop", [(0, 5), (0, 30), (3, 40), (100, 350)])
def test_a_stop_is_not_damage_even_with_no_speed(stop, floor):
    levels = noise(400)
    levels[slice(*stop)] *= floor
    levels[380:] *= 2
    assert statuses(levels)[-1].alarm == 384


@pytest.mark.parametrize(("standing", "step"), [(14, 86_400), (200, 3600)])
@pytest.mark.parametrize("floor", [0.02, 0.05])
def test_a_long_stand_at_the_start_is_not_the_baseline(standing, step, floor):
    levels = noise(standing + 330) * np.repeat([floor, 1, 2], [standing, 300, 30])
    monitor = Monitor()
    rows = [{"velocity (mm/s)": 3 * level} for level in levels]
    found = statuses(rows, monitor, time=step * np.arange(len(levels)))
    assert standing + 300 < found[-1].alarm <= standing + 304 and monitor.age < 330 * step
    assert not any(s.alarming for s in found[: standing + 300])


@pytest.mark.parametrize(
    ("leap", "rpm"), [(40 * 1.3 ** AT[:8], None), (np.full(60, 20), None), (np.full(60, 50), 900)]
)
def test_a_leap_that_may_be_failure_raises_the_alarm(leap, rpm):
    levels = np.r_[noise(300), leap]
    assert 304 <= statuses(levels, rpm=[rpm] * len(levels))[-1].alarm <= 305


def test_a_huge_burst_does_not_become_the_baseline():
    found = statuses(noise(430) * np.repeat([1, 50, 1, 2], [300, 6, 100, 24]))
    assert "look at it now" in found[305].reason and found[-1].alarm == 410
    wear = statuses(noise(600) * np.r_[[1] * 60, [50] * 6, [1] * 134, 40 ** (AT / 400)])
    assert all(status.alarming for status in wear[300:])


def test_a_second_start_withdraws_the_alarm_of_the_first():
    found = statuses(noise(400) * np.where(AT % 100 < 80, 1, 9), time=3600 * AT)
    assert found[90].alarming and found[-1].alarm is None and found[-1].status == "ok"
    assert found[350].stopped and "started again" in found[-1].reason


def test_a_prompt_return_to_the_former_level_is_no_damage():
    levels = noise(400) * np.where((AT >= 100) & (AT < 200), 0.4, 1)
    assert statuses(levels, time=4 * 3600 * AT)[-1].alarm is None
    assert statuses(levels * np.where(AT < 300, 1, 2.2), time=4 * 3600 * AT)[-1].alarm == 301
    assert statuses(levels, time=86_400 * AT)[-1].alarm == 201  # that drop had lasted


def test_damage_that_comes_with_the_first_change_of_speed():
    rpm = np.where(AT[:160] >= 100, 1800, 1500)
    stages = {"levels": (1, 1.5), "starts": [100]}
    assert 100 < monitor_run(bv.simulate_run(160, rpm=rpm, random_state=0, **stages)).alarm < 110


def test_a_history_that_begins_damaged_is_known_to_be():
    run = bv.simulate_run(12, levels=(2,), starts=[], interval=86_400, random_state=0)
    live = monitor_run(run)
    assert live.alarm <= 2 and "BPFO" in live.reason and bv.health_states(run).onset == 0


def test_impulses_at_the_shafts_rate_are_no_fault_frequency():
    rng, turn = np.random.default_rng(0), np.arange(25_600) * 30 / 25_600 % 1
    knocked = [rng.normal(size=25_600) * (1 + 8 * np.exp(-turn * 40)) for _ in range(12)]
    run = bv.Run.from_recordings(
        [bv.Recording(x, 25_600) for x in knocked], rpm=1800, bearing="6203"
    )
    assert monitor_run(run).status.status == "ok"


def test_a_new_gain_changes_no_modulation_depth():
    made = bv.simulate_recording("inner", severity=0.5, random_state=0)
    given = {"unit": "g", "rpm": 1800, "bearing": "6205"}
    table = bv.indicators(
        bv.Run.from_recordings([bv.Recording(made.samples * g, 25_600, **given) for g in (1, 7)])
    ).table
    assert table["ch0 BPFI"][0] > 2 * table["ch0 BPFO"][0]
    assert table["ch0 BPFI"][1] == pytest.approx(table["ch0 BPFI"][0], 1e-4)
    assert table["ch0 velocity"][1] == pytest.approx(7 * table["ch0 velocity"][0], 1e-4)


@pytest.mark.parametrize("rpm", [None, 0, 1500])
def test_the_users_limit_applies_at_once(rpm):
    status = Monitor(failure_level=7.1).update({"velocity (mm/s)": 9.0}, rpm=rpm)
    assert (status.status, status.state, status.alarm) == ("damaged", "critical", 0)
    found = statuses([2.0] * 20 + [7.5], Monitor(failure_level=7.1), rpm=[1500] * 20 + [rpm])
    assert found[-1].alarming and "limit that you set" in found[-1].reason


def test_three_monthly_readings():
    found = statuses([2, 9, 18], time=[date(2025, month, 1) for month in (1, 2, 3)])
    assert [status.status for status in found] == ["unknown", "suspect", "damaged"]


@pytest.mark.parametrize("habit", HARMLESS | DAMAGE)
def test_the_habits_of_a_plant(habit):
    runs = ((HARMLESS | DAMAGE)[habit](np.random.default_rng([1, i])) for i in range(5))
    assert sum(monitor_study.fails(habit, monitor_run(run)) for run in runs) <= 1


@pytest.mark.parametrize("name", [name for name in HISTORIES if name not in RUNS])
def test_the_other_rigs(data, name):
    run, sound = measured_history(name, data)
    live, states = monitor_run(run), bv.health_states(run)
    shipped = shipped_table("monitor_alarms").filter(run=name, setting="default")
    assert (states.onset, states.names[-1]) == (shipped["onset"].item(), live.state)
    assert states.status != "ok" or not HISTORIES[name].failed
    assert (states.onset or len(run)) >= sound


def test_a_fault_frequency_just_after_the_warm_up(data):
    run, sound = measured_history("XJTU 1_1", data)
    assert sound < monitor_run(run).alarm <= 72


def test_the_shipped_alarms_are_current(data):
    for table, compute in [
        ("alarms", monitor_study.alarms_on_run),
        ("thinned", monitor_study.thinned_alarms),
    ]:
        shipped = shipped_table(f"monitor_{table}").filter(run="XJTU 1_5")
        assert_frame_equal(compute("XJTU 1_5", data), shipped, check_dtypes=False)


def test_a_coarse_meter():
    assert statuses([0.3] * 200 + [0.4] * 60)[-1].alarm is None
    assert statuses([0.3] * 200 + [0.6] * 10)[-1].alarm == 204


def warmed(target, lag=9):
    return np.array([*accumulate(target[1:], lambda t, to: t + (to - t) / lag, initial=20.0)])


HEATS = {  # the temperature, the speed, and the seconds between snapshots
    "warming up": (warmed(np.full(400, 80), 60), np.full(400, 1800), 60),
    "shifts": (warmed(20 + 50 * (AT % 100 < 50)), 1800 * (AT % 100 < 50), 600),
    "faster": (warmed(SPEEDS["one change"] / 20), SPEEDS["one change"], 600),
    "seasons": (55 - 14 * np.cos(AT / 58), np.full(400, 1800), 86_400),
    "broken sensor": (np.where(AT % 50 < 40, 50, 200 + 20 * (AT % 50 - 40)), [1800] * 400, 600),
}


@pytest.mark.parametrize("case", HEATS)
def test_ordinary_heat_raises_no_alarm(case):
    celsius, rpm, step = HEATS[case]
    known = {"rpm": rpm, "time": step * AT}
    if case == "broken sensor":
        celsius = np.where(AT < 5, 850, celsius)
    assert statuses(noise(400), temperature=celsius, **known)[-1].alarm is None
    hot = statuses(noise(400), temperature=celsius + 45 * (AT >= 330), **known)[-1]
    assert hot.alarm in ([None] if case == "broken sensor" else range(331, 335))


def test_a_new_speed_excuses_only_so_much_heat():
    known = {"rpm": np.where(AT < 20, 1200, 1500), "time": 30 * 86_400 * AT}
    for celsius, alarm in ((80, None), (120, 21)):
        heat = np.where(AT < 20, 55, celsius)
        assert statuses(noise(24), temperature=heat, **known)[-1].alarm == alarm


def test_one_failure_level_is_for_one_quantity():
    row = {"Velocity (mm/s)": 2.0, "Displacement (um)": 30.0}
    with pytest.raises(InputError, match="cannot apply to both"):
        Monitor(failure_level=11).update(row)
    with pytest.raises(InputError, match="cannot apply to both"):
        monitor_run({"x (g)": noise(20), "y (mm/s)": noise(20)}, failure_level=11)
    assert Monitor(failure_level={"Velocity (mm/s)": 11}).update(row).remaining_life is None


def test_the_lives_of_another_rig_are_not_applied():
    days = replace(simulated(100, interval=86_400), units={"level": "mm/s"})
    result = monitor_run(days, past_runs=[example_run("Bearing2_7")])
    assert result.remaining_life is None and "outlived" in result.reason
    assert "another machine" in result.notes[-1]


def test_a_stop_keeps_the_alarm_and_uses_no_life():
    levels = np.r_[noise(100), 2 * noise(30), 0.01 * noise(50)]
    monitor = Monitor(past_runs=[simulated(200, "gradual")])
    found = statuses(levels, monitor, time=600 * AT)
    assert found[-1].stopped and found[-1].alarming and "stands still" in found[-1].reason
    assert found[-1].remaining_life == found[129].remaining_life


def test_a_burst_clears_and_lasting_damage_does_not():
    burst, lasting = (
        statuses(noise(400) * np.where((AT >= 200) & (end > AT), 3, 1))[-1] for end in (210, 260)
    )
    assert (burst.alarm, burst.state, burst.alarming) == (204, "baseline", False)
    assert (lasting.alarm, lasting.alarming) == (204, True)


def test_slow_creep_is_not_learnt_as_normal():
    levels = noise(3000) * np.interp(np.arange(3000), [300, 3000], [1, 2])
    assert 300 < statuses(levels)[-1].alarm < 2700


def test_a_year_of_monthly_readings():
    dates = [date(2024, month, 1) for month in range(1, 13)]
    status = statuses(noise(12) * np.repeat([1, 2.5], [9, 3]), time=dates)[-1]
    assert status.alarm == 10 and status.alarm_time == (dates[10] - dates[0]).total_seconds()


def test_rows_of_a_table_are_snapshots():
    table = pd.DataFrame(
        {
            "hours": AT[:100],
            "rms": noise(100) * np.repeat([1, 2.1], [70, 30]),
            "temp": 20.0 + AT[:100] / 10,
        }
    ).assign(machine="pump", rpm=1500)
    monitor = Monitor()
    status = [monitor.update(row) for _, row in table.iterrows()][-1]
    assert status == monitor_run(table).status and status.alarm_time == 72 * 3600


@given(st.integers(0, 199), st.sampled_from(["blocks", "shifts", "one change"]))
@settings(max_examples=12)
def test_a_saved_monitor_goes_on_exactly(tmp_path_factory, cut, case):
    run = simulated(200, "gradual", rpm=SPEEDS[case][100:300])
    known = {"time": run.time, "rpm": run.rpm, "temperature": 50 + 20 * (AT >= 110)}
    first, whole = Monitor(failure_level=2), Monitor(failure_level=2)
    expected = statuses(run.table["level"], whole, **known)
    statuses(run.table["level"][:cut], first, **known)
    second = Monitor.load(first.save(tmp_path_factory.mktemp("saved") / "monitor"))
    rest = {name: values[cut:] for name, values in known.items()}
    assert statuses(run.table["level"][cut:], second, **rest) == expected[cut:]
    assert json.dumps(second.facts()) == json.dumps(whole.facts())


@given(st.integers(0, 2**32 - 1), st.sampled_from([None, 10, 3600]), st.sampled_from([None, 9]))
def test_a_run_taken_in_batches_is_judged_as_one_snapshot_at_a_time(seed, seconds, limit):
    rng, n = np.random.default_rng(seed), 1500
    spells = np.repeat(rng.choice([1, 1, 1, 1.4, 0.5, 2.2, 0.05, 0, np.nan, 30], 15), 100)
    run = bv.Run(
        "random",
        n,
        table={"rms": noise(n) * spells * rng.choice([1, 3], n, p=[0.99, 0.01])},
        time=seconds and seconds * np.arange(n),
        rpm=np.repeat(rng.choice([np.nan, 1500, 1500, 1800, 0], 3), 500),
        temperature=np.repeat(rng.choice([50, 50, 55, 90, 900], 5), 300),
        events={int(rng.integers(1, n)): [str(rng.choice(["serviced", "regreased"]))]},
    )
    quick, slow = Monitor(failure_level=limit), Monitor(failure_level=limit)
    assert len([*quick.follow(run, every=False)]) <= len([*slow.follow(run)]) == n
    assert json.dumps(quick.facts()) == json.dumps(slow.facts())


ODD = st.sampled_from([0.0, np.nan, np.inf, 1e-300, 1e300, 1.0, 1.0, 1.1, 5.0, None])


@given(st.lists(st.tuples(ODD, ODD, ODD, ODD, st.integers(1, 12)), max_size=15))
def test_odd_readings_always_give_a_status(spells):
    monitor = Monitor(failure_level=4)
    for rms, kurtosis, rpm, load, count in spells:
        for _ in range(count):
            row = {"rms": rms, "kurtosis": kurtosis, "temperature": kurtosis}
            status = monitor.update(row, time=monitor.log.count // 2, rpm=rpm, load=load)
            json.dumps(status.to_dict(), allow_nan=False)
            assert status.alarming <= (status.alarm is not None)


def test_the_saved_monitor_does_not_grow(tmp_path):
    sizes = []
    for n in (1000, 16_000):
        monitor = Monitor()
        list(monitor.follow(simulated(n)))
        sizes.append(monitor.save(tmp_path / "monitor").stat().st_size)
    assert sizes[1] < 1.2 * sizes[0]


def test_a_reset_monitor_is_a_new_one():
    monitor, levels = Monitor(), 5 * noise(50)
    assert statuses(simulated(100, "abrupt").table["level"], monitor, time=60 * AT)[-1].alarming
    monitor.reset()
    assert statuses(levels, monitor, time=AT) == statuses(levels, time=AT)


@pytest.mark.parametrize(
    ("snapshot", "known", "message"),
    [
        (-1.0, {}, "negative"),
        ("loud", {}, "not a number"),
        (np.ones(100), {}, "Recording"),
        ({"rms": 1.0}, {}, "first snapshot"),
        ({"temperature": 40}, {}, "no indicator"),
        ({"level (dB)": 90}, {}, "decibels"),
        (1.0, {"time": 3}, "backwards"),
        (1.0, {"time": datetime(2025, 1, 1)}, "mixed"),
        (1.0, {"rpm": "fast"}, "speed"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(snapshot, known, message):
    monitor = Monitor()
    statuses(noise(20), monitor, time=[timedelta(seconds=i) for i in range(20)])
    before = json.dumps(monitor.facts())
    with pytest.raises(InputError, match=message):
        monitor.update(snapshot, **known)
    assert json.dumps(monitor.facts()) == before


def test_a_recording_of_another_form_is_refused():
    monitor, samples = Monitor(), np.random.default_rng(0).normal(size=1000)
    monitor.update(bv.Recording(samples, 1000, unit="g"))
    for other, message in [((1000, "m/s2"), "unit"), ((2000, "g"), "rate")]:
        with pytest.raises(InputError, match=message):
            monitor.update(bv.Recording(samples, other[0], unit=other[1]))


def test_remaining_life_says_what_it_lacks():
    rising = simulated(200, "gradual")
    assert "no times" in monitor_run(replace(rising, time=None), past_runs=[rising]).reason
    assert "not clearly rising" in monitor_run(simulated(), failure_level=3).reason
    assert monitor_run(rising, failure_level=1).remaining_life.high_s == 0
    assert "no alarm" in monitor_run(rising, past_runs=[simulated()]).notes[-1]
    for options, message in [
        ({"failure_level": {"velocity": 3}}, "no indicator"),
        ({"failure_level": -1}, "positive"),
        ({"past_runs": [replace(rising, time=None)]}, "no times"),
        ({"past_runs": [rising.head(5)]}, "too short"),
    ]:
        with pytest.raises(InputError, match=message):
            monitor_run(rising, **options)


@pytest.mark.parametrize("count", [1, 4])
def test_intervals_hold_on_simulated_lives(count):
    rng, held = np.random.default_rng(count), []
    for _ in range(6):
        lengths = 60 + (150 * rng.weibull(1.5, count + 1)).astype(int)
        run, *past = (simulated(n, "gradual", rng) for n in lengths)
        low, median, high, truth, _ = life_study.predictions(Monitor(past_runs=past), run).T
        assert ((low >= 0) & (low <= median) & (median <= high)).all()
        held.append(np.mean((low <= truth) & (truth <= high)))
    assert np.mean(held) > 0.75


def test_the_command_loads_nothing_heavy():
    code = "import sys, bearing_vns.app.monitor_command; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numba", "scipy", "sklearn", "matplotlib"} & set(loaded.stdout.split())
