"""The real command line, as a child process."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

PLANBUS = [sys.executable, "-m", "planbus_services.cli"]


def environment(**more):
    inherited = {
        k: v for k, v in os.environ.items() if k == "PLANBUS_SERVERS" or not k.startswith(("PLANBUS_", "OPENAI_"))
    }
    return inherited | {name: str(value) for name, value in more.items()}


def planbus(*arguments, status=0, env=None, stdin=None):
    done = subprocess.run(
        [*PLANBUS, *map(str, arguments)], capture_output=True, text=True, env=environment(**(env or {})), input=stdin
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def planbus_json(*arguments, **options):
    return [json.loads(line) for line in planbus(*arguments, "--json", **options).stdout.splitlines()]


def write_lines(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values))
    return path


def wait_for(condition, seconds=60):
    limit = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < limit, "gave up waiting"
        time.sleep(0.05)
    return value


@contextmanager
def up(data, *arguments, env=None):
    """Gives a function that reads up.json afresh."""
    command = [*PLANBUS, "up", *map(str, arguments), "--data", str(data)]
    process = subprocess.Popen(command, env=environment(**(env or {})), stdout=subprocess.DEVNULL)
    try:
        wait_for(lambda: (data / "up.json").exists() or process.poll() is not None, 180)
        assert process.poll() is None, "planbus up did not start"
        yield lambda: json.loads((data / "up.json").read_text())
    finally:
        process.send_signal(signal.SIGTERM)
        assert process.wait(120) == 0
