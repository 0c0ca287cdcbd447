"""What `planbus deploy` prints. real_validators.py gives the same to Kubernetes and Compose themselves."""

import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from planbus.bus.topics import agent_service
from planbus.deploying import Container
from planbus.telemetry import metrics
from tests.support.commands import planbus, planbus_json
from tests.support.packs import write_pack

ROOT = Path(__file__).parents[2]
PACK = {
    "models": {
        "strong": {"model": "m", "base_url": "${STRONG_URL}", "api_key_env": "STRONG_KEY"},
        "small": {"model": "m", "base_url": "${SMALL_URL:-http://small}", "api_key_env": "SMALL_KEY"},
    },
    "planner": {"model": "strong"},
    "agents": {
        "reader": {"model": "small", "prompt": "Read.", "tools": ["look"]},
        "payer": {"call": "agents:pay", "tools": ["refund"]},
        "clerk": {"person": {}},
    },
    "tools": {
        "look": {"effect": "read", "http": {"url": "${SHOP_URL}/look"}},
        "refund": {"http": {"method": "POST", "url": "${SHOP_URL}/refund", "headers": {"X-Key": "${BANK_KEY}"}}},
    },
    "tasks": {"job": {"goal": "Decide."}},
}
OWN = {
    "intake": {"PLANBUS_KEY"},
    "orchestrator": {"PLANBUS_KEY"},
    "audit": {"PLANBUS_DATABASE"},
    "gateway": {"PLANBUS_KEY", "PLANBUS_DATABASE"},
    "planner": {"STRONG_URL", "STRONG_KEY"},
    "validator": set(),
    "summarizer": set(),
    "agent-test-reader": {"SMALL_URL", "SMALL_KEY", "SHOP_URL"},
    "agent-test-payer": {"SHOP_URL", "BANK_KEY"},
}
VALUES = {name: f"value-of-{name}" for names in OWN.values() for name in names}
VALUES["PLANBUS_DATABASE"] = "postgresql://value-of-PLANBUS_DATABASE"


@pytest.fixture
def pack(tmp_path):
    return write_pack(tmp_path, PACK, "def pay(step): ...")


def of_kind(objects, kind):
    return {o["metadata"]["name"].removeprefix("planbus-"): o for o in objects if o["kind"] == kind}


def test_each_service_has_its_own_account_and_only_its_own_secrets(pack):
    env = VALUES | {"PLANBUS_DRAIN_SECONDS": 50, "PLANBUS_SPACE": "no"}
    text = planbus("deploy", pack, "--prometheus", "http://prometheus:9090", env=env).stdout
    assert "value-of" not in text
    assert "value: 'no'" in text  # which Kubernetes would read as false
    objects = list(YAML(typ="safe").load_all(text))
    pods = {name: o["spec"]["template"]["spec"] for name, o in of_kind(objects, "Deployment").items()}
    taken = {name: {v["name"] for v in pod["containers"][0]["env"] if "valueFrom" in v} for name, pod in pods.items()}
    assert taken == OWN
    for name, pod in pods.items():
        assert pod["serviceAccountName"] == pod["containers"][0]["envFrom"][1]["secretRef"]["name"] == f"planbus-{name}"
        assert pod["terminationGracePeriodSeconds"] > 50
    assert of_kind(objects, "ServiceAccount").keys() == {*OWN, "operator"}
    scalers = of_kind(objects, "ScaledObject")
    assert scalers.keys() == OWN.keys() - {"intake", "orchestrator", "audit", "gateway"}
    query = scalers["agent-test-payer"]["spec"]["triggers"][0]["metadata"]["query"]
    assert query == 'planbus:wanted_replicas{space="no", service="agent.test.payer"}'


def test_compose_shares_out_the_secrets_in_the_same_way(pack):
    [file] = planbus_json("deploy", pack, "--to", "compose", env=VALUES)
    assert "value-of" not in json.dumps(file)
    given = {name: service["environment"].keys() & VALUES for name, service in file["services"].items()}
    assert given == OWN | {"apply-test": {"PLANBUS_KEY"}}


def test_the_secrets_hold_each_account_and_name_what_is_missing(pack, tmp_path):
    planbus("accounts", pack, "--out", tmp_path / "accounts")
    command = "deploy", pack, "--secrets", tmp_path / "accounts"
    secrets = {name: o["stringData"] for name, o in of_kind(planbus_json(*command, env=VALUES), "Secret").items()}
    assert secrets.pop("planbus") == VALUES
    assert secrets["agent-test-payer"]["PLANBUS_KAFKA_USERNAME"] == "default.agent.test.payer"
    assert len({secret["PLANBUS_KAFKA_PASSWORD"] for secret in secrets.values()}) == len(OWN) + 1
    refusal = planbus(*command, env={"PLANBUS_KEY": "k", "SHOP_URL": ""}, status=1)
    assert "set BANK_KEY, PLANBUS_DATABASE, STRONG_URL;" in refusal.stderr
    assert not refusal.stdout


@given(st.sets(st.tuples(*[st.text("aA_.- 退", min_size=1, max_size=3) | st.text(min_size=50)] * 2), max_size=30))
def test_any_agents_get_names_that_are_distinct_and_fit_dns(agents):
    names = {Container(agent_service(*agent), [], set()).name for agent in agents}
    assert len(names) == len(agents)
    assert all(re.fullmatch(r"[a-z][a-z0-9-]{0,42}[a-z0-9]", name) for name in names)


def test_every_alert_has_a_test_and_a_runbook_entry_and_every_metric_is_in_the_manual():
    rules, tests = ((ROOT / f"deploy/prometheus/{name}.yml").read_text() for name in ("alerts", "alerts_test"))
    alerts = re.findall(r"alert: (\w+)", rules)
    assert re.findall(r"^## (Planbus\w+)", (ROOT / "docs/runbook.md").read_text(), re.MULTILINE) == alerts
    assert re.findall(r"runbook.md#(\w+)", rules) == [alert.lower() for alert in alerts]
    assert set(re.findall(r"alertname: (\w+)", tests)) == set(alerts)
    manual = (ROOT / "docs/watching.md").read_text()
    names = [m.describe()[0].name for m in vars(metrics).values() if hasattr(m, "_labelnames")]
    assert names
    assert [name for name in names if f"`{name.removeprefix('planbus_')}" not in manual] == []
