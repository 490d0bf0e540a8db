"""Files as people save them read like clean ones, or are refused with the cause."""

import numpy as np
import pandas as pd
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

import bearing_vns as bv
from bearing_vns.base import limits

X = np.random.default_rng(0).normal(size=(300, 2)).round(4)
dialects = st.fixed_dictionaries(
    {
        "marks": st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|."]),
        "newline": st.sampled_from(["\n", "\r\n", "\r"]),
        "encoding": st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
        "title": st.sampled_from(
            [[], ["Pump 3, drive end"], ["Date: 2025-01-09", "Operator A", ""]]
        ),
        "upper": st.booleans(),
        "trailing": st.booleans(),
        "blank_rows": st.booleans(),
        "units_row": st.booleans(),
    }
)


def write(path, names, units, rows, d):
    separator, decimal = d["marks"]
    names = [name.upper() for name in names] if d["upper"] else names
    joined = [f"{n} ({u})" if u else n for n, u in zip(names, units, strict=True)]
    head = [names, units] if d["units_row"] else [joined]
    body = [
        [c if isinstance(c, str) else f"{c:.7f}".replace(".", decimal) for c in r] for r in rows
    ]
    lines = [separator.join(cells) + separator * d["trailing"] for cells in head + body]
    if d["blank_rows"]:
        lines[6:6] = ["", separator * 2]
        lines += ["", ""]
    path.write_bytes(d["newline"].join(d["title"] + lines).encode(d["encoding"]))
    return path


@given(dialect=dialects)
def test_a_recording_in_any_dialect(tmp_path_factory, dialect):
    rows = np.c_[np.arange(300) / 12_800, X]
    path = tmp_path_factory.mktemp("dialect") / "a.csv"
    rec = bv.read_recording(write(path, ["Time", "x", "y"], ["s", "g", "g"], rows, dialect))
    assert (rec.fs, rec.units) == (12_800, ("g", "g"))
    assert np.array_equal(rec.samples, X.T)


@given(dialect=dialects, spelling=st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y"]))
def test_a_table_of_indicators_in_any_dialect(tmp_path_factory, dialect, spelling):
    dates, levels = pd.date_range("2024-01-05", periods=20, freq="27D"), np.abs(X[:20, 0])
    rows = list(zip(dates.strftime(spelling), levels, [1480.0] * 20, strict=True))
    path = tmp_path_factory.mktemp("dialect") / "a.csv"
    run = bv.read_run(write(path, ["Date", "RMS", "Speed"], ["", "mm/s", "rpm"], rows, dialect))
    assert np.array_equal(run.table["RMS"], levels) and len(run.table) == 1
    assert run.start == dates[0] and run.time[-1] == 19 * 27 * 86_400 and run.rpm[0] == 1480


@pytest.mark.parametrize(
    "save",
    [
        lambda p: np.savetxt(p, X),
        lambda p: np.savetxt(p, X, "%10.4f", header="x y"),
        lambda p: np.savetxt(p, X, "%.4f", ", "),
        lambda p: np.savetxt(p, np.c_[np.arange(300), X], "%g", ","),
        lambda p: pd.DataFrame(X).to_csv(p),
        lambda p: pd.DataFrame(X).to_csv(p, index=False),
        lambda p: pd.DataFrame(X, columns=["a", "b"]).to_csv(p, quoting=1),
        lambda p: pd.DataFrame(X).to_csv(p, sep=" ", decimal=",", header=False, index=False),
    ],
)
def test_what_numpy_and_pandas_write(tmp_path, save):
    save(tmp_path / "a.txt")
    assert np.allclose(bv.read_recording(tmp_path / "a.txt", fs=1000).samples, X.T)


def test_one_column_with_decimal_commas(tmp_path):
    pd.Series(X[:, 0]).to_csv(tmp_path / "a.csv", sep=";", decimal=",", header=False, index=False)
    assert np.allclose(bv.read_recording(tmp_path / "a.csv", fs=1000).samples, X[:, 0])


@pytest.mark.parametrize(
    "line",
    ["Sample rate: 25600 Hz", "fs = 25.6 kHz", "Sampling Frequency (Hz);25600", "# fs=25,600"],
)
def test_the_rate_from_a_header(tmp_path, line):
    np.savetxt(tmp_path / "a.txt", X[:, 0], header=f"{line}\nAcceleration", comments="")
    assert bv.read_recording(tmp_path / "a.txt").fs == 25_600
    assert bv.read_recording(tmp_path / "a.txt", fs=100).fs == 100


def test_binary_formats(tmp_path):
    soundfile.write(tmp_path / "a.WAV", X / 8, 8000, "DOUBLE")
    savemat(tmp_path / "a.mat", {"test": {"acc": X / 8, "Fs": 8000, "rpm": 1500}})
    np.savez(tmp_path / "a.npz", time=np.arange(300) / 8000, signal=X.T / 8)
    for name in ("a.WAV", "a.mat", "a.npz"):
        rec = bv.read_recording(tmp_path / name)
        assert rec.fs == 8000 and np.allclose(rec.samples, X.T / 8)
    assert bv.read_recording(tmp_path / "a.mat", channel=1).rpm == 1500


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "empty"),
        ("a.csv", b"no\nnumbers\n", "not numeric"),
        ("a.csv", b"x,y\n.1,.2\n-.3,nan\n.5,-.6\n.1,.1\n", "sample 1 of channel 1"),
        ("a.csv", b"x,y\n#REF!,.2\n-.3,.1\n.5,-.6\n.1,.1\n", "sample 0 of channel 0"),
        ("a.csv", b"x,y\n.1,.2\n-.3,oops\n.5,-.6\n.1,.1\n", "'oops'"),
        ("a.csv", b"x,y\n.1,.2\n-.3,.1,.7\n.5,-.6\n.1,.1\n.2,.1\n", "more than 2 cells"),
        ("a.mat", b"junk", "cannot be read"),
        ("a.wav", b"junk", "cannot be read"),
        ("a.xlsx", b"junk", "cannot be read"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(bv.InputError, match=f"{name}: .*{cause}"):
        bv.read_recording(tmp_path / name, fs=1000)


@given(content=st.binary(max_size=200) | st.text('01.,;-e \n\t"x:/', max_size=200).map(str.encode))
def test_any_bytes_give_a_result_or_an_input_error(tmp_path_factory, content):
    path = tmp_path_factory.mktemp("fuzz") / "a.csv"
    path.write_bytes(content)
    for read in (bv.read_recording, bv.read_run):
        try:
            assert read(path, fs=1000) is not None
        except bv.InputError as error:
            assert "a.csv" in str(error)


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}], dtype=object))
    with pytest.raises(bv.InputError, match="allow_pickle=False"):
        bv.read_recording(tmp_path / "a.npy", fs=1000)


