"""`planbus console`, as a new user starts it."""

import json
import signal
import subprocess

import httpx2

from planbus.api import Api
from tests.support.commands import PLANBUS, environment, planbus, wait_for


def test_it_starts_with_examples_on_loopback_and_prints_a_link_that_signs_in(tmp_path):
    command = [*PLANBUS, "console", "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=tmp_path, env=environment(), stdout=subprocess.PIPE) as child:
        try:
            ready = json.loads(child.stdout.readline())
            assert ready["gateway"].startswith("http://127.0.0.1:")
            with Api(ready["gateway"], ready["token"]) as api:
                assert [pack["name"] for pack in api.call("GET", "packs")["items"]] == ["ads", "disputes"]
                (row, *_) = wait_for(lambda: [*api.tasks(state="SUCCEEDED", task_type="quick_dispute")])
            page = httpx2.get(ready["link"], follow_redirects=True, trust_env=False, timeout=60)
            assert (page.url.path, row["task_id"] in page.text) == ("/console/tasks", True)
            port = ready["gateway"].rpartition(":")[2]
            assert (
                "cannot listen" in planbus("console", "--port", port, "--data", tmp_path / ".planbus", status=1).stderr
            )
        finally:
            child.send_signal(signal.SIGTERM)
    assert child.returncode == 0
