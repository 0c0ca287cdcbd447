"""Routes by a vote of the most similar past tickets. There is nothing to train: an added ticket votes at once."""

from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from planbus import Hit, NoEmbedderError, PlanbusError, Result, Step

COMPLAINT_CHARS = 20_000
VOTERS = 30
BALLOTS = {"keyword": (1, 12), "vector": (3, 24)}
"""Each kind of search holds its own vote, since they err on different tickets: its weight, and its sharpness. A ticket
counts as its similarity to that power, so one that is very like the complaint outvotes many that are a little.
"""
NO_MATCH = 0.3
"""The similarity of one more voter, who abstains. Without it, a complaint unlike any other could win a sure vote."""
UNKNOWN = "unknown"
ACCURACY, ROUTED = 0.97, 0.85


def vote(found: dict[str, list[Hit]]) -> Result:
    """The confidence is the winner's share of the votes."""
    shares: dict[str, float] = defaultdict(float)
    evidence: dict[str, str] = {}
    all_weight = sum(BALLOTS[strategy][0] for strategy in found)
    for strategy, hits in found.items():
        weight, sharpness = BALLOTS[strategy]
        whole = sum(hit.score**sharpness for hit in hits) + NO_MATCH**sharpness
        for hit in hits:
            label = _label(hit)
            shares[label] += hit.score**sharpness / whole * weight / all_weight
            evidence.setdefault(label, f"like {_ticket(hit)}: {hit.text[:200]}")
    best = sorted(shares, key=lambda label: -shares[label])[:3] or [UNKNOWN]
    lines = [f"{label} ({shares[label]:.0%}), {evidence[label]}" for label in best if label in evidence]
    return Result(best[0], round(shares[best[0]], 3), lines)


async def _voters(step: Step, text: str, without: str | None = None) -> dict[str, list[Hit]]:
    found = {}
    for strategy in BALLOTS:
        with suppress(NoEmbedderError):
            hits = await step.search("past_tickets", text, strategy=strategy, top_k=VOTERS + 1)
            found[strategy] = [hit for hit in hits if _ticket(hit) != without][:VOTERS]
    return found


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
    return vote(await _voters(step, complaint))


async def reclassify(step: Step) -> Result:
    ticket = step.item
    if not isinstance(ticket, dict) or not all(ticket.get(key) for key in ("id", "text", "label")):
        raise PlanbusError("each of `tickets` needs an `id`, a `text` and a `label`")
    voted = vote(await _voters(step, str(ticket["text"]), without=str(ticket["id"])))
    return Result("right" if voted.conclusion == str(ticket["label"]) else "wrong", voted.confidence)


class Cut(NamedTuple):
    threshold: float
    routed: float
    accuracy: float


def choose_threshold(step: Step) -> Result:
    """The highest that routes enough, with two standard errors to spare. All other room goes to accuracy, which past
    tickets overstate, since many have a near copy. Where none is both, accuracy wins.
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
    enough = share + 2 * (share * (1 - share) / len(results)) ** 0.5
    chosen = ([cut for cut in accurate if cut.routed >= enough] or accurate[:1])[-1]._asdict()
    text = "At {threshold}, {routed:.1%} need no person, and {accuracy:.1%} of those are right.".format(**chosen)
    return Result(str(chosen["threshold"]), 1, output={"text": text, **chosen})
