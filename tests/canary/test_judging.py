import random
from collections import defaultdict
from math import log

import pytest
from msgspec import structs

from planbus.canary.judging import CHECKS, FALSE_ALARMS, judge
from planbus.canary.records import Canary
from planbus.canary.reports import make_report
from planbus.canary.tally import count
from planbus.core.plans import Usage
from planbus.core.states import FAILED, IN_PROGRESS, SUCCEEDED, WAITING_APPROVAL
from planbus.evals.measures import Measure
from planbus.evals.statistics import evidence_from_pairs, evidence_from_split, sign_test, wilson

SPLIT = Canary(
    id="0000abcd", pack="p", task_type="job", stable="s", candidate="c", percent=10, started_at=0, started_by="ada"
)
SHADOW = structs.replace(SPLIT, shadow="r")
BAR, ALLOWED = log(len(CHECKS) / FALSE_ALARMS), FALSE_ALARMS / len(CHECKS)
DAY = 86_400_000


def tasks(side, numbers, state=SUCCEEDED, canary=SPLIT, at=0, **more):
    name = canary.shadow_id if canary.shadow and side == "candidate" else str
    plain = Measure("", state, "pay", "", False, False, at, at, False, Usage(), [], canary.mark(side))
    return [structs.replace(plain, task_id=name(str(n)), **more) for n in numbers]


def finding(measures, canary=SPLIT, now=0, labels=None):
    return judge(canary, count(canary, measures, now), labels or {}).finding


def test_the_statistics_match_known_values():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert sign_test(9, 1) == 11 / 1024


def test_a_split_takes_its_share_and_a_ramp_only_adds_tasks():
    tenth, half = ({n for n in range(10_000) if structs.replace(SPLIT, percent=p).takes(f"t{n}")} for p in (10, 50))
    assert tenth < half
    assert (len(tenth), len(half)) == pytest.approx((1000, 5000), abs=120)


def test_looking_after_every_pair_keeps_false_alarms_under_the_bound():
    """Exactly, by following every path of 1,000 differing pairs."""
    alive, alarm = {0: 1.0}, 0.0
    for n in range(1, 1001):
        reached = defaultdict(float)
        for worse, chance in alive.items():
            reached[worse] += chance / 2
            reached[worse + 1] += chance / 2
        alive = {worse: chance for worse, chance in reached.items() if evidence_from_pairs(worse, n - worse) < BAR}
        alarm = 1 - sum(alive.values())
    assert ALLOWED / 10 < alarm < ALLOWED


@pytest.mark.parametrize(
    ("stable", "candidate", "least", "most"), [(0.05, 0.05, 0, 1), (0.5, 0.5, 0, 1), (0.05, 0.3, 295, 300)]
)
def test_looking_after_every_task_of_a_split_spares_an_equal_and_catches_a_worse(stable, candidate, least, most):
    def alarms(rng):
        counts = [0, 0, 0, 0]
        for _ in range(1000):
            at, rate = (0, candidate) if rng.random() < 0.2 else (2, stable)
            counts[at] += rng.random() < rate
            counts[at + 1] += 1
            if evidence_from_split(*counts) >= BAR:
                return True
        return False

    assert least <= sum(alarms(random.Random(seed)) for seed in range(300)) <= most


def test_quick_failures_are_not_counted_ahead_of_slow_successes_and_a_stuck_task_has_failed():
    stable, slow = tasks("stable", range(50)), tasks("candidate", range(50, 100), IN_PROGRESS)
    measures = stable + slow + tasks("candidate", range(100, 120), FAILED)
    assert finding(measures) == "too_little_data"
    assert finding(stable + slow, now=DAY) == "worse"


def test_a_shadow_is_not_blamed_for_going_further_than_a_task_that_waits_for_approval():
    shadows = tasks("candidate", range(50), FAILED, SHADOW)
    waiting = tasks("stable", range(50), WAITING_APPROVAL, SHADOW, blocked=True, needed_approval=True)
    assert finding(waiting + shadows, SHADOW, now=DAY) == "too_little_data"
    assert finding(tasks("stable", range(50), SUCCEEDED, SHADOW) + shadows, SHADOW) == "worse"


def test_wrong_answers_count_once_there_are_labels_and_people_count_at_once():
    stable, labels = tasks("stable", range(40)), {str(n): "pay" for n in range(80)}
    wrong = stable + tasks("candidate", range(40, 80), conclusion="decline")
    assert (finding(wrong), finding(wrong, labels=labels)) == ("no_clear_harm", "worse")
    assert finding(stable + tasks("candidate", range(40, 80), needed_person=True)) == "worse"


def test_a_difference_inside_the_margin_is_let_be_however_sure():
    measures = tasks("stable", range(100)) + tasks("candidate", range(60)) + tasks("candidate", range(60, 100), FAILED)
    assert (finding(measures), finding(measures, structs.replace(SPLIT, margin=0.5))) == ("worse", "no_clear_harm")


def test_the_report_goes_by_day_and_marks_a_thin_one():
    measures = [m for side in ("stable", "candidate") for m in tasks(side, range(30), canary=SHADOW)]
    measures += tasks("stable", [30], canary=SHADOW, at=DAY) + tasks("candidate", [30], FAILED, SHADOW, DAY)
    report = make_report(SHADOW, None, count(SHADOW, measures, DAY), {})
    assert [(s.day, s.too_little_data, s.agreement.count, s.candidate.failures.count) for s in report.days] == [
        ("1970-01-01", False, 30, 0),
        ("1970-01-02", True, 0, 1),
    ]
    assert "too little data on accuracy" in report.verdict.reason
