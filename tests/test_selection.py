import json
import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import bearing_vns as bv
from bearing_vns.app.cli import main
from bearing_vns.selection import selector as selector_module
from bearing_vns.selection.forest import MAX_ROWS, binned, forest_predictions
from bearing_vns.selection.scoring import Scorer
from bearing_vns.selection.splits import Labels, accuracy_with_interval, interval, repeats
from bearing_vns.selection.subset_vns import OPTIMISERS

BEARING = np.repeat(np.arange(12), 10)
FAULT = np.array(["healthy", "inner", "<outer>"])[BEARING % 3]


def table(signal=6.0, seed=0):
    """One feature tells the fault; four only tell the bearing."""
    rng = np.random.default_rng(seed)
    voices = rng.normal(size=(12, 4))[BEARING] + rng.normal(0, 0.05, (120, 4))
    frame = pd.DataFrame(voices, columns=list("abcd"))
    return frame.assign(line=signal * (BEARING % 3) + rng.normal(size=120), dead=1.0)


def select(X=None, y=FAULT, groups=BEARING, **settings):
    settings = {"max_evaluations": 30, "n_outer": 0, "random_state": 0, **settings}
    return bv.WrapperSelector(**settings).fit(table() if X is None else X, y, groups=groups)


@parametrize_with_checks(
    [bv.WrapperSelector("dt", split="random", max_evaluations=4, n_repeats=2, n_outer=0, n_jobs=1)]
)
def test_scikit_learn_checks(estimator, check, run_check):
    run_check(estimator, check)


@given(
    st.integers(0, 2**32 - 1), st.lists(st.integers(2, 7), min_size=2, max_size=4), st.booleans()
)
def test_no_bearing_is_on_both_sides(seed, counts, before_and_after):
    rng, y = np.random.default_rng(seed), np.repeat(np.arange(len(counts)), counts)
    groups = np.arange(len(y))
    if before_and_after:  # every bearing was also recorded while sound
        y, groups = np.r_[y, np.full(len(y), 9)], np.tile(groups, 2)
    rows = np.repeat(rng.permutation(len(y)), rng.integers(1, 5, len(y)))
    y, groups = y[rows], groups[rows]
    splits = repeats(Labels.of(y, groups), 10, rng)
    assert len(splits) == 10 and set(np.concatenate([b for _, b in splits])) == set(range(len(y)))
    for train, test in splits:
        assert not set(groups[train]) & set(groups[test])
        assert set(y[train]) == set(y[test]) == set(y)


@given(st.integers(0, 2**32 - 1), st.lists(st.integers(1, 9), min_size=2, max_size=4))
def test_an_accuracy_interval_has_width_and_stays_in_range(seed, counts):
    rng, labels = np.random.default_rng(seed), Labels.of(np.repeat(range(len(counts)), counts))
    right = 1.0 * (rng.random(sum(counts)) < rng.choice([0, 0.1, 0.9, 1]))
    mean, low, high = accuracy_with_interval(labels, right)
    assert 0 <= low <= mean <= high <= 1 and high - low > 0.05
    _, least, most = np.clip(interval(labels, right), 0, 1)
    assert low <= least and most <= high


@pytest.mark.parametrize("counts", [(5, 5), (3, 8), (2, 100)])
def test_the_bound_when_every_bearing_is_right(counts):
    p, q = np.meshgrid(*[np.linspace(0, 1, 1001)] * 2)
    least = ((p + q) / 2)[p ** counts[0] * q ** counts[1] >= 0.025].min()
    bearings = np.repeat(np.arange(sum(counts)), 7)
    labels = Labels.of(bearings >= counts[0], bearings)
    found = accuracy_with_interval(labels, np.ones(len(bearings)))
    assert found == pytest.approx((1, least, 1), abs=1e-3)


def test_a_bearing_in_two_classes_is_one_piece_of_evidence():
    labels = Labels.of([0, 1] * 5, np.repeat(range(5), 2))
    assert accuracy_with_interval(labels, np.ones(10))[1] == pytest.approx(0.025 ** (1 / 5))


