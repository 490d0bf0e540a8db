"""The simulated files from which release 0.1.0 made the states in `released/`.

With that release on the path, `python released_inputs.py` in an empty folder makes them again.
"""

import json
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

FS, SEEN, LAST = 10_000, 45, 60
NAMES = {"dated": "{when:%Y%m%d}.csv", "numbered": "{i}.csv", "ims": "{when:%Y.%m.%d.%H.%M.%S}"}


def write(path, kind, numbers):
    """Snapshots, or the rows of a table, of a bearing whose level triples at number 30."""
    rows = []
    for i in numbers:
        when, gain = datetime(2025, 1, 1) + timedelta(days=i), 3 if i >= 30 else 1
        samples = np.random.RandomState(i).normal(size=(512, 4)) * [gain, 1, 1, 1]
        rows.append(f"{when:%Y-%m-%d},{samples[:, 0].std():.4f}\n")
        if kind != "table":
            path.mkdir(parents=True, exist_ok=True)
            columns, header = (samples, "") if kind == "ims" else (samples[:, 0], "Radial (g)")
            name = NAMES[kind].format(when=when, i=i)
            np.savetxt(path / name, columns, "%.4f", "\t", header=header, comments="")
    if kind == "table":
        path.write_text("date,rms\n" + "".join(rows))
    return path


MONITORS = {"sound": 1, "slight": 1.3, "waveforms": 2.2}  # the level from day 200 on


def feed(monitor, kind, days, gain=1):
    """Daily snapshots for a `Monitor`, and its last status."""
    import bearing_vns as bv

    for i in days:
        samples = np.random.RandomState(i).normal(size=2000) * gain
        samples *= MONITORS[kind] if i >= 200 else 1
        snapshot = bv.Recording(samples, FS, unit="g") if kind == "waveforms" else samples.std()
        when = datetime(2025, 1, 1) + timedelta(days=i)
        status = monitor.update(snapshot, time=when, rpm=1500, temperature=50 + i % 3)
    return status


def slight_rise(path, days):
    """A table whose level rises by 30% on day 200."""
    levels = np.random.RandomState(0).lognormal(0, 0.02, 300) * np.repeat([1, 1.3], [200, 100])
    rows = (f"{np.datetime64('2025-01-01') + i},{levels[i]:.4f}\n" for i in range(days))
    Path(path).write_text("date,rms\n" + "".join(rows))
    return path


if __name__ == "__main__":
    import bearing_vns as bv

    said = {}
    for kind in (*NAMES, "table"):
        source = write(Path("plant", kind), kind, range(SEEN))
        results = bv.monitor_runs(source, f"released/{kind}.state", fs=FS)
        said[kind] = [result.to_dict() for result in results]
    bv.monitor_run("plant/dated", "released/replaced.state", fs=FS, reset=35)
    said["slight"] = bv.monitor_run(slight_rise("slight.csv", 240), "released/slight.state").alarm
    for kind in MONITORS:
        said[f"{kind}.monitor"] = feed(monitor := bv.Monitor(), kind, range(240)).to_dict()
        monitor.save(f"released/{kind}.monitor")
    shutil.rmtree("plant/ims")
    bv.fleet("plant", "released/fleet", fs=FS, n_jobs=1)
    for record in Path("released/fleet").rglob("*.*"):  # keep this computer's folders out of them
        record.write_bytes(record.read_bytes().replace(bytes(Path.cwd()), b""))
    for lock in Path("released").rglob("*.lock"):
        lock.unlink()
    Path("released/said.json").write_text(json.dumps(said))
