"""`diagnose`: its properties, its guards, and its results on measured records."""

import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import hilbert, lfilter

import bearing_vns as bv
from bearing_vns.data.shipped import shipped_table
from bearing_vns.faults import examination
from bearing_vns.faults.diagnosis import finding_of
from bearing_vns.faults.examination import Examination
from bearing_vns.faults.explanation import Rules
from bearing_vns.faults.inputs import inputs_of
from bearing_vns.signal.envelope import band_envelopes, prediction_error
from bearing_vns.studies import diagnosis_trials as trials


def like(recording, samples=None, **changes):
    known = {"rpm": recording.rpm, "bearing": recording.bearing} | changes
    return bv.Recording(recording.samples if samples is None else samples, recording.fs, **known)


@settings(max_examples=25)
@given(
    st.sampled_from(["outer", "inner", "ball", "cage"]),
    st.floats(-25, 25),
    st.floats(0.951, 1.05),
    st.integers(0, 1000),
)
def test_gain_offset_and_a_wrong_speed_change_nothing(fault, decades, error, seed):
    made = bv.simulate_recording(fault, duration=2, rpm=1730, fs=12_000, random_state=seed)
    found = bv.diagnose(like(made, (made.samples + 9.8) * 10**decades, rpm=1730 * error))
    assert found.verdict == fault and abs(found.rpm / 1730 - 1) < 0.005


@settings(max_examples=60)
@given(st.integers(2, 6000), st.floats(10, 2e5), st.floats(1, 6e4), st.integers(0, 1000))
def test_noise_of_any_shape_names_nothing(n, fs, rpm, seed):
    noise = np.random.default_rng(seed).normal(size=n)
    found = bv.diagnose(bv.Recording(noise, fs, rpm=rpm, bearing="6205"))
    assert not found.parts and found.strength is None
    json.dumps(found.to_dict(), allow_nan=False)