def test_a_file_over_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "a.csv", "wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(bv.InputError, match="The limit is"):
        bv.read_recording(tmp_path / "a.csv", fs=1000)


def test_a_time_column_without_a_unit_is_not_guessed(tmp_path):
    np.savetxt(tmp_path / "a.csv", np.c_[np.arange(300) / 25.6, X], header="time x y")
    with pytest.raises(bv.InputError, match="rate is unknown"):
        bv.read_recording(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"date": ["01/02/2025", "01/03/2025"], "rms": [1, 2]}, "ambiguous"),
        ({"date": ["2025-01-02", "soon"], "rms": [1, 2]}, "'soon'"),
        ({"machine": list("abab"), "rms": [1, 2, 1, 3]}, "several measurement points"),
        ({"hours": [1, 2, 3], "rpm": [5, 5, 5]}, "no column of vibration"),
    ],
)
def test_an_ambiguous_table_is_refused(table, cause):
    with pytest.raises(bv.InputError, match=cause):
        bv.read_run(table)


def test_counters_and_labels_are_not_indicators():
    levels = np.abs(X[:30, 0])
    frame = pd.DataFrame({"k": range(30), "reading": levels, "stage": np.arange(30) // 10 + 1})
    assert list(bv.read_run(frame).table) == ["reading"]
    dated = pd.Series(levels, pd.date_range("2025-01-01", periods=30, tz="UTC"))
    assert bv.read_run(dated).time[-1] == 29 * 86_400


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_units_outside_ascii_and_grouped_thousands(tmp_path, encoding):
    rows = ["rms (µm);Temp (°F)", *[f"1 50{i},5;212" for i in range(10)]]
    (tmp_path / "a.csv").write_text("\n".join(rows), encoding)
    run = bv.read_run(tmp_path / "a.csv")
    assert (run.units, run.table["rms"][0], run.temperature[0]) == ({"rms": "µm"}, 1500.5, 100)


def test_decibels_become_magnitudes():
    assert np.allclose(bv.read_run({"level (dB)": [0, 20, -20]}).table["level"], [1, 10, 0.1])
