import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.evals.inline import planbus, planbus_json
from tests.support.commands import environment


def test_the_walk_in_the_docs_goes_from_a_failure_to_a_release(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "releasing.md").read_text()
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=environment(PATH=path), capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    assert json.loads((tmp_path / "baseline.json").read_text())["summary"]["accuracy"]["rate"] == 0
    assert "0 broken and 1 fixed" in done.stdout
    assert "1 of 3 outcomes change" in done.stderr
    assert planbus_json("canary", "report", "--data", tmp_path / "live")[0]["state"] == "promoted"
    assert "rolled back" in planbus("canary", "rollback", "--data", tmp_path / "live").stdout
