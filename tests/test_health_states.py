"""What is damage and what is not, on simulated histories and on the shipped measured ones."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import bearing_vns as bv
from bearing_vns.base.arrays import labels_from_edges
from bearing_vns.data.pronostia import RUNS
from bearing_vns.health.grading import NAMES
from bearing_vns.studies.checks import check
from bearing_vns.studies.states_study import boundaries, staged_run

N = 600
AGE = np.arange(N)
pytestmark = pytest.mark.filterwarnings("error")


def between(start, stop, value, otherwise=1.0):
    return np.where((start <= AGE) & (stop > AGE), value, otherwise)


def noisy(curve, seed, scatter=0.04):
    return curve * np.random.default_rng(seed).lognormal(0, scatter, len(curve))


@pytest.mark.parametrize("name", RUNS)
def test_measured_runs_pass_every_check(name):
    run = bv.example_run(name)
    whole, half = bv.health_states(run), bv.health_states(run.head(len(run) // 2))
    passed = check(name, whole.edges, half.edges)
    assert all(passed.values()), passed
    assert whole.names[-1] == bv.monitor_run(run).state


HARMLESS = {
    "loud run-in": {"rms": 1 + 0.8 * np.exp(-AGE / 30)},
    "warming up": {"rms": 1 - 0.4 * np.exp(-AGE / 25), "temp": 70 - 50 * np.exp(-AGE / 120)},
    "lone spikes": {"rms": np.where(AGE % 23 == 0, 6.0, 1)},
    "a burst": {"rms": between(300, 320, 4)},
    "spikes at the very end": {"rms": between(N - 3, N, 4)},
    "a stop": {"rms": between(200, 330, 0.03)},
    "a stop that reads zero": {"rms": between(200, 330, 0)},
    "a late start": {"rms": between(0, 200, 0.01)},
    "day shifts only": {"rms": np.where(AGE % 48 > 38, 1, 0.02)},
    "a noisy stop with the speed known": {
        "rms": between(0, 200, 0.5),
        "rpm": between(0, 200, 0, 900),
    },
    "a spell of quiet": {"rms": between(200, 480, 0.6)},
    "a higher speed": {"rms": between(400, N, 2.5), "rpm": between(400, N, 1800, 1100)},
    "a higher load": {"rms": between(400, N, 1.4), "load": between(400, N, 90, 40)},
    "a broken thermometer": {"rms": np.ones(N), "temp": between(400, N, 1200, 60)},
}


@pytest.mark.parametrize("case", HARMLESS)
@pytest.mark.parametrize("seed", range(3))
def test_these_are_not_damage(case, seed):
    states = bv.health_states({**HARMLESS[case], "rms": noisy(HARMLESS[case]["rms"], seed)})
    assert states.onset is None and states.names == ["baseline"] and not states.labels.any()


DAMAGE = {
    "five snapshots long": ({"rms": between(N - 5, N, 2)}, N - 5),
    "quiet again": ({"rms": between(350, 430, 2.5)}, 350),
    "early and loud": ({"rms": between(80, N, 10)}, 80),
    "after a stop": ({"rms": between(200, 260, 0.02) * between(450, N, 2.1)}, 450),
    "in the second channel": ({"rms": np.ones(N), "rms y": between(450, N, 2.1)}, 450),
    "in the envelope": ({"rms": np.ones(N), "envelope": between(450, N, 2.5)}, 450),
    "in the kurtosis": ({"rms": np.ones(N), "kurtosis": between(450, N, 8, 3)}, 450),
    "in the temperature": ({"rms": np.ones(N), "temp": between(450, N, 85, 55)}, 450),
    "as the speed droops": ({"rms": between(450, N, 3), "rpm": between(450, N, 1450, 1500)}, 450),
    "at a low speed": (
        {"rms": between(200, N, 0.4) * between(450, N, 2.1), "rpm": between(200, N, 900, 1500)},
        450,
    ),
}


@pytest.mark.parametrize("case", DAMAGE)
@pytest.mark.parametrize("seed", range(3))
def test_these_are_damage(case, seed):
    table, onset = DAMAGE[case]
    states = bv.health_states({**table, "rms": noisy(table["rms"], seed)})
    assert len(states.names) == 2 and abs(states.onset - onset) <= 1 and states.labels[-1] == 1


@pytest.mark.parametrize("ratio", [0.5, 1.2, 1.4, 1.6])
@pytest.mark.parametrize("seed", range(3))
def test_a_small_step_is_a_change(ratio, seed):
    states = bv.health_states(noisy(between(400, N, ratio), seed))
    ((start, found),) = states.changes
    assert states.status == "ok" and abs(start - 400) <= 1 and found == pytest.approx(ratio, 0.05)
    assert states.to_dict()["changes"][0]["start"] == start and f"snapshot {start}" in str(states)


def test_an_earlier_change_is_not_the_onset():
    states = bv.health_states(noisy(between(200, N, 1.4) * between(450, N, 2), 0))
    assert (states.onset, [c.start for c in states.changes]) == (450, [200])


def test_the_onset_of_slow_growth_is_where_it_began():
    levels = noisy(np.interp(AGE, [300, N], [1, 4]), 0)
    assert 300 <= bv.health_states(levels).onset < 340 < bv.monitor_run(levels).alarm


def test_names_follow_the_level():
    for ratio, name in {2.1: "slight", 3.2: "moderate", 5: "severe", 9: "critical"}.items():
        assert bv.health_states(noisy(between(400, N, ratio), 0)).names == ["baseline", name]
    quietened = bv.health_states(noisy(between(300, 400, 5) * between(400, N, 1.2), 0))
    assert quietened.names[-1] == "severe" and "quietened without recovering" in quietened.reason


def test_one_high_last_reading_is_suspect_at_its_true_level():
    levels = np.r_[noisy(np.ones(60), 0, 0.01), 7]
    states, live = bv.health_states(levels), bv.monitor_run(levels)
    assert states.status == live.status.status == "suspect"
    assert live.status.level_ratio == pytest.approx(7, 0.02)
    for headline in (states.headline, live.headline):
        assert headline.startswith("Suspect") and re.search(r"(6\.9\d|7\.0\d|7) times", headline)


def test_growth_from_the_first_day_is_found():
    assert bv.health_states(noisy(np.geomspace(1, 8, N), 0)).names[-1] in ("severe", "critical")


def test_monthly_readings():
    rng, false, missed = np.random.default_rng(0), 0, 0
    for _ in range(100):
        n = rng.integers(12, 31)
        table = {"days": rng.integers(15, 60, n).cumsum(), "rms": rng.lognormal(0, 0.06, n)}
        false += bv.health_states(table).onset is not None
        onset = rng.integers(6, n - 2)
        table["rms"][onset:] *= 2.3
        missed += bv.health_states(table).onset != onset
    assert false <= 2 and missed <= 2


@pytest.mark.parametrize("stages", range(1, 6))
def test_known_stages_are_recovered(stages):
    runs = [staged_run(stages, seed) for seed in range(100, 115)]
    found = (labels_from_edges(boundaries(bv.health_states(run))) for run in runs)
    assert np.mean([*map(adjusted_rand_score, (run.truth.labels for run in runs), found)]) > 0.9


@pytest.mark.parametrize("fault", ["inner", "outer", "ball", "cage", "combined"])
def test_waveforms_in_any_unit(fault):
    run = bv.simulate_run(100, levels=(1, 1.5, 4), starts=[60, 85], fault=fault, random_state=1)
    snapshots = [run.snapshot(i).samples for i in range(100)]
    in_g, *others = (
        bv.health_states([bv.Recording(gain * x + offset, 25_600) for x in snapshots]).edges
        for gain, offset in ((1, 0), (9.81, 9.81), (1e-6, 0), (1e9, 1e12))
    )
    assert np.abs(in_g - [0, 60, 85, 100]).max() <= 2
    assert all(np.array_equal(in_g, edges) for edges in others)


def test_stator_current_is_not_taken_for_vibration():
    run = bv.indicators(bv.simulate_run(20, "none", supply=50, random_state=0))
    assert all(name.startswith("vibration") for name in run.table)


@pytest.mark.parametrize("name", ["Bearing1_1", "Bearing2_2", "Bearing3_2"])
def test_measured_runs_in_any_unit(name):
    run = bv.example_run(name)
    scaled = replace(
        run, table={k: x * (9806.65 if run.units[k] else 1) for k, x in run.table.items()}
    )
    assert np.array_equal(bv.health_states(run).edges, bv.health_states(scaled).edges)


@given(st.integers(0, 2**32 - 1), st.integers(10, 400), st.sampled_from([0, 0.1, 0.6]))
def test_any_table_gives_ordered_consecutive_states_or_a_clear_error(seed, n, gaps):
    rng = np.random.default_rng(seed)
    walks = np.exp(rng.standard_t(2, size=(5, n)).cumsum(axis=1).clip(-99, 99) * 0.05).round(1)
    walks[rng.random(walks.shape) < gaps] = np.nan
    names = ["rms", *rng.permutation(["envelope", "kurtosis", "rpm", "load", "temp"])]
    try:
        states = bv.health_states(dict(zip(names, walks[: rng.integers(1, 6)], strict=False)))
    except bv.InputError as error:
        assert "too few" in str(error) or "constant" in str(error)
        return
    assert len(states.labels) == n and set(np.diff(states.labels)) <= {0, 1}
    assert (
        states.names[0] == "baseline"
        and (np.diff([NAMES.index(x) for x in states.names]) > 0).all()
    )
    assert len(states.to_frame()) == len(states.names) and np.isfinite(states.ratios).all()
