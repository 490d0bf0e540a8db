"""`diagnose` on machines unlike the rigs: gears, wrong speeds, unknown bearings and shaking.

The signals are made here, and not by the package's simulator.
"""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat
from scipy.signal import fftconvolve

import bearing_vns as bv
from bearing_vns.app.cli import main

FS, RPM = 25_600, 1485
RACES = {"outer": 3.585, "inner": 5.415}


def machine(order=None, tones=None, *, rpm=RPM, seconds=3, seed=0, speed=1.0, **impacts):
    """Acceleration in g, with impacts at `order`. `tones` maps orders to mm/s RMS."""
    settings = {"size": 0.3, "jitter": 0.008, "decay": 800, "swell": 0} | impacts
    rng, n = np.random.default_rng(seed), int(FS * seconds)
    speeds = np.interp(np.linspace(0, 1, n), np.linspace(0, 1, np.size(speed)), np.ravel(speed))
    turns, x = np.cumsum(speeds) * rpm / 60 / FS, rng.normal(0, 0.15, n)
    for k, rms in (tones or {1: 1.2, 2: 0.4}).items():
        peak = rms * 2**0.5 * 2 * np.pi * k * rpm / 60 / 9806.65
        x += peak * np.sin(2 * np.pi * (k * turns + rng.random()))
    if order:
        at = np.cumsum(rng.normal(1, settings["jitter"], int(1.1 * turns[-1] * order))) / order
        at, pulses, t = at[at < turns[-1]], np.zeros(n), np.arange(2000) / FS
        pulses[turns.searchsorted(at)] = 1 + settings["swell"] * np.cos(2 * np.pi * at)
        ring = fftconvolve(pulses, np.exp(-settings["decay"] * t) * np.sin(6400 * np.pi * t))[:n]
        x += settings["size"] * ring / ring.std()
    return x


def race(part, **options):
    return machine(RACES[part], swell=0.8 * (part == "inner"), **options)


def diagnosed(x, rpm=RPM, bearing="6205", **options):
    return bv.diagnose(bv.Recording(x, FS, rpm=rpm, bearing=bearing, unit="g"), **options)


@settings(max_examples=30)
@given(st.sampled_from([1 / 3, 0.5, 1, 1.5, 2.5, 3, 3.5, 4, 4.5, 5.5, 7]), st.integers(0, 99))
def test_impulses_locked_to_the_shaft_are_no_part(order, seed):
    assert not diagnosed(machine(order, jitter=0, rpm=1796, seed=seed), 1796).parts


@pytest.mark.parametrize("decay", [50, 200, 800])
def test_locked_impulses_with_sidebands_near_bpfi_are_no_inner_race(decay):
    x = machine(5.5, jitter=0, rpm=1796, swell=0.8, decay=decay)
    assert diagnosed(x, 1796).verdict == "inconclusive"


@pytest.mark.parametrize("part", RACES)
def test_a_fault_beside_vanes_is_one_part(part):
    assert diagnosed(race(part) + machine(7, jitter=0, seed=1)).parts == [part]


def test_a_known_order_is_not_the_bearings_and_hides_no_fault():
    gear, known = machine(82 / 23, jitter=0, seed=1), {"pinion": 82 / 23}
    alone = diagnosed(gear, known_orders=known)
    assert not alone.parts and alone.families[0].source == "pinion"
    assert diagnosed(gear + race("inner"), known_orders=known).parts == ["inner"]


def test_a_family_that_nothing_explains_is_inconclusive():
    found = diagnosed(machine(4.3))
    assert (found.verdict, found.status) == ("inconclusive", "suspect")
    assert found.families[0].order == pytest.approx(4.3, rel=0.01)


@pytest.mark.parametrize("part", RACES)
@pytest.mark.parametrize(
    "options", [{"rpm": 30, "seconds": 60}, {"rpm": 6000, "seconds": 1}, {"decay": 100}], ids=str
)
def test_slow_and_fast_shafts_and_narrow_resonances(part, options):
    assert diagnosed(race(part, **options), options.get("rpm", RPM)).verdict == part


