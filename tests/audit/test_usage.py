import csv
import io

import pytest

from planbus.audit.usage import Run, Tally
from tests.audit.exports import records
from tests.audit.scenario import FORMULA
from tests.support.inline import cli, cli_json


@pytest.fixture(scope="module")
def table(data):
    rows = cli_json("usage", "--data", data)
    return lambda by: {row[by]: row for row in rows if row["by"] == by}


@pytest.mark.parametrize("by", ["task_type", "agent", "model", "day"])
def test_each_table_adds_up_to_what_the_tasks_themselves_report(data, table, by):
    spent = [cli_json("show", t["task_id"], "--data", data)[0]["usage"] for t in cli_json("tasks", "--data", data)]
    for measure in ("input_tokens", "output_tokens", "cost"):
        total = sum(usage[measure] for usage in spent)
        assert sum(row[measure] for row in table(by).values()) == pytest.approx(total)
        assert total > 0


def test_failures_latency_and_people_are_counted_on_each_tables_own_unit(table, lines):
    def counts(row):
        return [row[name] for name in ("tasks", "runs", "failures", "person_share")]

    assert counts(table("task_type")["planned"]) == [4, 3, 0, 1]
    assert counts(table("task_type")["failing"]) == [2, 2, 2, 0]
    assert counts(table("agent")["agent.broken"]) == [2, 4, 4, 0]
    assert counts(table("model")["strong"]) == [5, 8, 0, 0.8]
    assert table("agent")["agent.reader"]["tool_calls"] == 2
    first, *_, last = records(lines, "untyped").values()
    assert table("task_type")["wide"]["p50_ms"] == pytest.approx(last["at"] - first["at"], rel=0.01)


def test_dimensions_can_be_crossed_and_a_period_chosen(data):
    rows = cli_json("usage", "--data", data, "--by", "agent", "--by", "model")
    assert [(row["agent"], row["model"]) for row in rows] == [
        ("agent.reader", "small"), ("planner", "strong"), ("summarizer", "small"), ("validator", "small"),
    ]  # fmt: skip
    assert cli_json("usage", "--data", data, "--until", "1d") == []
    assert "PERSON SHARE" in cli("usage", "--data", data, "--since", "1d").stdout


def test_csv_holds_the_same_rows_and_no_formula(data, table):
    rows = list(csv.DictReader(io.StringIO(cli("usage", "--data", data, "--by", "type", "--csv").stdout)))
    assert rows[0]["task_type"] == f"'{FORMULA}"
    assert [float(row["cost"]) for row in rows] == [row["cost"] for row in table("task_type").values()]


def test_percentiles_are_by_nearest_rank_in_bounded_memory():
    tally = Tally()
    for ms in range(1, 20_001):
        tally.add(Run([], False, ms))
    assert (tally.percentile(50), tally.percentile(95)) == (10_000, 19_000)
    assert len(tally.latencies) < 2100
