"""Routes by a vote of the most similar past tickets. There is nothing to train: an added ticket votes at once."""

from collections import defaultdict
from typing import NamedTuple

from planbus import Hit, PlanbusError, Result, Step

COMPLAINT_CHARS = 20_000
VOTERS = 30
SHARPNESS = 12
"""A vote weighs its similarity to this power, so one ticket that is very like it outvotes many that are a little."""
NO_MATCH = 0.3
"""The similarity of one more voter, who abstains. Without it, a complaint unlike any other could win a sure vote."""
UNKNOWN = "unknown"
ACCURACY, ROUTED = 0.97, 0.85


def vote(hits: list[Hit]) -> Result:
    """The confidence is the winner's share of all the weight."""
    weights: dict[str, float] = defaultdict(float)
    evidence: dict[str, str] = {}
    for hit in hits[:VOTERS]:
        label = _label(hit)
        weights[label] += hit.score**SHARPNESS
        evidence.setdefault(label, f"like {_ticket(hit)}: {hit.text[:200]}")
    whole = sum(weights.values()) + NO_MATCH**SHARPNESS
    shares = {label: round(weights[label] / whole, 3) for label in sorted(weights, key=lambda label: -weights[label])}
    winner = next(iter(shares), UNKNOWN)
    return Result(winner, shares.get(winner, 0), [f"{c} ({shares[c]:.0%}), {evidence[c]}" for c in list(shares)[:3]])


def _column(hit: Hit, *names: str) -> str:
    return next((str(value).strip() for name, value in hit.data.items() if name.casefold() in names and value), "")


def _ticket(hit: Hit) -> str:
    """A line of JSON is a document, but a sheet's row only has its column."""
    return _column(hit, "id") or hit.document


def _label(hit: Hit) -> str:
    if label := _column(hit, "label", "category"):
        return label
    raise PlanbusError(f"the past ticket {_ticket(hit)} has no `label`; add it again with its category there")


async def classify(step: Step) -> Result:
    complaint = step.data.get("complaint")
    if not isinstance(complaint, str) or not 0 < len(complaint.strip()) <= COMPLAINT_CHARS:
        raise PlanbusError(f"the context needs `complaint`, a text of at most {COMPLAINT_CHARS} characters")
    return vote(await step.search("past_tickets", complaint, top_k=VOTERS))


async def reclassify(step: Step) -> Result:
    ticket = step.item
    if not isinstance(ticket, dict) or not all(ticket.get(key) for key in ("id", "text", "label")):
        raise PlanbusError("each of `tickets` needs an `id`, a `text` and a `label`")
    hits = await step.search("past_tickets", str(ticket["text"]), top_k=VOTERS + 1)
    voted = vote([hit for hit in hits if _ticket(hit) != str(ticket["id"])])
    return Result("right" if voted.conclusion == str(ticket["label"]) else "wrong", voted.confidence)


class Cut(NamedTuple):
    threshold: float
    routed: float
    accuracy: float


def choose_threshold(step: Step) -> Result:
    """Midway between the lowest that is accurate enough and the highest that routes enough, to leave room for chance
    on both sides. Where none is both, accuracy wins.
    """
    results, cuts = step.inputs["ticket"].output["results"], []
    for threshold in (percent / 100 for percent in range(1, 100)):
        if routed := [result["conclusion"] == "right" for result in results if result["confidence"] >= threshold]:
            cuts.append(Cut(threshold, len(routed) / len(results), sum(routed) / len(routed)))
    accuracy, share = step.data.get("accuracy", ACCURACY), step.data.get("routed", ROUTED)
    if not all(isinstance(target, int | float) and 0 <= target <= 1 for target in (accuracy, share)):
        raise PlanbusError("`accuracy` and `routed` are shares from 0 to 1, such as 0.97")
    accurate = [cut for cut in cuts if cut.accuracy >= accuracy]
    if not accurate:
        return Result("none", 1, output={"text": f"No threshold is {accuracy:.0%} right. Add tickets, or an embedder."})
    both = [cut for cut in accurate if cut.routed >= share] or accurate[:1]
    chosen = both[len(both) // 2]._asdict()
    text = "At {threshold}, {routed:.1%} need no person, and {accuracy:.1%} of those are right.".format(**chosen)
    return Result(str(chosen["threshold"]), 1, output={"text": text, **chosen})
