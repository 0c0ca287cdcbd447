import argparse
import logging
import shutil
import sys
import tempfile
from pathlib import Path

import uvloop

from tests.chaos.run import run_chaos

parser = argparse.ArgumentParser(description="Real processes on real Kafka and Redis, under load and faults.")
for name, default in {"tasks": 10_000, "faults": 50, "brokers": 3, "seed": 1}.items():
    parser.add_argument(f"--{name}", type=int, default=default)
for noisy in ("aiokafka", "asyncio"):
    logging.getLogger(noisy).setLevel(logging.CRITICAL)

folder = Path(tempfile.mkdtemp(prefix="planbus-chaos-"))
report = uvloop.run(run_chaos(folder, **vars(parser.parse_args()), say=lambda line: print(line, flush=True)))
for what, figure in report.figures.items():
    print(f"{what}: {figure}")
if report.violations:
    sys.exit("\n".join([*report.violations, f"The logs are in {folder}."]))
shutil.rmtree(folder)
