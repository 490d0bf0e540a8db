import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats
from scipy.io import savemat
from sklearn.utils.estimator_checks import parametrize_with_checks

import bearing_vns as bv
from bearing_vns.app.cli import main
from bearing_vns.data.paderborn import PAPER_BEARINGS
from bearing_vns.signal import morphology
from bearing_vns.signal.atvmf import pieces
from bearing_vns.signal.features import FEATURES, table_3
from bearing_vns.studies import reproduce, selection_tables
from bearing_vns.studies.selection_speed import ndimage_atvmf, numpy_features

seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.integers(1, 9))
def test_opening_and_closing_agree_with_ndimage(seed, m):
    rng = np.random.default_rng(seed)
    x, g, inner = rng.normal(size=60), rng.normal(size=m), slice(m - 1, 61 - m)
    assert np.allclose(morphology.opening(x, g), ndimage.grey_opening(x, structure=g)[inner])
    assert np.allclose(morphology.closing(x, g), ndimage.grey_closing(x, structure=g)[inner])


@given(seeds, st.integers(2, 120), st.sampled_from(["cubic", "pchip", "linear", "nearest"]))
def test_the_atvmf_kernel_equals_the_plain_version(seed, n, interpolation):
    x = np.random.default_rng(seed).normal(size=n).round(seed % 3)  # rounding makes plateaus
    centred = x - x.mean()
    edges, curve = pieces(centred, interpolation)
    spans = zip(edges[:-1], edges[1:], strict=True)
    plain = [morphology.hat_product(centred, curve[a : b + 1])[a:b] for a, b in spans]
    assert np.allclose(bv.atvmf(x, interpolation), np.concatenate(plain))


def test_atvmf_on_smooth_constant_and_bad_signals():
    ramp = np.linspace(0, 1, 700) ** 2
    assert np.allclose(bv.atvmf([ramp, -ramp])[1], ndimage_atvmf(-ramp))
    assert not bv.atvmf(np.ones(600)).any()
    with pytest.raises(bv.InputError, match="NaN"):
        bv.atvmf([1, np.nan, 2])


@given(seeds, st.integers(16, 3000), st.sampled_from([1e-9, 1, 1e9]))
def test_features_equal_the_numpy_version(seed, n, scale):
    x = scale * np.random.default_rng(seed).gamma(2, size=(40, 2, n))
    ours, plain = table_3(x, 12_000), numpy_features(x, 12_000)
    assert np.allclose(ours, plain, rtol=1e-5, atol=1e-7 * np.abs(plain).max(axis=(0, 1)))
    assert np.allclose(ours[..., FEATURES.index("kurtosis")], stats.kurtosis(x, -1, fisher=False))


# Folded to even and odd heights and widths, and a prime, which cannot be folded.
@pytest.mark.parametrize("n", [256 * 130, 256 * 131, 255 * 130, 255 * 131, 2 * 16_411, 32_771])
def test_long_records_equal_the_numpy_version(n):
    noise, tone = np.random.default_rng(n).normal(size=(3, n)), np.sin(0.01 * np.arange(n))
    x = np.array([noise[0] - 9, tone + 1e-6 * noise[1], noise[2].round() + (-1) ** np.arange(n)])
    assert np.allclose(table_3(x, 64_000), numpy_features(x, 64_000), rtol=1e-6, atol=1e-12)


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize("n", [100, 40_000])
def test_constant_and_broken_signals(n):
    found = dict(zip(FEATURES, table_3(np.full(n, -0.1), 8000), strict=True))
    assert found["mean"] == -0.1 and found["kurtosis"] == found["std"] == found["F5"] == 0
    assert not table_3(np.zeros(n), 8000).any()
    for bad in (np.nan, np.inf, -np.inf):
        with pytest.raises(bv.InputError, match="NaN or infinite"):
            table_3(np.where(np.arange(n) == 7, bad, 1.0), 8000)


@parametrize_with_checks([bv.FeatureExtractor(fs=1000)])
def test_scikit_learn_checks(estimator, check, run_check):
    run_check(estimator, check)


def test_rates_are_never_guessed_or_mixed():
    slow, fast = (bv.simulate_recording(fs=fs, duration=0.1) for fs in (12_000, 48_000))
    with pytest.raises(bv.InputError, match="rate is unknown"):
        bv.extract_features(slow.samples)
    with pytest.raises(bv.InputError, match="mixed"):
        bv.extract_features([slow, fast])
    with pytest.raises(bv.InputError, match="mixed"):
        bv.FeatureExtractor().fit([slow]).transform([fast])


