"""Files past the limits are refused before they are unpacked, also under a cap on memory."""

import gzip
import struct
import subprocess
import sys
import zipfile
import zlib

import h5py
import numpy as np
import polars as pl
import pytest
import soundfile
import xlsxwriter

import bearing_vns as bv
from bearing_vns.base import limits

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[1]),) * 2)
import bearing_vns as bv
for path in sys.argv[2:]:
    try:
        print(bv.read_recording(path, fs=1000))
    except bv.InputError as error:
        print(error)
"""


def under_a_cap(cap, paths):
    if sys.platform != "linux":
        pytest.skip("needs Linux's RLIMIT_AS")
    command = [sys.executable, "-c", CAPPED, str(cap), *paths]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_small_files_that_unpack_hugely(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"0.5\n" * 2**22) * 200)
    with h5py.File(tmp_path / "new.mat", "w", userblock_size=512) as file:
        file.create_dataset("s/x", (1, 10**10), float, chunks=(1, 10**6), compression="gzip")
    packed = zlib.compress(struct.pack("<II", 14, 3 * 10**9) + bytes(1000))
    head = b"MATLAB 5.0".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(packed))
    (tmp_path / "old.mat").write_bytes(head + packed)
    for name in ("a.npz", "a.xlsx"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("x.npy", bytes(1000))
            archive.getinfo("x.npy").file_size = 3 * 10**9
    with xlsxwriter.Workbook(tmp_path / "corner.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", [0.1, -0.2, 0.3])
        sheet.write("XFD1048576", 1)
    soundfile.write(tmp_path / "a.flac", np.zeros(100), 8000)
    with open(tmp_path / "a.flac", "r+b") as file:
        file.seek(22)  # the count of samples
        file.write(struct.pack(">I", 4 * 10**9))
    zeros = pl.select(x=pl.zeros(10**6, pl.Int8)).lazy()
    pl.concat([zeros] * 140).sink_parquet(tmp_path / "a.parquet")
    paths = sorted(tmp_path.iterdir())
    assert all(path.stat().st_size < 5e6 for path in paths)
    for path, message in zip(paths, under_a_cap(2 * 1024**3, paths), strict=True):
        assert path.name in message and "The limit is" in message


def test_a_file_within_the_limits_but_over_the_cap(tmp_path):
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", float, (120 * 10**6,))
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"1\n2\n" * 2**20) * 30)
    for message in under_a_cap(1024**3, sorted(tmp_path.iterdir())):
        assert "too large for the memory" in message


def test_too_many_channels_or_samples(tmp_path, monkeypatch):
    x = np.random.default_rng(0).normal(size=(100, 65))
    np.savetxt(tmp_path / "a.csv", x)
    for source in (x, tmp_path / "a.csv"):
        with pytest.raises(bv.InputError, match="65 channels. The limit is 64"):
            bv.read_recording(source, fs=1000)
    monkeypatch.setattr(limits, "MAX_VALUES", 1000)
    for source in (x, tmp_path / "a.csv"):
        with pytest.raises(bv.InputError, match="values. The limit is 1,000"):
            bv.read_recording(source, fs=1000, channel=0)


def test_a_small_table_is_read_under_a_cap(tmp_path, monkeypatch):
    for name in ("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.setenv(name, "2")  # each thread needs a stack
    table = pl.DataFrame({"x": np.sin(np.arange(1000))})
    table.write_csv(tmp_path / "a.csv")
    table.write_parquet(tmp_path / "a.parquet")
    found = under_a_cap(900 * 2**20, sorted(tmp_path.iterdir()))
    assert found == ["Recording(x: 1 s at 1000 Hz)"] * 2
