"""Each benchmark scenario still runs, at a tiny size. No figure is judged."""

import json
from xml.etree import ElementTree

import pytest

from bench import commands, endurance, growth, in_tests, latency, throughput
from bench.alternate import Run, alternate, report
from bench.chart import chart
from bench.compare import compare
from bench.feed import feed
from bench.status_page import status_page
from bench.workloads import WORKLOADS
from harness.server import ROWGATE

pytestmark = pytest.mark.unsanitized

TINY = [
    (latency.wide_row, {"columns": 100}, 3),
    (latency.prefix_filter, {"rows": 1000}, 1),
    (latency.hot_row, {"writes": 10}, 2),
    (throughput.wire_forms, {"rows": 100, "seconds": 0.01}, 9),
    (throughput.reversed_scan, {"rows": 100}, 1),
    (throughput.large_table, {"rows": 1000, "seconds": 0.01}, 8),
    (endurance.queue, {"seconds": 0.2, "intervals": 2}, 2),
    (endurance.split_pause, {"rows": 10_000, "region_size": "4MiB"}, 2),
    (endurance.steady_puts, {"rows": 100, "seconds": 0.01}, 1),
    (endurance.synced_puts, {"rows": 100, "seconds": 0.01}, 1),
    (endurance.recovery, {"rows": 100, "seconds": 1.0}, 3),
    (endurance.many_regions, {"regions": 3, "rows": 100, "seconds": 0.01}, 6),
    (feed, {"rows": 200, "seconds": 0.05}, 10),
    (status_page, {"tables": 2, "seconds": 0.01, "settle": 0}, 5),
    (commands.start_up, {"times": 1}, 1),
    (in_tests.clean_tables, {"tables": 1, "times": 1}, 3),
    (commands.shell, {"times": 1}, 1),
    (commands.import_csv, {"megabytes": 2}, 2),
]


@pytest.mark.parametrize(("scenario", "size", "lines"), TINY, ids=[entry[0].__name__ for entry in TINY])
def test_scenario_prints_its_figures(capsys, monkeypatch, scenario, size, lines):
    monkeypatch.setattr("bench.measure.IDLE_WINDOW_S", 0)
    scenario(**size)
    assert len(capsys.readouterr().out.splitlines()) == lines


def test_compare_saves_the_figures_of_every_workload(tmp_path, monkeypatch):
    monkeypatch.setattr("bench.measure.IDLE_WINDOW_S", 0)
    compare(rows=200, seconds=0.01, sustain=0.01, no_hbase=True, save=tmp_path / "figures.json")
    results = json.loads((tmp_path / "figures.json").read_text())
    workloads = results["rowgate"]["workloads"]
    assert list(results["floor"]) == ["1", "16"]
    assert results["rowgate"]["sustained"]["units"] > 0
    assert list(workloads) == list(WORKLOADS)
    assert (workloads["load"]["units"], workloads["wide-put"]["units"]) == (200, 100_000)
    assert workloads["get"].keys() == {"units", "rate", "p50_us", "p99_us", "max_us", "cpu_us", "mib"}


def test_alternate_starts_the_other_binary_once_a_round_and_only_as_a_server(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("bench.measure.IDLE_WINDOW_S", 0)
    old = tmp_path / "old"
    old.write_text(f'#!/bin/sh\necho "$1" >> "$0.log"\nexec "{ROWGATE}" "$@"\n')
    old.chmod(0o755)
    alternate(old, only="rescan,get", rounds=2, rows=100, seconds=0.01)
    assert (tmp_path / "old.log").read_text().split() == ["serve", "serve"]
    first_words = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert first_words == ["round", "round", "workload", "get", "rescan", "geometric", "ms"]


def test_alternate_takes_the_ratio_within_each_round(capsys):
    old = [Run(ms, {"get": rate, "put": 10}) for ms, rate in ((20, 100), (30, 200), (70, 400))]
    new = [Run(ms, {"get": rate, "put": 20}) for ms, rate in ((21, 800), (22, 100), (23, 3600))]
    report(["get", "put"], old, new)
    assert [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()[1:]] == [
        "get 200 800 calls/s 8.000 (0.500 to 9.000)",
        "put 10 20 calls/s 2.000 (2.000 to 2.000)",
        "geometric mean of the median ratios: 4.000",
        "ms from start to first write: old 30.0 (20.0 to 70.0), new 22.0 (21.0 to 23.0)",
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"old_binary": __file__}, "not an executable"), ({"only": "gets"}, "--only takes"), ({"rounds": 0}, "--rounds")],
)
def test_alternate_refuses_bad_arguments(options, cause):
    with pytest.raises(SystemExit, match=cause):
        alternate(**{"old_binary": ROWGATE} | options)


def test_growth_runs_every_dimension(capsys, monkeypatch):
    monkeypatch.setattr("bench.growth.IDLE_S", 0)
    monkeypatch.setattr("bench.growth.FACTOR", 2)
    monkeypatch.setattr("bench.growth.MAX_RATIO", float("inf"))
    growth.growth(scale=0)
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == ["dimension", *growth.DIMENSIONS]


def test_growth_fails_for_a_cost_that_outgrows_its_input(monkeypatch):
    monkeypatch.setattr("bench.growth.cost_of", lambda _, size: growth.Cost(size, 0, size**2 if size > 5000 else 1))
    growth.growth(only="tables")
    with pytest.raises(SystemExit, match=r"15 times: versions$"):
        growth.growth(only="tables,versions")


def test_chart_shows_each_ratio(tmp_path):
    rates = {"hbase": dict.fromkeys(WORKLOADS, 1000), "rowgate": dict.fromkeys(WORKLOADS, 4000) | {"get": 500}}
    results = {server: {"workloads": {name: {"rate": rates[server][name]} for name in WORKLOADS}} for server in rates}
    (tmp_path / "figures.json").write_text(json.dumps(results))
    chart(tmp_path / "figures.json", tmp_path / "chart.svg")
    labels = [element.text for element in ElementTree.parse(tmp_path / "chart.svg").iterfind("{*}text")]
    assert labels[labels.index("load") + 1] == "4.0× (4,000 rows/s)"
    assert labels[labels.index("get") + 1] == "0.5× (500 calls/s)"