def wav(path, fs=8000, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.random.default_rng(seed).uniform(-0.5, 0.5, fs // 2), fs)


def test_a_manifest_to_a_table(tmp_path, capsys):
    for name in ("a.wav", "=b.wav"):
        wav(tmp_path / name)
    (tmp_path / "torn.wav").write_bytes(b"RIFF")
    rows = [
        "Rig 2",
        "File;Fault;Bearing;Load",
        "a.wav;inner;007;1,5",
        "torn.wav;x;1;1",
        "=b.wav;outer;8;2",
    ]
    (tmp_path / "list.csv").write_text("\r\n".join(rows), encoding="utf-16")
    command = ["features", str(tmp_path / "list.csv"), "--window", "2000", "-o"]
    assert (
        main([*command, str(tmp_path / "t.csv")]) == main([*command, str(tmp_path / "t.csv")]) == 0
    )
    assert "torn.wav" in capsys.readouterr().err
    table = pd.read_csv(tmp_path / "t.csv", dtype={"bearing": str})
    assert table.iloc[0, :5].tolist() == ["a.wav", "inner", "007", "1,5", 0]
    assert table.file.tolist() == ["a.wav"] * 2 + ["'=b.wav"] * 2
    direct = bv.extract_features(bv.read_recording(tmp_path / "a.wav"), window=2000)
    assert np.allclose(table.iloc[:2, 5:], direct)
    assert main([*command, str(tmp_path / "list.csv")]) == 2  # the manifest is not overwritten


def test_mixed_rates_in_a_folder(tmp_path, capsys):
    wav(tmp_path / "in/inner/B1/1.wav")
    wav(tmp_path / "in/outer/B2/1.wav", fs=16_000)
    command = ["features", str(tmp_path / "in"), "-o", str(tmp_path / "t.csv")]
    assert main(command) == 2 and "mixed" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
    assert main([*command, "--resample", "8000"]) == 0
    table = pd.read_csv(tmp_path / "t.csv")
    assert table.bearing.tolist() == ["inner/B1", "outer/B2"] and np.allclose(
        table.ch0_F5, 2000, 0.1
    )


def test_memory_does_not_grow_with_the_files(tmp_path):
    wav(tmp_path / "a.wav")
    script = (
        "import sys, tracemalloc; from bearing_vns.app.cli import main\n"
        "run = lambda n: main(['features', f'{n}.csv', '--window', '200', '-o', 'out.csv'])\n"
        "run(10)\n"
        "for n in (10, 200):\n"
        "    tracemalloc.start(); run(n); print(tracemalloc.get_traced_memory()[1])\n"
        "    tracemalloc.stop()"
    )
    for n in (10, 200):
        (tmp_path / f"{n}.csv").write_text("file\n" + "a.wav\n" * n)
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True
    )
    few, many = map(int, done.stdout.split())
    assert many < few + 300_000 < (tmp_path / "out.csv").stat().st_size


def paderborn_file(folder, code, number, n=600):
    """In the documented layout: one struct, with a 1x7 struct array Y."""
    name, rng = f"N15_M07_F10_{code}_{number}", np.random.default_rng([number, *code.encode()])
    names = "force phase_current_1 phase_current_2 speed temp_2_bearing_module torque vibration_1"
    y = np.zeros((1, 7), dtype=[(field, object) for field in ("Name", "Data", "Raster", "XIndex")])
    for i, channel in enumerate(names.split()):
        fast = "current" in channel or "vibration" in channel
        y[0, i] = (
            channel,
            rng.normal(i, size=(1, n if fast else n // 16)),
            "HostService",
            1 + fast,
        )
    (folder / code).mkdir(parents=True, exist_ok=True)
    struct = {"Info": {"Revision": 1}, "X": {"Data": np.arange(n)}, "Y": y, "Description": "test"}
    savemat(folder / code / f"{name}.mat", {name: struct})
    return folder / code / f"{name}.mat"


def test_the_paderborn_loader(tmp_path, capsys):
    recording = bv.read_paderborn(paderborn_file(tmp_path, "KA04", 1))
    assert (recording.fs, recording.rpm, recording.bearing.name) == (
        64_000,
        1500,
        "paderborn-28.55",
    )
    assert np.allclose(recording.samples.mean(axis=1), [6, 1, 2], atol=0.2)
    corrupt = paderborn_file(tmp_path, "KA04", 2)
    corrupt.write_bytes(corrupt.read_bytes()[:3000])
    with pytest.raises(bv.InputError, match="KA04_2.mat: it is corrupt"):
        bv.read_paderborn(corrupt)
    assert (
        main(["features", str(tmp_path), "--signals", "current", "-o", str(tmp_path / "t.csv")])
        == 0
    )
    table = pd.read_csv(tmp_path / "t.csv")
    assert table.shape == (1, 4 + 48) and table.iloc[0, 1:3].tolist() == ["outer", "KA04"]


def test_the_papers_own_study_runs_on_a_download(tmp_path, monkeypatch, capsys):
    for code in PAPER_BEARINGS:
        paths = [paderborn_file(tmp_path / "paderborn", code, number) for number in (1, 2, 3)]
    paths[0].write_bytes(b"corrupt")
    monkeypatch.setattr(selection_tables, "PAPER_BUDGET", 3)
    monkeypatch.setitem(
        reproduce.STUDIES, "paderborn_study", (selection_tables.grid, ["paderborn-nb-bearing"])
    )
    options = ["--data", str(tmp_path), "--out", str(tmp_path / "out"), "--only", "paderborn_study"]
    assert main(["reproduce", *options]) == 0 and paths[0].name in capsys.readouterr().err
    assert pd.read_csv(tmp_path / "out/paderborn_features.csv.gz").shape == (59, 48 + 2)
    study = pd.read_csv(tmp_path / "out/paderborn_study.csv.gz")
    assert len(study) == 4 * 5 * 5 and "combined" in set(study["class"])
