"""CPU and memory of named process trees."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

import psutil


def cpu_seconds(pids: Mapping[str, int]) -> dict[str, float]:
    """CPU used so far. The harness is counted too, as `driver`, since it feeds some systems and reads their outcomes.

    The driver's living children are not followed, which leaves the model server out.
    """
    return {**_total(pids, _cpu), "driver": _cpu(psutil.Process())}


def memory_bytes(pids: Mapping[str, int]) -> dict[str, float]:
    """Proportional set size, so that pages shared by processes, such as PostgreSQL's buffers, count once."""
    return _total(pids, lambda process: process.memory_full_info().pss)


def _cpu(process: psutil.Process) -> float:
    # The time of a child that has exited moves to the parent that waited for it.
    times = process.cpu_times()
    return float(times.user + times.system + times.children_user + times.children_system)


def _total(pids: Mapping[str, int], read: Callable[[psutil.Process], float]) -> dict[str, float]:
    named = set(pids.values())

    def readings(process: psutil.Process) -> Iterator[float]:
        yield read(process)
        for child in process.children():
            if child.pid not in named:
                with suppress(psutil.NoSuchProcess):
                    yield from readings(child)

    return {name: sum(readings(psutil.Process(pid))) for name, pid in pids.items()}
