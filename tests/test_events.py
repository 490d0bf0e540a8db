"""Replacements, regreasing and remounting, through Python and the three commands."""

import json

import numpy as np
import pandas as pd
import pytest

import bearing_vns as bv
from bearing_vns.app.cli import main

DAYS = pd.date_range("2025-01-01", periods=200)


def table(*spells):
    """Daily readings, from pairs of a level and its days."""
    levels = np.repeat(spells[::2], spells[1::2])
    noise = np.random.default_rng(0).lognormal(0, 0.04, len(levels))
    return pd.DataFrame({"date": DAYS[: len(levels)], "velocity (mm/s)": 2 * levels * noise})


def on(day, event):
    return {"date": [DAYS[day]], "event": [event]}


def statuses(readings, events=None):
    hindsight = bv.health_states(readings, events=events).status
    return {hindsight, bv.monitor_run(readings, events=events).status.status}


@pytest.mark.parametrize("event", ["replaced", "regreased", "remounted", "serviced"])
def test_work_clears_an_alarm_only_if_the_level_returns(event):
    cured, uncured = table(1, 60, 4, 40, 1, 30), table(1, 60, 4, 70)
    assert statuses(cured) == {"damaged"} and statuses(cured, on(100, event)) == {"ok"}
    assert statuses(uncured, on(100, event)) == {"ok" if event == "replaced" else "damaged"}


@pytest.mark.parametrize("event", ["remounted", "serviced"])
def test_the_step_that_comes_with_work_moves_the_baseline(event):
    assert statuses(table(1, 60, 2.5, 40), on(60, event)) == {"ok"}
    assert statuses(table(1, 60, 2.5, 40), on(60, "regreased")) == {"damaged"}
    assert statuses(table(1, 60, 6, 40), on(60, event)) == {"damaged"}
    later = bv.health_states(table(1, 60, 2.5, 40, 6, 10), events=on(60, event))
    assert (later.onset, later.names[-1], later.changes[0].start) == (100, "slight", 60)


def test_work_at_an_unknown_hour_is_put_at_the_days_step():
    hourly = table(1, 110, 2.5, 90).assign(date=pd.date_range(DAYS[0], periods=200, freq="h"))
    assert statuses(hourly) == {"damaged"} and statuses(hourly, on(4, "remounted")) == {"ok"}
    # The last reading of the old bearing was taken on the day that it was replaced.
    assert statuses(table(1, 60, 9, 41, 1, 30), on(100, "replaced")) == {"ok"}


def test_regular_service_does_not_hide_slow_growth():
    readings = table(1, 200)
    readings["velocity (mm/s)"] *= np.geomspace(1, 4, 200)
    assert statuses(readings, {"date": DAYS[30::30], "event": ["serviced"] * 6}) == {"damaged"}


def test_a_new_bearing_is_unknown_until_it_is_read():
    for readings in (table(1, 60, 4, 40), table(1, 60, 4, 40, 1, 1)):
        assert statuses(readings, on(100, "replaced")) == {"unknown"}


def test_a_later_failure_is_that_of_the_new_bearing():
    states = bv.health_states(table(1, 40, 5, 20, 0.5, 60, 1.5, 9), events=on(60, "Replaced"))
    assert (states.onset, states.names[-1]) == (120, "moderate")


def test_a_scheduled_job_takes_an_event_that_is_entered_late(tmp_path):
    table(1, 60, 4, 40, 1, 30).to_csv(path := tmp_path / "pump.csv", index=False)
    assert bv.monitor_run(path, tmp_path / "state").alarming
    jobs = [bv.monitor_run(path, tmp_path / "state", events=on(100, "replaced")) for _ in range(2)]
    at_once = bv.monitor_run(path, events=on(100, "replaced")).to_dict()
    assert [job.to_dict() for job in jobs] == [at_once] * 2 and at_once["first_snapshot"] == 100


@pytest.mark.parametrize("command", ["states", "monitor", "fleet"])
def test_each_point_has_its_own_events(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    cured = table(1, 60, 4, 40, 1, 30)
    pd.concat([cured.assign(machine="Pump 1", point=p) for p in ("DE", "NDE")]).to_csv(
        "r.csv", index=False
    )
    (tmp_path / "e.csv").write_text(
        "Work log\n\nDate;Machine;Point;Event\n11 Apr 2025;pump 1;de;REPLACED\n"
    )
    assert main([command, "r.csv", "--events", "e.csv", "--json"]) == 0
    found = map(json.loads, capsys.readouterr().out.splitlines())
    assert {row["point"]: row["status"] for row in found} == {"DE": "ok", "NDE": "damaged"}
    (tmp_path / "e.csv").write_text("date,event\n2025-04-11,replaced\n")
    assert main([command, "r.csv", "--events", "e.csv"]) == 2
    assert "name none" in "".join(capsys.readouterr())


def test_a_fleet_matches_events_to_its_files(tmp_path):
    (plant := tmp_path / "plant").mkdir()
    for name in ("fan", "pump"):
        table(1, 60, 4, 40, 1, 30).to_csv(plant / f"{name}.csv", index=False)
    pd.DataFrame(on(100, "replaced") | {"machine": ["Pump"]}).to_csv(
        plant / "work.csv", index=False
    )
    rows = bv.fleet(plant, tmp_path / "out", events=plant / "work.csv", n_jobs=1).rows
    assert {row.machine: row.status for row in rows} == {"fan.csv": "damaged", "pump.csv": "ok"}


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ({"date": ["2025-02-01"], "event": ["painted"]}, "no event"),
        ({"date": ["2025-02-01", "soon"], "event": ["replaced"] * 2}, "'soon' is no date"),
        ({"date": ["01/02/2025"], "event": ["replaced"]}, "fit"),
        ({"event": ["replaced"]}, "dates"),
        ({"date": ["2025-02-01"], "what": ["replaced"]}, "no column"),
    ],
)
def test_a_bad_table_of_events_is_named(events, message):
    with pytest.raises(bv.InputError, match=message):
        bv.monitor_run(table(1, 60), events=events)


def test_events_need_dated_readings():
    with pytest.raises(bv.InputError, match="no dates"):
        bv.health_states(table(1, 60).drop(columns="date"), events=on(30, "replaced"))
