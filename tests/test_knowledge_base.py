"""Paper 1's knowledge base: its parts against slow references, and the whole as it is used."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from polars.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, cross_val_score

from bearing_vns.base.archive import load_archive, save_archive
from bearing_vns.base.errors import InputError
from bearing_vns.data.recording import Recording
from bearing_vns.data.run import Run
from bearing_vns.data.shipped import example_run, shipped_table
from bearing_vns.data.simulated_runs import simulate_run
from bearing_vns.data.simulator import simulate_recording
from bearing_vns.faults import matching
from bearing_vns.faults.families import FAMILIES, describe, fading, outline
from bearing_vns.faults.knowledge_base import KIND, VERSION, KnowledgeBase
from bearing_vns.faults.levels import WIDTH, Scale, recording_levels, run_levels
from bearing_vns.faults.picture import DECADES, HEIGHT, draw, in_time_order
from bearing_vns.io.cwru import read_cwru
from bearing_vns.studies import knowledge_trials as trials

FAULTS = ["ball", "inner", "none", "outer"]
seeds = st.integers(0, 10**6)


def made(fault, seed, **changes):
    return simulate_recording(fault, **{"fs": 12_000, "severity": 2, **changes}, random_state=seed)


@pytest.fixture(scope="module")
def lessons():
    return [made(fault, seed) for seed, fault in enumerate(2 * FAULTS)], 2 * FAULTS


@pytest.fixture
def base(lessons):
    return KnowledgeBase().fit(*lessons)


@given(seeds)
def test_draw_agrees_with_a_loop_over_pixels(seed):
    rng = np.random.default_rng(seed)
    levels, colours = rng.lognormal(0, rng.uniform(0.1, 4), 20), rng.integers(1, 5, 20)
    heights = (np.log10(levels) - DECADES[0]) / (DECADES[1] - DECADES[0]) * (HEIGHT - 1)
    rows = np.clip(heights, 0, HEIGHT - 1).round()
    for (y, x), found in np.ndenumerate(draw(levels, colours)):
        near = {i: (x - i) ** 2 + (y - rows[i]) ** 2 for i in range(max(0, x - 1), min(20, x + 2))}
        least = min(near.values())
        assert found in ([colours[i] for i in near if near[i] == least] if least <= 2 else [0])


@given(seeds)
def test_fading_and_outline_agree_with_loops(seed):
    pixels = np.random.default_rng(seed).integers(-6, 3, (6, 50)).clip(0)
    y, x = np.nonzero(pixels)
    points = list(zip(x, y, strict=True))
    for lag, found in enumerate(fading(pixels, x, y), start=1):
        assert found == pytest.approx(
            np.mean([pixels[j, i + lag] == 0 for i, j in points if i + lag < 50])
        )
    w, h = np.ptp(x) + 1, np.ptp(y) + 1
    for place, found in enumerate(outline(x, y).reshape(2, 8).T):
        z = [(j - y.min()) / h for i, j in points if place * w <= 8 * (i - x.min()) < place * w + w]
        assert found == pytest.approx([max(z, default=0.5), min(z, default=0.5)])


@given(seeds)
def test_differences_agree_with_a_loop_over_features(seed):
    rng = np.random.default_rng(seed)
    faults, item = [rng.random((rng.integers(1, 5), 4)) for _ in range(3)], rng.random((2, 4))
    total, weights = np.zeros(3), 0
    for j in range(4):
        means = np.array([rows[:, j].mean() for rows in faults])
        squares = sum((v - means[c]) ** 2 for c in range(3) for v in faults[c][:, j])
        b = means.var()
        w = (squares + 2 * (b / 10 + matching.GRAIN**2)) / (sum(map(len, faults)) - 3 + 2)
        total += b / (b + w) * abs(item[:, j].mean() - means) / np.sqrt(w + b / 10)
        weights += b / (b + w)
    assert matching.Patterns(faults).differences(item) == pytest.approx(total / weights)


@given(seeds)
def test_colours_do_not_depend_on_how_classes_are_numbered(seed):
    rng = np.random.default_rng(seed)
    labels = np.repeat(rng.permutation(5), rng.integers(1, 9, 5))
    colours = in_time_order(labels)
    assert (np.diff(colours) >= 0).all() and set(colours) == {1, 2, 3, 4, 5}


@given(seeds, st.sampled_from([1e-9, 0.1, 1, 10, 100]))
def test_any_levels_give_finite_features(seed, width):
    levels = np.random.default_rng(seed).lognormal(0, width, (1, WIDTH))
    assert all(np.isfinite(rows).all() for rows in describe(levels / levels.mean()).values())


def test_a_regular_family_gets_the_larger_coefficient():
    rng = np.random.default_rng(0)

    def example(label, noise):
        rows = {f: label + rng.normal(0, noise.get(f, 0.01), (30, 5)) for f in FAMILIES}
        return matching.Example(rows, label)

    known = matching.Knowledge([example(0, {"colour patterns": 1}), example(1, {})])
    assert known.coefficients.sum(axis=1) == pytest.approx(1)
    (noisy, steady), other = known.coefficients[0, :2], known.coefficients[1, 0]
    assert noisy < steady / 2 and noisy < other / 2


def test_new_simulated_runs_of_four_kinds_are_named():
    kinds = 13 * list(trials.LIVES)
    runs = [
        simulate_run(100 + 15 * i, waveforms=False, random_state=i, **trials.LIVES[kind])
        for i, kind in enumerate(kinds)
    ]
    assert KnowledgeBase().fit(runs[:12], kinds[:12]).score(runs[12:], kinds[12:]) >= 0.9


def test_the_decision_and_the_scikit_learn_methods_agree(base):
    items = [made(fault, 50 + i) for i, fault in enumerate(FAULTS)]
    assert base.predict(items).tolist() == base.classes_.tolist() == FAULTS
    for item, row, fault in zip(items, base.predict_proba(items), FAULTS, strict=True):
        found = json.loads(json.dumps(base.decide(item).to_dict()))
        assert found["label"] == fault and found["familiar"] and row.sum() == pytest.approx(1)
        assert list(found["probabilities"].values()) == sorted(row, reverse=True)
    assert base.predict_proba([]).shape == (0, 4) and len(base.predict([])) == 0
    assert not len(clone(base).classes_)
    assert "KnowledgeBase" in base._repr_html_() and "KnowledgeBase" in clone(base)._repr_html_()


def test_it_can_be_cross_validated(lessons):
    groups = 4 * [0] + 4 * [1]
    assert cross_val_score(KnowledgeBase(), *lessons, groups=groups, cv=GroupKFold(2)).min() == 1


def test_the_order_of_lessons_does_not_matter(base, lessons):
    other = KnowledgeBase()
    for item, label in list(zip(*lessons, strict=True))[::-1]:
        other.learn(item, label)
    item = [made("inner", 50)]
    assert other.predict_proba(item) == pytest.approx(base.predict_proba(item))


def test_gain_offset_and_a_current_channel_do_not_matter():
    both, scale = made("outer", 0, supply=50), Scale(12_000, 12)
    plain = Recording(1000 * both.samples[0] + 5000, both.fs)
    assert recording_levels(both, scale) == pytest.approx(recording_levels(plain, scale))
    runs = [simulate_run(30, random_state=0, **extra) for extra in ({}, {"supply": 50})]
    shifted = Run.from_recordings(
        [Recording(runs[1].snapshot(i).samples[0] + 9, 25_600) for i in range(30)]
    )
    assert run_levels(runs[1]) == pytest.approx(run_levels(shifted))


def test_a_faster_recording_is_drawn_in_the_band_that_was_learned():
    def sampled(fs):
        t = np.arange(fs) / fs
        burst = (1.1 + np.sin(2 * np.pi * 31.25 * t)) * np.sin(2 * np.pi * 2500 * t + 1)
        return Recording((burst + (fs > 12_000) * np.sin(2 * np.pi * 9000 * t))[: fs * 3 // 10], fs)

    slow, fast = (recording_levels(sampled(fs), Scale(12_000, 12)) for fs in (12_000, 48_000))
    assert fast == pytest.approx(slow)
    assert KnowledgeBase().fit([sampled(48_000), sampled(12_000)], "ab").scale_.fs == 12_000


def test_snapshots_of_a_tenth_of_a_second_can_be_learned():
    items = [made(f, i, fs=25_600, duration=0.1) for i, f in enumerate(4 * ["none", "outer"])]
    base = KnowledgeBase().fit(items[:4], [0, 1, 0, 1])
    assert base.predict(items[4:]).tolist() == [0, 1, 0, 1]


def test_tables_of_indicators_and_gaps_are_read():
    run = example_run("Bearing1_1", "aggregates")
    holed = run.table["variance"].copy()
    holed[::7] = np.nan
    base = KnowledgeBase().fit([run, example_run("Bearing3_1", "aggregates")], ["slow", "sudden"])
    items = [replace(run, table={"variance": holed}), example_run("Bearing1_1")]
    assert base.predict(items).tolist() == ["slow", "slow"]


def test_it_learns_its_own_guess_only_on_request(base):
    item = made("inner", 50)
    before = base.decide(item).to_dict()
    assert base.decide(item).to_dict() == base.decide(item, self_feedback=True).to_dict() == before
    assert base.decide(item).differences["inner"] < before["differences"]["inner"]


def test_feedback_credits_the_families_that_were_right(base, lessons):
    item, plain = made("ball", 50), KnowledgeBase().fit(*lessons)
    plain.learn(item, "ball")
    base.feedback(item, "ball")
    assert all(base.examples_[-1].hits[f] for f in ("colour changes", "edges"))
    hits = dict.fromkeys(FAMILIES, False) | {"edges": True}
    credited = matching.Knowledge([*base.examples_[:-1], replace(base.examples_[-1], hits=hits)])
    gain = credited.coefficients / plain.knowledge_.coefficients
    assert gain[0, 3] == pytest.approx(2 * gain[0, 0]) and gain[1:] == pytest.approx(1)
    assert not any(base.feedback(made("outer", 51), "none").examples_[-1].hits.values())
    assert "cage" in base.feedback(made("cage", 52), "cage").classes_


def test_groups_lower_the_confidence_when_bearings_do_not_stand_for_each_other(lessons):
    items, labels = lessons[0], 2 * ["a", "a", "b", "b"]
    alone, grouped = (KnowledgeBase().fit(items, labels, g) for g in (None, lessons[1]))
    assert grouped.sharpness_ < alone.sharpness_ / 2


def test_one_fault_alone_does_not_claim_everything():
    base = KnowledgeBase().learn(made("none", 0), "healthy")
    assert base.decide(made("none", 1)).familiar
    assert base.decide(made("outer", 1)).headline.startswith("Unlike anything")


def test_labels_stay_text(lessons):
    label = r"<b>$\nonsense$"
    decision = KnowledgeBase().fit(lessons[0][:2], [label, "x"]).decide(lessons[0][0])
    assert "&lt;b&gt;$" in decision._repr_html_() and label in repr(decision)
    assert isinstance(decision.plot(Figure()), Figure)


NOISE = np.random.default_rng(0).normal(size=12_000)


@pytest.mark.parametrize(
    ("item", "label", "message"),
    [
        (Recording(np.full(12_000, 0.1), 12_000), "a", "constant"),
        (Recording(np.full(48_000, 0.1), 48_000), "a", "constant"),
        (Recording(NOISE[:3000], 12_000), "a", "too short"),
        (Recording(NOISE, 6000), "a", "learn again with fs=6000"),
        (simulate_run(30), "a", "for recordings"),
        (NOISE, "a", "Recording or a Run"),
        (Recording(NOISE, 12_000), None, "no label"),
        (Recording(NOISE, 12_000), np.nan, "no label"),
        (Recording(NOISE, 12_000), 3, "text and some are numbers"),
    ],
)
def test_a_bad_lesson_is_refused_and_changes_nothing(base, item, label, message):
    for teach in (base.learn, base.feedback):
        with pytest.raises(InputError, match=message):
            teach(item, label)
    assert len(base.examples_) == 8


def test_other_bad_input_is_named(base, lessons, tmp_path):
    good, empty = lessons[0][0], KnowledgeBase()
    for call, message in [
        (lambda: empty.decide(good), "empty"),
        (lambda: empty.predict([good]), "empty"),
        (lambda: empty.save(tmp_path / "a"), "empty"),
        (lambda: empty.learn(simulate_run(10), "a"), "too short"),
        (lambda: empty.learn(Run("r", 50, table={"rms": np.ones(50)}), "a"), "r: .* constant"),
        (lambda: empty.learn(Run("r", 50, table={"kurtosis": NOISE[:50]}), "a"), "no vibration"),
        (lambda: KnowledgeBase(interval=1e-5).learn(good, "a"), "too few samples"),
        (lambda: KnowledgeBase(fs=-1).learn(good, "a"), "positive"),
        (lambda: base.fit([good], ["a", "b"]), "1 items, 2 labels"),
        (lambda: base.fit([], []), "0 items"),
        (lambda: base.fit([good, Recording(NOISE[:99], 12_000)], "ab"), "item 1: it is too short"),
        (lambda: base.predict(good), "in a list"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    assert not empty.examples_ and base.classes_.tolist() == FAULTS


@pytest.mark.parametrize("kind", ["recordings", "runs"])
def test_a_reopened_base_answers_and_learns_alike(kind, lessons, tmp_path):
    runs = [simulate_run(waveforms=False, random_state=i) for i in range(8)]
    items = lessons[0] if kind == "recordings" else runs
    base = KnowledgeBase(random_state=np.int64(3)).fit(items[:6], np.arange(6) % 2, range(6))
    reopened = KnowledgeBase.load(base.feedback(items[6], 0, "x").save(tmp_path / "base"))
    for _ in range(2):
        assert reopened.decide(items[7]).to_dict() == base.decide(items[7]).to_dict()
        base.feedback(items[7], 1), reopened.feedback(items[7], 1)


def test_damaged_and_newer_files_are_refused(base, tmp_path):
    path = base.save(tmp_path / "base")
    facts, arrays = load_archive(path, KIND, VERSION)
    for version, more_facts, more_arrays, message in [
        (VERSION + 1, {}, {}, "Upgrade"),
        (VERSION, {"examples": []}, {}, "damaged"),
        (VERSION, {"scale": {"fs": 0, "size": 12}}, {}, "damaged"),
        (VERSION, {}, {"edges": arrays["edges"][:, 1:]}, "damaged"),
        (VERSION, {}, {"edges": arrays["edges"] * np.nan}, "damaged"),
    ]:
        save_archive(path, KIND, version, facts | more_facts, arrays | more_arrays)
        with pytest.raises(InputError, match=message):
            KnowledgeBase.load(path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match="damaged"):
        KnowledgeBase.load(path)


def test_the_shipped_simulated_trial_is_what_the_code_gives():
    shipped = shipped_table("knowledge_trials").filter(trial="simulated recordings")
    rows = trials.simulated_trial("simulated recordings", 2)
    assert [row["all"] for row in rows] == shipped["all"][:8].to_list()
    assert [row["p 1"] for row in rows] == pytest.approx(shipped["p 1"][:8].to_list(), abs=0.01)


def test_the_shipped_cwru_tables_are_what_the_public_class_gives(data):
    assert_frame_equal(trials.knowledge_levels("whole", data), shipped_table("knowledge_levels"))
    entries = trials.paper_records(12_000)
    recordings = [read_cwru(data / "cwru" / f"{e.record}.mat") for e in entries]
    base = KnowledgeBase().fit(recordings, [e.label for e in entries])
    coefficients = shipped_table("knowledge_coefficients").drop("fault").to_numpy()
    assert base.knowledge_.coefficients == pytest.approx(coefficients, abs=1e-3)
    for row in shipped_table("knowledge_trials").filter(trial="48 kHz")[:52:6].to_dicts():
        decision = base.decide(read_cwru(data / "cwru" / f"{row['item']}.mat"))
        assert decision.label == row["all"]
        assert decision.probabilities[row["all"]] == pytest.approx(row["p 1"], abs=0.01)
