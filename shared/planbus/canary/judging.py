"""Whether a candidate is clearly worse, by a test that may be looked at after every task."""

from collections.abc import Callable, Mapping
from math import log
from typing import Literal

from msgspec import Struct

from planbus.canary.records import Canary
from planbus.canary.tally import Counted, Sides
from planbus.evals.statistics import evidence_from_pairs, evidence_from_split

FALSE_ALARMS = 0.01
"""The chance, over a canary's whole life and all its checks, that one which is no worse is called worse."""
ENOUGH = 30

CHECKS: dict[str, Callable[[Counted, str], bool | None]] = {
    "fails": lambda task, label: task.failed,
    "needs a person": lambda task, label: task.measure.needed_person,
    "misses the label": lambda t, label: not t.measure.passes(label) if label else None,
}
"""Whether a task went wrong in this way, or None if that cannot be told."""


class Verdict(Struct):
    finding: Literal["too_little_data", "no_clear_harm", "worse"]
    reason: str


def judge(canary: Canary, sides: Sides, labels: Mapping[str, str]) -> Verdict:
    for name, check in CHECKS.items():
        old, new = (
            {t.task_id: bad for t in side if (bad := check(t, labels.get(t.task_id, ""))) is not None}
            for side in (sides.stable, sides.candidate)
        )
        if canary.shadow:
            old, new = {t: old[t] for t in old if t in new}, {t: new[t] for t in new if t in old}
        if _clearly_worse(canary, old, new):
            counts = f"{sum(new.values())} of {len(new)} tasks, against {sum(old.values())} of {len(old)} on stable"
            return Verdict("worse", f"the candidate is clearly worse: it {name} in {counts}")
    if (least := min(len(sides.stable), len(sides.candidate))) < ENOUGH:
        return Verdict("too_little_data", f"too little data: a side has {least} tasks, and each needs {ENOUGH}")
    labelled = min(sum(t.task_id in labels for t in side) for side in (sides.stable, sides.candidate))
    unknown = f"; too little data on accuracy: a side has {labelled} labels, and each needs {ENOUGH}"
    return Verdict("no_clear_harm", "the candidate is not clearly worse" + (unknown if labelled < ENOUGH else ""))


def _clearly_worse(canary: Canary, old: dict[str, bool], new: dict[str, bool]) -> bool:
    bad, stable_bad = sum(new.values()), sum(old.values())
    if not old or not new or bad / len(new) - stable_bad / len(old) < canary.margin:
        return False
    if canary.shadow:
        evidence = evidence_from_pairs(sum(new[t] > old[t] for t in new), sum(new[t] < old[t] for t in new))
    else:
        evidence = evidence_from_split(bad, len(new), stable_bad, len(old))
    return evidence >= log(len(CHECKS) / FALSE_ALARMS)
