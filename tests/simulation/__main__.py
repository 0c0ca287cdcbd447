"""python -m tests.simulation --tasks 100000 [--seed N]"""

import argparse
import sys
import time
from collections import Counter

from tests.simulation.checkers import ViolationError
from tests.simulation.world import TASKS, World


def simulate(tasks, first_seed=0):
    """How often each kind of event was reached. Each world has a seed of its own, so that it can be run alone."""
    reached = Counter()
    for seed in range(first_seed, first_seed + -(-tasks // TASKS)):
        try:
            World(seed, reached).run()
        except Exception as error:
            error.add_note(f"to see it again: python -m tests.simulation --tasks {TASKS} --seed {seed}")
            raise
    return reached


def main():
    parser = argparse.ArgumentParser(description="Drive the machine through random tasks and faults.")
    parser.add_argument("--tasks", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments, started = parser.parse_args(), time.monotonic()
    try:
        reached = simulate(arguments.tasks, arguments.seed)
    except ViolationError as violation:
        sys.exit("\n".join([f"violation: {violation}", *violation.__notes__]))
    for name, times in sorted(reached.items()):
        print(f"{times:>10,}  {name}")
    print(f"{reached['tasks']:,} tasks passed the checkers in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