@pytest.mark.parametrize("part", RACES)
@pytest.mark.parametrize("jitter", [0.002, 0.008])
@pytest.mark.parametrize("mesh", [0, 0.5], ids=["alone", "beside a gear"])
def test_a_resonance_that_rings_from_one_impact_to_the_next(part, jitter, mesh):
    tone = mesh * np.sin(2 * np.pi * 47 * RPM / 60 * np.arange(3 * FS) / FS)
    faint, moderate = (race(part, decay=50, size=s, jitter=jitter) + tone for s in (0.08, 0.15))
    assert diagnosed(faint).verdict in (part, "inconclusive")
    assert diagnosed(faint, bearing=None).verdict == "inconclusive"
    assert diagnosed(moderate).verdict == part


@pytest.mark.parametrize("part", RACES)
def test_a_moderate_fault_on_a_very_fast_shaft(part):
    assert diagnosed(race(part, rpm=12_000, seconds=1), 12_000).verdict == part


@pytest.mark.parametrize("part", RACES)
def test_neither_ringing_noise_nor_tones_that_beat_are_a_fault(part):
    t, noise = np.arange(3 * FS) / FS, np.random.default_rng(1).normal(size=3 * FS)
    ring = fftconvolve(noise, np.exp(-50 * t) * np.sin(6400 * np.pi * t))[: len(t)]
    assert diagnosed(machine() + 0.3 * ring / ring.std()).verdict == "none"
    beat = sum(np.sin(2 * np.pi * (3200 + k * RACES[part] * RPM / 60) * t) for k in (0, 1))
    assert not diagnosed(machine() + 0.2 * beat).parts


@pytest.mark.parametrize("part", RACES)
@pytest.mark.parametrize("shape", [np.sign, np.positive], ids=["step", "sine"])
def test_a_speed_that_wanders_is_followed(part, shape):
    speed = 1 + 0.035 * shape(np.sin(np.linspace(0.1, 6.2, 400)))
    found = diagnosed(race(part, speed=speed, seconds=4))
    assert found.verdict == part and "was followed" in " ".join(found.notes)


@pytest.mark.parametrize("part", RACES)
@pytest.mark.parametrize("factor", [0.66, 0.83, 1.2, 1.51])
def test_a_wrong_speed_is_noticed(part, factor):
    found = diagnosed(race(part), factor * RPM)
    assert (found.verdict, found.strength) == (part, "weak") and "contradict" in str(found)
    assert found.rpm == pytest.approx(RPM, rel=0.01)


def test_pulse_times_follow_a_run_up():
    x, t = race("inner", speed=[0.7, 1.3]), np.arange(3 * FS) / FS
    turns = RPM / 60 * (0.7 * t + 0.1 * t**2)
    times = np.interp(np.arange(0, turns[-1], 0.5), turns, t)
    found = diagnosed(x, None, pulse_times=times, pulses_per_turn=2)
    assert (found.verdict, found.strength) == ("inner", "clear")
    for bad, cause in ((times[::-1], "do not rise"), (1000 * times, "do not cover")):
        with pytest.raises(bv.InputError, match=cause):
            diagnosed(x, None, pulse_times=bad)


@pytest.mark.parametrize(
    ("name", "geometry"),
    [
        ("FAG 6208-2Z C3", (9, 12.7, 60)),
        ("6004", (9, 6.35, 31)),
        ("NU 210 ECP", (16, 11, 70.5)),
        ("7206 BEP", (13, 9.525, 46, 40)),
        ("22216 E", (19, 16, 113, 8.5)),
    ],
)
@pytest.mark.parametrize("part", RACES)
def test_a_standard_number_gives_an_estimate(name, geometry, part):
    order = bv.Bearing.from_geometry(*geometry).orders[part]
    found = diagnosed(machine(order, swell=0.8 * (part == "inner")), bearing=name)
    assert (found.verdict, found.strength) == (part, "weak") and "estimated" in str(found)
    assert diagnosed(machine(), bearing=name).status == "ok"


@pytest.mark.parametrize("part", RACES)
@pytest.mark.parametrize("rpm", [RPM, None])
def test_with_no_bearing_the_family_is_given(part, rpm):
    found = diagnosed(race(part), rpm, None)
    assert (found.verdict, found.status) == ("inconclusive", "suspect")
    assert found.families[0].hz == pytest.approx(RACES[part] * RPM / 60, rel=0.01)
    assert diagnosed(machine(), rpm, None).status == ("ok" if rpm else "unknown")


