"""Rule matching. `rules.jsonl` is both this table and the knowledge base that a model searches."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from planbus import Result, Step

from .fields import COMPLAINTS, Fields, slug
from .findings import PARTIES, RECORD, RULE, CannotTellError, agent
from .journeys import first, read_scans


class Rule(NamedTuple):
    id: str
    title: str
    """The complaints that it covers."""
    text: str
    party: str | None = None
    within_days: int | None = None
    categories: Sequence[str] = ()
    presumption: bool = False


RULES = [Rule(**json.loads(line)) for line in Path(__file__).with_name("rules.jsonl").read_bytes().splitlines() if line]


@agent
async def match_rules(step: Step) -> Result:
    data = Fields(step.data)
    complaint, facts = data.choice("complaint", COMPLAINTS), ""
    for rule in (rule for rule in RULES if complaint in map(slug, rule.title.split(","))):
        if rule.categories and slug(data.text("category")) not in rule.categories:
            continue
        if rule.within_days is not None:
            days = days_to_claim(data)
            facts = f" (claimed on day {days})"
            if days > rule.within_days:
                continue
        result = Result(rule.party or "the records decide", RULE, [f"rule {rule.id}: {rule.text}{facts}"])
        return unless_rebutted(result, step) if rule.presumption else result
    raise CannotTellError(f"no rule covers {complaint}")


def unless_rebutted(presumed: Result, step: Step) -> Result:
    """When asked again, a presumption gives way to a record that names another party."""
    for name in step.disputed:
        other = step.inputs[name]
        if other.conclusion in PARTIES and other.conclusion != presumed.conclusion and other.confidence >= RECORD:
            return Result(f"gives way to {name}", RULE, [*presumed.evidence, *other.evidence])
    return presumed


def days_to_claim(data: Fields) -> int:
    if not (arrival := first(read_scans(data), "delivered", "signed_for")):
        raise CannotTellError("the rules count from delivery, and no scan shows one")
    if (days := (data.day("claimed_on") - arrival.day).days) < 0:
        raise CannotTellError(f"the claim is dated before the delivery on {arrival.day}")
    return days
