from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.utils.estimator_checks import parametrize_with_checks

import bearing_vns as bv
from bearing_vns.clustering.objective import Cloud, Partition
from bearing_vns.clustering.starts import mended
from bearing_vns.clustering.stretches import Series, cmo_division, divide, divide_exactly
from bearing_vns.data.pronostia import RUNS
from bearing_vns.data.shipped import shipped_table
from bearing_vns.studies.peers import CLUSTERERS

seeds = st.integers(0, 2**32 - 1)


def slow_objective(points, labels):
    classes = [points[labels == label] for label in set(labels)]
    centres = [members.mean(axis=0) for members in classes]
    within = sum(cdist(m, [c]).sum() for m, c in zip(classes, centres, strict=True))
    return cdist(centres, centres).sum() / ((len(classes) - 1) * within)


def enumerated_optimum(points, k, least):
    """Every labelling at once, with no code of the package."""
    labels = np.array([(0, *rest) for rest in product(range(k), repeat=len(points) - 1)])
    member = labels[:, None, :] == np.arange(k)[:, None]
    member = member[member.sum(axis=2).min(axis=1) >= least]
    centres = member @ points / member.sum(axis=2, keepdims=True)
    within = (np.linalg.norm(points - centres[:, :, None], axis=-1) * member).sum(axis=(1, 2))
    between = np.linalg.norm(centres[:, :, None] - centres[:, None], axis=-1).sum(axis=(1, 2))
    return (between / ((k - 1) * within)).max()


@parametrize_with_checks(
    [bv.VNSClustering(), bv.VNSClustering.printed(n_shakes=5, init="random"), bv.CMOClustering()]
)
def test_scikit_learn_checks(estimator, check, run_check):
    run_check(estimator, check)


@pytest.mark.parametrize(("k", "least"), [(2, 1), (2, 5), (3, 1), (3, 2), (3, 4)])
@pytest.mark.parametrize("seed", range(6))
def test_a_dozen_points_reach_the_optimum(k, least, seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(12, 2)) if seed % 2 else rng.lognormal(size=(12, 3))
    model = bv.VNSClustering(k, min_cluster_size=least, random_state=0).fit(points)
    assert model.objective_ == pytest.approx(enumerated_optimum(points, k, least))


@given(
    seeds, st.integers(2, 6), st.integers(1, 40), st.sampled_from([0, 1, 30, 900]), st.booleans()
)
def test_the_result_obeys_its_rules(seed, k, least, spare, printed):
    rng = np.random.default_rng(seed)
    points = rng.standard_t(2, size=(k * least + 1 + spare, rng.integers(1, 5)))
    make = bv.VNSClustering.printed if printed else bv.VNSClustering
    init = rng.choice(["cmo", "random"])
    model = make(n_clusters=k, min_cluster_size=least, init=init, n_shakes=3, random_state=seed)
    sizes = np.bincount(model.fit_predict(points))
    assert len(sizes) == k and sizes.min() >= least
    assert model.objective_ == pytest.approx(slow_objective(points, model.labels_))
    assert np.allclose(model.cluster_centers_[1], points[model.labels_ == 1].mean(axis=0))


@pytest.mark.parametrize("model", [bv.VNSClustering(3, random_state=0), bv.CMOClustering()])
@pytest.mark.parametrize("scale", [2.0**-130, 2.0**130])
def test_the_unit_does_not_matter(model, scale):
    points = bv.paper_points(bv.example_run("Bearing1_2", "aggregates"))
    assert (model.fit_predict(points) == model.fit_predict(scale * points)).all()


@pytest.mark.parametrize("n", [30, 2000])
@pytest.mark.parametrize("distinct", [1, 2])
def test_repeated_points(n, distinct):
    points = (np.arange(n) % distinct)[:, None] * [1.0, 2.0]
    sizes = np.bincount(bv.VNSClustering(3, random_state=0).fit_predict(points))
    assert len(sizes) == 3 and sizes.min() >= 5
    assert bv.CMOClustering().fit(points).n_clusters_ == distinct


def test_impossible_settings_are_named():
    points = np.arange(12.0)[:, None]
    with pytest.raises(ValueError, match="cannot fill 3 classes of 5"):
        bv.VNSClustering(3, min_cluster_size=5).fit(points)
    with pytest.raises(ValueError, match="neighbourhoods"):
        bv.VNSClustering(neighbourhoods=["wiggle"]).fit(points)


@pytest.mark.parametrize("name", RUNS)
def test_no_peer_has_a_higher_objective_at_equal_k(name):
    """Our engine and k-means run now; the other peers' values are those of the shipped study."""
    trials = shipped_table("clusterings").filter(run=name)
    trials = trials.filter(trials["method"].is_in(list(CLUSTERERS)))
    for how, k in product(("variance", "mean"), range(2, 7)):
        points = bv.paper_points(bv.example_run(name, "aggregates"), how)
        labels = KMeans(k, n_init=10, random_state=0).fit_predict(points).astype(np.intp)
        k_means = mended(Partition(Cloud.of(points, 5), labels, k)).value
        best = max(k_means, trials.filter(input=how, k=k)["at_equal_k"].max())
        ours = bv.VNSClustering(k, min_cluster_size=5, random_state=0).fit(points)
        assert ours.objective_ >= best * (1 - 1e-8), (how, k)


@given(seeds, st.integers(3, 200), st.integers(1, 6))
def test_stretches_are_valid_and_between_cmo_and_exact(seed, n, least):
    points = np.random.default_rng(seed).normal(size=(max(n, least), 2)).cumsum(axis=0)
    series = Series(points, penalty=12.0, min_size=least)
    found = divide(series)
    assert found.edges[0] == 0 and found.edges[-1] == len(points)
    assert np.diff(found.edges).min() >= least
    cost = sum(
        len(part) * part.var(axis=0).sum() + 12 for part in np.split(points, found.edges[1:-1])
    )
    assert -found.value == pytest.approx(cost)
    assert cmo_division(series).value - 1e-6 <= found.value <= divide_exactly(series).value + 1e-6


def test_exact_division_agrees_with_ruptures(peers):
    import ruptures

    points = np.random.default_rng(0).normal(size=(400, 3)).cumsum(axis=0)
    theirs = ruptures.KernelCPD("linear", min_size=1).fit(points).predict(pen=50)
    assert divide_exactly(Series(points, 50.0, 1)).edges[1:].tolist() == theirs
