"""`make check-deploy`: the Compose stack's services as processes, with a real collector and a real Prometheus.

Each service gets the command and the variables that `planbus deploy` gave it, and no others.
"""

import json
import math
import re
import shutil
import time
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from ruamel.yaml import YAML

from planbus.servers._ports import free_port
from tests.support.commands import PLANBUS, planbus, planbus_json, wait_for
from tests.support.packs import step, task
from tests.watch.real_validators import DEPLOY, SCALED, background
from tests.watch.receiver import TRACE, TRACEPARENT, UPSTREAM, receiver
from tests.watch.shop import shop

TASKS = {"job": {"goal": "GOAL"}, "held": {"approval": "always", "playbook": [step("a")]}}
VARIABLES = {"$space": "default", "$service": ".*", "$__rate_interval": "1m"}
ROUNDS = 240


def address():
    return f"127.0.0.1:{free_port()}"


def answers(url):
    with suppress(OSError), urlopen(url, timeout=10):
        return True


@contextmanager
def prometheus(config):
    at = address()
    options = f"--config.file={config}", f"--web.listen-address={at}", f"--storage.tsdb.path={config.parent}/data"
    # Should this run in a pod, discovery must not reach that pod's cluster.
    with background(config.with_suffix(".log"), "prometheus", *options, KUBERNETES_SERVICE_HOST="") as process:
        wait_for(lambda: answers(f"http://{at}/-/ready") or process.poll() is not None)
        assert process.poll() is None, config.with_suffix(".log").read_text()

        def query(text):
            with urlopen(f"http://{at}/api/v1/query?{urlencode({'query': text})}") as reply:
                values = (float(row["value"][1]) for row in json.load(reply)["data"]["result"])
                return [value for value in values if math.isfinite(value)]

        yield query


@contextmanager
def services(pack, logs, here):
    """`here` says where the servers are on this machine. Gives each service's address for metrics."""
    [file] = planbus_json("deploy", pack, "--to", "compose")
    targets = []
    with ExitStack() as stack:
        for name, service in reversed(file["services"].items()):  # `apply` comes last, as it may in Kubernetes
            given = {key: here.get(key, value) or "" for key, value in service["environment"].items()}
            given |= {"PLANBUS_DATA": logs / name, "PLANBUS_GATEWAY_PORT": here["PLANBUS_GATEWAY_PORT"]}
            command = [part.replace(f"/packs/{pack.name}", str(pack)) for part in service["command"]]
            if "restart" in service:
                targets.append(at := address())
                stack.enter_context(background(logs / f"{name}.log", *PLANBUS, *command, **given, PLANBUS_METRICS=at))
            else:
                wait_for(lambda: all(answers(f"http://{at}/livez") for at in targets), 180)
                time.sleep(5)
                planbus(*command, env=given)
        wait_for(lambda: all(answers(f"http://{at}/readyz") for at in targets), 180)
        yield targets


def dashboard_queries():
    panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
    texts = [target["expr"] for panel in panels for target in panel.get("targets", ())]
    return [re.sub(r"\$\w+", lambda name: VARIABLES[name[0]], text) for text in texts]


def test_prometheus_loads_the_configuration_for_kubernetes(tmp_path):
    with prometheus(shutil.copytree(DEPLOY / "prometheus", tmp_path / "copy") / "kubernetes.yml") as query:
        assert query("up") == []


def test_every_query_has_data_and_a_trace_passes_the_collector(kafka, redis, postgres, tmp_path):
    collector, port, pack = address(), free_port(), tmp_path / "shop"
    here = {
        "PLANBUS_KAFKA": kafka.address,
        "PLANBUS_REDIS": redis.address,
        "PLANBUS_REDIS_PASSWORD": "",
        "PLANBUS_DATABASE": postgres.address,
        "PLANBUS_KEY": "k" * 64,
        "PLANBUS_GATEWAY_PORT": port,
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://{collector}",
    }
    pack.mkdir()
    with ExitStack() as stack:
        stack.enter_context(shop(pack, tasks=TASKS))
        store = stack.enter_context(receiver())
        route = {"LISTEN_AT": collector, "TRACE_STORE": store.environment["OTEL_EXPORTER_OTLP_ENDPOINT"]}
        stack.enter_context(background(tmp_path / "log", "otelcol", "--config", DEPLOY / "collector.yaml", **route))
        targets = stack.enter_context(services(pack, tmp_path, here))
        config = shutil.copytree(DEPLOY / "prometheus", tmp_path / "prometheus") / "prometheus.yml"
        scrape = {"job_name": "planbus", "scrape_interval": "5s", "static_configs": [{"targets": targets}]}
        config.write_text(json.dumps(YAML(typ="safe").load(config) | {"scrape_configs": [scrape]}))
        query = stack.enter_context(prometheus(config))
        [made] = planbus_json("tokens", "create", "upstream", "--role", "submitter", env=here)

        def submit(task, **headers):
            headers |= {"Authorization": f"Bearer {made['token']}", "Content-Type": "application/json"}
            urlopen(Request(f"http://127.0.0.1:{port}/v1/tasks", json.dumps(task).encode(), headers)).close()

        submit(task("traced"), traceparent=TRACEPARENT)
        submit(task("held", "held"))
        scalers = [found for found in planbus_json("deploy", pack, *SCALED) if found["kind"] == "ScaledObject"]
        wanted = [scaler["spec"]["triggers"][0]["metadata"]["query"] for scaler in scalers]
        empty = [*dashboard_queries(), *wanted]
        for number in range(ROUNDS):
            submit(task(f"t{number}"))
            time.sleep(0.5)
            if not (empty := [text for text in empty if not query(text)]):
                break
        assert empty == []
        assert query("up") == [1] * len(targets)
        assert query('planbus:wanted_replicas{service="agent.test.a"}') == [1]
        assert query('ALERTS{alertstate="firing"}') == []
        assert query("sum(planbus_tickets)") == [1]

    spans = [span for span in store.spans if span.trace == TRACE]
    assert {span.parent for span in spans} - {span.id for span in spans} == {UPSTREAM}
    names = ("gateway", "intake", "orchestrator", "planner", "validator", "agent.test.a", "audit")
    assert {span.service for span in spans} == {f"planbus.{name}" for name in names}
    assert {"chat small", "execute_tool look"} < {span.name for span in spans}
    print(f"{len(dashboard_queries())} dashboard queries, {len(targets)} services, {len(spans)} spans")
