"""The agents of `quick_dispute`, and the tools of `dispute`. The shop, its rules and its past cases are made up."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple

from planbus import Result, Step

PARTIES = ("buyer", "seller", "carrier")
UNKNOWN = "unknown"
LEANS = "leans "

# Confidence says what a finding rests on, which is how the agents and the reviewer weigh each other.
RECORD, RULE, PRECEDENT, DOUBT = 0.95, 0.8, 0.7, 0.3


# Reading fields


class CannotTellError(Exception):
    """The data does not support an answer."""


def agent(judge: Callable[[Step], Result]) -> Callable[[Step], Awaitable[Result]]:
    """Turns CannotTellError into low confidence, which brings in the reviewer and then a person."""

    @wraps(judge)
    async def run(step: Step) -> Result:
        try:
            return judge(step)
        except CannotTellError as error:
            return Result(UNKNOWN, DOUBT, [str(error)], reason=str(error))

    return run


def slug(value: object) -> str:
    """'Not received' and 'NOT-RECEIVED' are both not_received."""
    return "_".join(re.findall(r"[^\W_]+", str(value).casefold()))


class Fields:
    """Reads the forms that have one meaning. Any other, such as 03/04/2026 or 1,299, is refused by name."""

    def __init__(self, values: object, place: str = "") -> None:
        if not isinstance(values, dict):
            raise CannotTellError(f"{place} must be an object")
        self.values = {slug(key): value for key, value in values.items() if value not in (None, "")}
        self.prefix = f"{place}." if place else ""

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def __getitem__(self, name: str) -> Any:
        if name not in self.values:
            raise CannotTellError(f"{self.prefix}{name} is missing")
        return self.values[name]

    def refuse(self, name: str, wanted: str) -> CannotTellError:
        return CannotTellError(f"{self.prefix}{name} is {self[name]!r:.60}, which is not {wanted}")

    def text(self, name: str) -> str:
        if type(self[name]) not in (str, int) or not slug(self[name]):
            raise self.refuse(name, "text")
        return str(self[name]).strip()

    def choice(self, name: str, choices: tuple[str, ...]) -> str:
        if (found := slug(self.text(name))) not in choices:
            raise self.refuse(name, f"one of {', '.join(choices)}")
        return found

    def number(self, name: str) -> Decimal:
        pattern = r"[$€£¥]? ?(\d{1,15}(?:\.\d{1,20})?|\d{1,3}(?:,\d{3}){1,4}\.\d+)"
        if not (match := re.fullmatch(pattern, str(self[name]).strip())):
            raise self.refuse(name, "a number such as 1299.50")
        return Decimal(match[1].replace(",", ""))

    def day(self, name: str) -> date:
        written = str(self[name]).strip()
        with suppress(ValueError):
            return datetime.fromisoformat(written).date()
        for form in ("%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"):
            with suppress(ValueError):
                return datetime.strptime(written, form).date()
        raise self.refuse(name, "a date such as 2026-03-04")


COMPLAINTS = ("not_received", "late", "damaged", "defective", "wrong_item", "incomplete", "overcharged", "unwanted")
EVENTS = ("label_created", "picked_up", "in_transit", "damaged", "bad_address", "refused", "delivered", "signed_for")


class Scan(NamedTuple):
    day: date
    event: str
    kg: Decimal | None


def read_scans(data: Fields) -> list[Scan]:
    if not isinstance(data["tracking"], list):
        raise data.refuse("tracking", "a list of scans")
    rows = [Fields(row, f"tracking[{index}]") for index, row in enumerate(data["tracking"])]
    scans = [Scan(r.day("date"), r.choice("event", EVENTS), r.number("kg") if "kg" in r else None) for r in rows]
    # Carriers list scans in either order. Within a day, EVENTS has the order of a journey.
    return sorted(scans, key=lambda scan: (scan.day, EVENTS.index(scan.event)))


def first(scans: list[Scan], *events: str) -> Scan | None:
    return next((scan for scan in scans if scan.event in events), None)


# Order extraction


@agent
def check_order(step: Step) -> Result:
    data = Fields(step.data)
    ordered, packed = Fields(data["ordered"], "ordered"), Fields(data["packed"], "packed")
    sku, quantity, charged = ordered.text("sku"), ordered.number("quantity"), data.number("charged")
    due = quantity * ordered.number("price") + ordered.number("shipping")
    faults = []
    if slug(packed.text("sku")).replace("_", "") != slug(sku).replace("_", ""):
        faults.append(f"{sku} was ordered, but {packed.text('sku')} was packed")
    if packed.number("quantity") < quantity:
        faults.append(f"{quantity} were ordered, but {packed.number('quantity')} packed")
    if charged - due >= Decimal("0.01"):
        faults.append(f"{charged:.2f} was charged, but {due:.2f} was due")
    if faults:
        return Result("seller", RECORD, faults)
    return Result("order as agreed", RECORD, [f"{quantity} of {sku} packed, and {charged:.2f} charged"])


# Logistics analysis

LOST_AFTER_DAYS = 7
SCALE_TOLERANCE = Decimal("0.1")


@agent
def trace_parcel(step: Step) -> Result:
    data = Fields(step.data)
    complaint, scans = data.choice("complaint", COMPLAINTS), read_scans(data)
    weights = [scan.kg for scan in scans if scan.kg]
    if complaint in ("damaged", "defective") and (damage := first(scans, "damaged")):
        return Result("carrier", RECORD, [f"the carrier scanned the parcel as damaged on {damage.day}"])
    if complaint == "incomplete" and weights and weights[-1] < weights[0] * (1 - SCALE_TOLERANCE):
        return Result("carrier", RECORD, [f"the parcel went from {weights[0]} kg to {weights[-1]} kg on the way"])
    if complaint not in ("not_received", "late"):
        return Result("clean journey", RECORD, [f"none of {len(scans)} scans bears on the complaint"])
    if fault := first(scans, "bad_address", "refused"):
        return Result("buyer", RECORD, [f"the parcel was scanned as {fault.event} on {fault.day}"])
    arrival = first(scans, "signed_for") or first(scans, "delivered")
    if arrival is None:
        return judge_absence(data, scans)
    if complaint == "late":
        return judge_delay(data, scans, arrival)
    if arrival.event == "signed_for":
        return Result("buyer", RECORD, [f"the parcel was signed for on {arrival.day}"])
    raise CannotTellError(f"the parcel was scanned as delivered on {arrival.day}, but nobody signed for it")


def judge_absence(data: Fields, scans: list[Scan]) -> Result:
    claimed = data.day("claimed_on")
    if all(scan.event == "label_created" for scan in scans):
        if claimed <= (ship_by := data.day("ship_by")):
            raise CannotTellError(f"the seller has until {ship_by} to ship")
        return Result("seller", RECORD, [f"the parcel was due out by {ship_by}, and the carrier never got it"])
    if (silence := (claimed - scans[-1].day).days) < LOST_AFTER_DAYS:
        raise CannotTellError(f"the parcel was scanned on {scans[-1].day}, and may yet arrive")
    return Result("carrier", RECORD, [f"no scan in the {silence} days after {scans[-1].day}, so the parcel is lost"])


def judge_delay(data: Fields, scans: list[Scan], arrival: Scan) -> Result:
    if (delay := (arrival.day - data.day("deliver_by")).days) <= 0:
        return Result("buyer", RECORD, [f"the parcel arrived in time, on {arrival.day}"])
    if not (pickup := first(scans, "picked_up")):
        raise CannotTellError("the parcel was late, but no scan says when the carrier got it")
    sellers = min(delay, max(0, (pickup.day - data.day("ship_by")).days))
    evidence = f"days late: {delay}, of which {sellers} before pickup and {delay - sellers} in transit"
    if sellers * 2 == delay:
        raise CannotTellError(evidence)
    return Result("seller" if sellers * 2 > delay else "carrier", RECORD, [evidence])


# Rule matching


class Rule(NamedTuple):
    number: str
    complaints: tuple[str, ...]
    party: str | None
    text: str
    within_days: int | None = None
    """From delivery to the claim."""
    categories: tuple[str, ...] = ()
    presumption: bool = False


RULES = (
    Rule("1.1", ("not_received", "late"), None, "the scans decide a loss or a delay"),
    Rule("2.1", ("damaged",), "seller", "damage reported in 7 days is presumed bad packing", 7, presumption=True),
    Rule("2.2", ("damaged",), "buyer", "damage must be reported in 7 days"),
    Rule("3.1", ("defective",), "seller", "electronics have a year's warranty", 365, ("electronics",), True),
    Rule("3.2", ("defective",), "seller", "goods have a 30-day warranty", 30, presumption=True),
    Rule("3.3", ("defective",), "buyer", "the warranty has run out"),
    Rule("4.1", ("wrong_item", "incomplete"), None, "the packing record and the weights decide, for 14 days", 14),
    Rule("4.2", ("wrong_item", "incomplete"), "buyer", "a wrong or short delivery must be reported in 14 days"),
    Rule("5.1", ("overcharged",), None, "the order record decides a charge"),
    Rule("6.1", ("unwanted",), "buyer", "a buyer who changes their mind pays for the return"),
)


def look_up_rules(complaint: str) -> list[dict[str, Any]]:
    """All the rules if the complaint is not a known one, so that a model can still find its way."""
    return [rule._asdict() for rule in [rule for rule in RULES if slug(complaint) in rule.complaints] or RULES]


@agent
def match_rules(step: Step) -> Result:
    data = Fields(step.data)
    complaint, facts = data.choice("complaint", COMPLAINTS), ""
    for rule in (rule for rule in RULES if complaint in rule.complaints):
        if rule.categories and slug(data.text("category")) not in rule.categories:
            continue
        if rule.within_days is not None:
            days = days_to_claim(data)
            facts = f" (claimed on day {days})"
            if days > rule.within_days:
                continue
        result = Result(rule.party or "the records decide", RULE, [f"rule {rule.number}: {rule.text}{facts}"])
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


# Similar past cases: TF-IDF vectors, compared by cosine

NEIGHBOURS = 3
LEAST_SIMILARITY = 0.25
LEAST_SHARE = 0.75


def terms(text: str) -> list[str]:
    """Five letters of a word are stem enough to join 'cracked' with 'cracks'."""
    return [word[:5] for word in slug(text).split("_") if len(word) > 2]


CASES = [json.loads(line) for line in Path(__file__).with_name("past_cases.jsonl").read_bytes().splitlines()]
CASES_WITH = Counter(term for case in CASES for term in set(terms(case["claim"])))


def vector(text: str) -> dict[str, float]:
    counts = Counter(terms(text))
    weights = {term: count * math.log((len(CASES) + 2) / (CASES_WITH[term] + 1)) for term, count in counts.items()}
    length = math.hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}


VECTORS = [vector(case["claim"]) for case in CASES]


def search_cases(text: str) -> list[dict[str, Any]]:
    query = vector(text)
    scores = [sum(query[term] * known[term] for term in query if term in known) for known in VECTORS]
    ranked = sorted(zip(scores, CASES, strict=True), key=lambda pair: -pair[0])[:NEIGHBOURS]
    return [case | {"similarity": round(score, 2)} for score, case in ranked if score >= LEAST_SIMILARITY]


@agent
def recall_cases(step: Step) -> Result:
    similar = search_cases(Fields(step.data).text("claim"))
    evidence = [
        f"case {c['id']} ({c['similarity']:.0%} alike) fell to the {c['verdict']}: {c['claim']}" for c in similar
    ]
    votes: dict[str, float] = defaultdict(float)
    for case in similar:
        votes[case["verdict"]] += case["similarity"]
    for party, weight in votes.items():
        if weight >= LEAST_SHARE * sum(votes.values()):
            # A finding, not a vote: how a claim is worded must not decide it without a risk review.
            return Result(f"{LEANS}{party}", PRECEDENT, evidence)
    return Result("no clear precedent", PRECEDENT, evidence)


# Risk review

MOST_AT_STAKE = 500
MANY_CLAIMS = 3


@agent
def review_risk(step: Step) -> Result:
    data, findings = Fields(step.data), [step.inputs[name] for name in step.disputed]
    doubts = [f"{name} cannot tell" for name in step.disputed if step.inputs[name].conclusion == UNKNOWN]
    if (charged := data.number("charged")) > MOST_AT_STAKE:
        doubts.append(f"{charged:.2f} is at stake, over the limit of {MOST_AT_STAKE}")
    if (claims := data.number("claims_this_year")) >= MANY_CLAIMS:
        doubts.append(f"the buyer has made {claims} claims this year")
    if doubts:
        raise CannotTellError("; ".join(doubts))
    votes = [found for found in findings if found.conclusion.removeprefix(LEANS) in PARTIES]
    if not votes:
        raise CannotTellError("no record, rule or precedent names a party")
    best = max(votes, key=lambda found: found.confidence)
    party = best.conclusion.removeprefix(LEANS)
    against = [found for found in votes if found.conclusion.removeprefix(LEANS) != party]
    if any(found.confidence == best.confidence for found in against):
        raise CannotTellError("the evidence is as strong on one side as on the other")
    overruled = [f"overruled: {line}" for found in against for line in found.evidence]
    reason = f"the strongest evidence stands, as only {charged:.2f} is at stake and the buyer seldom claims"
    return Result(party, min(best.confidence, RULE), [*best.evidence, *overruled], reason=reason)