@settings(max_examples=20)
@given(
    st.sampled_from([("unbalance", {1: 30}), ("misalignment", {1: 4, 2: 11, 3: 3})]),
    st.floats(900, 3000),
)
def test_a_machine_that_shakes_has_a_sound_bearing(case, rpm):
    fault, tones = case
    found = diagnosed(machine(tones=tones, rpm=rpm, seconds=2), rpm)
    assert (found.verdict, found.machine_faults) == ("none", [fault])
    assert (found.zone, found.status, found.action) == ("D", "suspect", "urgent")


def test_hum_beside_twice_the_speed_is_not_misalignment():
    found = diagnosed(machine(tones={1: 3, 100 / (2950 / 60): 12}, rpm=2950), 2950)
    assert found.zone == "D" and found.machine_faults == []
    assert diagnosed(machine(tones={1: 3, 2: 12}, rpm=2950), 2950).machine_faults == [
        "misalignment"
    ]


def test_the_zone_follows_the_class():
    x = machine(tones={1: 5})
    lenient, strict = diagnosed(x), diagnosed(x, machine_class="2-rigid")
    assert (lenient.zone, lenient.machine_faults, lenient.status) == ("B", [], "ok")
    assert "most lenient" in str(lenient)
    assert (strict.zone, strict.machine_faults) == ("D", ["unbalance"])


def test_velocity_has_its_band_or_is_withheld():
    (slow,) = diagnosed(machine(tones={1: 20}, rpm=300, seconds=4), 300).overall
    assert slow.velocity_band == (2, 1000) and slow.velocity_rms == pytest.approx(20, rel=0.1)
    short = diagnosed(machine(tones={1: 20}, seconds=0.1))
    assert short.overall[0].velocity_rms is short.zone is None and "too short" in str(short)


@settings(max_examples=20)
@given(st.sampled_from([*RACES]), st.floats(800, 3000), st.sampled_from([1, 2, 4]))
def test_a_worn_race_is_never_cleared(part, rpm, seconds):
    tones = {1: 1.5} | {k * RACES[part]: 5 / k for k in (1, 2, 3)}
    found = diagnosed(machine(tones=tones, rpm=rpm, seconds=seconds), rpm)
    assert found.verdict in (part, "inconclusive")


def test_a_worn_race_beside_a_harmonic_does_not_move_the_speed():
    found = diagnosed(machine(tones={1: 1.5, 3.037: 4, 6.074: 2.5, 9.111: 1.5}), bearing="6309")
    assert found.verdict == "outer" and found.rpm == pytest.approx(RPM, rel=0.003)


def test_the_command_takes_some_orders_a_class_and_known_orders(tmp_path, capsys):
    file = tmp_path / "pump.csv"
    np.savetxt(file, race("outer", tones={1: 6}), "%.4f", header="Acc (g)", comments="")
    command = ["diagnose", str(file), f"--fs={FS}", f"--rpm={RPM}", "--orders=outer=3.585"]
    more = ["--machine-class=2-Rigid", "--known-orders=vanes=7", "--json", "--exit-on-alarm"]
    assert main(command + more) == 3
    said = json.loads(capsys.readouterr().out)
    assert (said["verdict"], said["zone"], said["action"]) == ("outer", "D", "urgent")
    assert said["estimated"] and said["machine_faults"] == ["unbalance"]
    assert said["families"][0]["order"] == pytest.approx(3.585, rel=0.01)


def test_a_variable_of_pulse_times_is_not_listed_as_left_out(tmp_path, capsys):
    path, times = tmp_path / "pump.mat", np.arange(0, 3, 60 / RPM)
    savemat(path, {"vibration": race("outer"), "tach": times, "spare": np.cos(np.arange(40))})
    command = ["diagnose", str(path), f"--fs={FS}", "--bearing=6205", "--pulse-times=tach"]
    assert main([*command, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["verdict"] == "outer" and [c["name"] for c in found["left_out"]] == ["spare"]
    assert main(command) == 0
    (note,) = [line for line in "".join(capsys.readouterr()).splitlines() if "Left out" in line]
    assert "spare" in note and "tach" not in note