def test_the_fast_envelopes_agree_with_the_plain_one():
    x = np.random.default_rng(0).normal(size=51_200) * (
        1 + 0.2 * np.cos(np.arange(51_200) * np.pi / 128)
    )
    plain = np.abs(hilbert(x))
    depth = np.abs(np.fft.rfft(plain / plain.mean()))[200] * 2 / len(x)
    fast = band_envelopes(x, 25_600, 30, 18)
    assert np.allclose(np.sqrt(fast.power[[len(fast.power) // 2 - 1, -1], 400]), depth, rtol=0.15)


def test_the_prediction_error_agrees_with_the_normal_equations():
    noise = np.random.default_rng(0).normal(size=(2, 500))
    z = lfilter([1], [1, -0.9j], noise[0] + 1j * noise[1])
    past = np.column_stack([np.roll(z, 1), np.roll(z, 2)])
    plain = z - past @ np.linalg.lstsq(past, z)[0]
    assert np.allclose(np.fft.ifft(prediction_error(np.fft.fft(z))), plain, atol=1e-4)


@pytest.mark.parametrize("pulses", [1, 4])
@pytest.mark.parametrize("stated", [None, 1850])
def test_a_ramp_with_a_tachometer(pulses, stated):
    made = bv.simulate_recording("inner", rpm=[1200, 2400], duration=3, random_state=0)
    tacho = 5.0 * (np.cumsum(made.rpm) / 60 / made.fs * pulses % 1 < 0.2)
    tacho += np.random.default_rng(0).normal(0, 0.2, len(tacho))
    both = like(made, [tacho, made.samples[0]], rpm=stated, channels=["Keyphasor", "DE"])
    found = bv.diagnose(both, pulses_per_turn=None if stated else pulses)
    assert (found.verdict, found.strength, found.channel) == ("inner", "clear", "DE")
    assert bv.diagnose(like(made, rpm=1800)).strength != "clear"


def test_a_run_up_from_standstill():
    made = bv.simulate_recording("outer", rpm=[1, 1, 900, 1800], duration=4, random_state=0)
    assert bv.diagnose(made).verdict == "outer"


@pytest.mark.parametrize("fault", ["outer", "inner", None])
def test_a_current_alone(fault):
    made = bv.simulate_recording(fault, rpm=1460, duration=4, supply=50, random_state=1)
    current = like(made, made["current"], unit="A")
    found = bv.diagnose(current, supply=50)
    assert (found.verdict, found.strength) == ((fault, "weak") if fault else ("insufficient", None))
    assert "simulated" in str(found) and bv.diagnose(current).verdict == "insufficient"
    with pytest.raises(bv.InputError, match="main line"):
        bv.diagnose(current, supply=60)


def test_a_dead_channel_is_named_and_the_other_judged():
    made = bv.simulate_recording("outer", random_state=0)
    found = bv.diagnose(like(made, [0 * made.samples[0], made.samples[0]]))
    assert found.verdict == "outer" and "dead" in found.notes[0]


def test_a_clipped_fault_is_never_clear():
    made = bv.simulate_recording("outer", random_state=0)
    found = bv.diagnose(like(made, made.samples.clip(-0.8, 0.8)))
    assert (found.verdict, found.strength) == ("outer", "weak") and "clipped" in found.notes[0]


def test_a_slow_logger_cannot_clear_a_bearing():
    assert (
        bv.diagnose(bv.simulate_recording(fs=1000, duration=9, random_state=0)).verdict
        == "insufficient"
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rpm": 0}, "stood still"),
        ({"samples": np.ones(9000)}, "constant"),
        ({"channels": ["tacho"]}, "no regular pulses"),
    ],
)
def test_what_is_missing_is_named(changes, cause):
    with pytest.raises(bv.InputError, match=cause):
        bv.diagnose(like(bv.simulate_recording(random_state=0), **changes))


def test_measured_records_give_the_shipped_results(data):
    verdicts = shipped_table("diagnoses").filter(trial="as given").select("verdict", "strength")
    features = shipped_table("order_features").select(trials.ORDER_FEATURES).to_numpy()
    for i, (facts, recording) in enumerate(trials.labelled_records(data)):
        found = bv.diagnose(recording)
        assert (found.verdict, found.strength or "-") == verdicts.row(i), facts
        if i % 10 == 0 and i < len(features):
            assert np.allclose(bv.order_features(recording), features[i], atol=0.01), facts
    assert i + 1 == len(verdicts) == 506


@pytest.mark.parametrize("record", [146, 147])
def test_with_no_speed_a_fault_is_not_taken_for_the_shaft(data, record):
    whole = bv.read_cwru(data / f"cwru/{record}.mat")
    found = bv.diagnose(like(whole, rpm=None, bearing=None))
    assert found.status == "suspect"
    assert found.families[0].hz == pytest.approx(3.585 * whole.mean_rpm / 60, rel=0.01)


@pytest.mark.parametrize(("record", "factor"), [(133, 1.33), (145, 1.2), (147, 1.2)])
def test_a_wrong_speed_with_a_line_of_its_own_is_not_trusted(data, record, factor):
    whole = bv.read_cwru(data / f"cwru/{record}.mat")
    found = bv.diagnose(like(whole, whole.samples[:, :48_000], rpm=factor * whole.mean_rpm))
    assert found.status in ("suspect", "unknown") and "Check the speed" in str(found)


def test_a_better_supported_speed_forbids_a_clear_verdict(data):
    (path,) = (data / "hit").glob("OR2_600.*")
    whole = bv.read_recording(path, rpm=1.5 * 600, bearing="6205")
    found = bv.diagnose(like(whole, whole.samples[:, : int(4 * whole.fs)]))
    assert found.strength != "clear" and "Check the speed" in str(found)


@pytest.mark.parametrize("record", [118, 121, 122, 202, 225, 307])
def test_a_faint_family_of_a_part_is_not_cleared(data, record):
    assert bv.diagnose(bv.read_cwru(data / f"cwru/{record}.mat")).verdict == "inconclusive"


@pytest.mark.parametrize("seed", [0, 1, 4])
def test_a_steady_shaft_is_not_tracked(monkeypatch, seed):
    monkeypatch.setattr(examination, "wandering_speed", lambda *_: pytest.fail("it was tracked"))
    assert bv.diagnose(bv.simulate_recording("cage", duration=10, random_state=seed)).parts == [
        "cage"
    ]


def test_measured_currents_name_no_part(data):
    verdicts = [bv.diagnose(r, supply=60).verdict for _, r in trials.measured_currents(data)]
    assert verdicts == shipped_table("diagnoses").filter(trial="current")["verdict"].to_list()
    assert set(verdicts) == {"insufficient"}


def test_the_shipped_studies_of_rules_and_thresholds_are_current(data):
    said = Counter(
        (facts["rig"], facts["truth"], (f := bv.diagnose(recording)).verdict, f.strength or "-")
        for facts, recording in trials.hard_cases(data)
    )
    rows = shipped_table("rules_left_out").filter(without="nothing").drop("without").rows()
    assert said.items() <= {row[:-1]: row[-1] for row in rows}.items()
    rows = shipped_table("rigs_left_out").filter(rig="MFPT").to_dicts()
    for row, (_, recording) in zip(rows, trials.labelled_records(data, ["MFPT"]), strict=True):
        rules = Rules(**{name: row[name] for name in trials.GRIDS})
        assert finding_of(Examination(inputs_of(recording)), rules).verdict == row["verdict"]


def test_measured_snapshots_and_spectra_are_as_shipped(data):
    run = bv.read_run(data / "pronostia/Learning_set/Bearing3_1")
    assert trials.counted(run.name, run).equals(
        shipped_table("verdict_counts").filter(case=run.name)
    )
    again, shipped = trials.envelope_examples(data), shipped_table("envelope_examples")
    assert np.allclose(again["depth"], shipped["depth"], atol=2e-4)