def test_counts_do_not_overflow_up_to_the_limit_of_rows():
    x = np.arange(MAX_ROWS + 1.0)[:, None]
    y = 3 * (x[1:, 0] > MAX_ROWS // 128)
    train, test = binned(x[1:], x[1:])
    assert np.array_equal(forest_predictions(train, y, test, np.array([0]), n_trees=1), y)
    with pytest.raises(bv.InputError, match="limit is 46,000"):
        binned(x, x)


def test_bins_come_from_the_training_rows_alone():
    train, test = np.random.default_rng(0).normal(size=(2, 300, 3))
    a, b = binned(train, test), binned(train, np.r_[test, 1e6 * test])
    assert np.array_equal(a[0], b[0]) and np.array_equal(a[1], b[1][:, :300])


@pytest.mark.parametrize("n_classes", [3, 4, 5, 11])
def test_one_tree_is_scikit_learns_tree(n_classes):
    x = np.random.default_rng(0).permutation(120)[:, None] * 1.0
    y = np.random.default_rng(1).integers(n_classes, size=120)
    train, test = binned(x, x + 0.3)
    expected = DecisionTreeClassifier().fit(x, y).predict(x + 0.3)
    assert np.array_equal(forest_predictions(train, y, test, np.array([0]), n_trees=1), expected)


@pytest.mark.parametrize("optimizer", OPTIMISERS)
def test_every_optimiser_keeps_its_budget_at_any_n_jobs(optimizer):
    X, y = make_classification(90, 9, n_informative=3, random_state=0)
    one, two = (select(X, y, None, split="random", optimizer=optimizer, n_jobs=n) for n in (1, 2))
    assert np.array_equal(one.support_, two.support_) and np.array_equal(one.history_, two.history_)
    assert len(one.history_) <= 30 and (np.diff(one.history_) <= 0).all()
    assert one.cost_ == pytest.approx(
        bv.Criterion()(one.search_accuracy_, one.support_.mean(), np.ones(2))
    )


@pytest.mark.parametrize("estimator", ["rf", "knn", "SVM", "dt", "nb", LogisticRegression()])
def test_every_classifier_finds_the_fault_and_not_the_voices(estimator):
    fitted = select(estimator=estimator)
    assert list(fitted.get_feature_names_out()) == ["line"]
    assert (pickle.loads(pickle.dumps(fitted)).predict(table(seed=1)) == FAULT).mean() > 0.95


def test_voices_alone_pass_a_random_split_and_fail_by_bearing():
    leaky = select(table(signal=0), split="random", n_outer=3)
    assert leaky.accuracy_ > 0.9 and "RANDOM" in str(leaky.summary())
    honest = [select(table(signal=0, seed=seed), n_outer=4) for seed in range(8)]
    assert abs(np.mean([fitted.accuracy_ for fitted in honest]) - 1 / 3) < 0.12
    assert sum("Kept all" in str(fitted.summary()) for fitted in honest) >= 6


def test_the_outer_folds_never_reach_a_search(monkeypatch):
    seen = []

    def spy(X, *rest):
        seen.append(set(X[:, 0]))
        return Scorer(X, *rest)

    monkeypatch.setattr(selector_module, "Scorer", spy)
    fitted = select(table().assign(a=BEARING), n_outer=4)
    for fold, bearings in enumerate(seen[1:]):
        assert bearings == set(BEARING[fitted.assessment_.fold != fold]) and len(bearings) == 9


def test_a_large_table_is_sampled_from_all_of_its_rows():
    labels = Labels.of(np.repeat([0, 1], 20_000))
    rows = selector_module._search_rows(labels, np.random.default_rng(0))
    assert len(rows) == 2000 and np.bincount(rows // 4000).min() > 150


def test_groups_and_names_pass_through_a_pipeline():
    with sklearn.config_context(enable_metadata_routing=True):
        selector = bv.WrapperSelector(max_evaluations=20, n_outer=0, random_state=0)
        pipeline = make_pipeline(selector, LogisticRegression()).set_output(transform="pandas")
        assert list(pipeline.fit(table(), FAULT, groups=BEARING)[-1].feature_names_in_) == ["line"]


def test_an_interrupt_keeps_the_best_so_far():
    def interrupted(problem, rng):
        problem.costs(np.eye(problem.n_features, dtype=bool))
        raise KeyboardInterrupt

    fitted = select(optimizer=interrupted, n_outer=3)
    assert fitted.interrupted_ and fitted.accuracy_ is None
    assert fitted.summary().features == ["line"] and len(fitted.predict(table())) == 120


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"groups": None}, "Pass groups="),
        ({"groups": np.where(BEARING > 0, BEARING, np.nan)}, "not every row has a bearing"),
        ({"groups": np.where(BEARING % 3, BEARING, 0), "n_outer": 5}, "'healthy' has 1 bearing,"),
        ({"y": ["inner"] * 120}, "one class"),
        ({"X": table().assign(b=np.where(BEARING == 1, np.nan, 1))}, "column 'b' .* row 10"),
        ({"X": table().assign(c="text")}, "column 'c' holds text"),
        ({"X": table() * 0}, "constant"),
        ({"optimizer": "pso"}, "Choose from"),
        ({"criterion": bv.Criterion(alpha=[1, 2])}, "3 values"),
    ],
)
def test_bad_input_is_refused_with_its_cause(changes, cause):
    with pytest.raises(bv.InputError, match=cause):
        select(**changes)


@pytest.mark.parametrize("dialect", [{}, {"sep": ";", "decimal": ",", "encoding": "utf-16"}])
def test_select_from_the_command_line(tmp_path, capsys, dialect):
    frame = table().assign(Fault=FAULT, bearing=BEARING, file="x.wav", empty=np.nan)
    frame.to_csv(tmp_path / "t.csv", **dialect)
    command = ["select", str(tmp_path / "t.csv"), "--label", "fault", "--budget", "20", "--json"]
    assert main(command) == 2 and "--random-split" in capsys.readouterr().err
    assert main([*command, "--group", "bearing", "--report", str(tmp_path / "r.html")]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["features"], result["n_features"], result["split"]) == (["line"], 6, "bearing")
    assert result["accuracy"] > 0.95 and np.sum(result["confusion"]) == 120
    assert "&lt;outer&gt;" in (tmp_path / "r.html").read_text("utf-8")
    frame.astype({"a": object}).replace(frame.a[5], "oops").to_csv(tmp_path / "t.csv", **dialect)
    assert main([*command, "--random-split"]) == 2 and "'oops'" in capsys.readouterr().err
