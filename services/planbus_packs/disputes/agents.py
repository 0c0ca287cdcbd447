"""The order check, precedent, the risk review and the refund, as functions."""

import re
from collections import defaultdict
from decimal import Decimal
from typing import Any

from planbus import Result, Step, ToolError

from .fields import COMPLAINTS, Fields, slug
from .findings import LEANS, PARTIES, PRECEDENT, RECORD, RULE, UNKNOWN, CannotTellError, agent

LEAST_SHARE = 0.75
MOST_AT_STAKE = 500
MANY_CLAIMS = 3

# What a party's own words concede. A model reads any wording, and this only a line that starts in one of these ways.
ADMISSIONS = {
    "buyer": re.compile(r"(sorry|never mind)?[\W]*i (have found|found|dropped|broke) (it|the parcel)\b[^?]*", re.I),
    "seller": re.compile(r"(sorry)?[\W]*(that was our mistake|we sent the wrong|we forgot to)\b[^?]*", re.I),
}


async def order_of(step: Step) -> dict[str, Any]:
    try:
        order: dict[str, Any] = await step.call_tool("get_order")
    except ToolError as error:
        raise CannotTellError(str(error)) from None
    return order


@agent
async def check_order(step: Step) -> Result:
    data = Fields(step.data)
    if "order_id" in data and "ordered" not in data:
        data = Fields(await order_of(step))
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


@agent
async def recall_cases(step: Step) -> Result:
    similar = await step.search("cases", Fields(step.data).text("claim"))
    evidence = [f"case {hit.document} fell to the {hit.data['verdict']}: {hit.text}" for hit in similar]
    votes: dict[str, float] = defaultdict(float)
    for hit in similar:
        votes[hit.data["verdict"]] += hit.score
    for party, weight in votes.items():
        if weight >= LEAST_SHARE * sum(votes.values()):
            # A finding, not a vote: how a claim is worded must not decide it without a risk review.
            return Result(f"{LEANS}{party}", PRECEDENT, evidence)
    return Result("no clear precedent", PRECEDENT, evidence)


@agent
async def review_risk(step: Step) -> Result:
    data, findings = Fields(step.data), [step.inputs[name] for name in step.disputed]
    risks = []
    if (charged := data.number("charged")) > MOST_AT_STAKE:
        risks.append(f"{charged:.2f} is at stake, over the limit of {MOST_AT_STAKE}")
    if (claims := data.number("claims_this_year")) >= MANY_CLAIMS:
        risks.append(f"the buyer has made {claims} claims this year")
    unsure = [f"{name} cannot tell" for name in step.disputed if step.inputs[name].conclusion == UNKNOWN]
    if risks:
        raise CannotTellError("; ".join(unsure + risks))
    if unsure:
        return await admission(step, "; ".join(unsure))
    votes = [found for found in findings if found.conclusion.removeprefix(LEANS) in PARTIES]
    if not votes:
        return await admission(step, "no record, rule or precedent names a party")
    best = max(votes, key=lambda found: found.confidence)
    party = best.conclusion.removeprefix(LEANS)
    against = [found for found in votes if found.conclusion.removeprefix(LEANS) != party]
    if any(found.confidence == best.confidence for found in against):
        return await admission(step, "the evidence is as strong on one side as on the other")
    overruled = [f"overruled: {line}" for found in against for line in found.evidence]
    reason = f"the strongest evidence stands, as only {charged:.2f} is at stake and the buyer seldom claims"
    return Result(party, min(best.confidence, RULE), [*best.evidence, *overruled], reason=reason)


async def admission(step: Step, doubt: str) -> Result:
    """The chat log is private, so it is fetched only when the records leave this doubt."""
    chat = await step.call_tool("read_chat") if "order_id" in Fields(step.data) else []
    said = {line["party"]: line["text"] for line in chat if ADMISSIONS[line["party"]].fullmatch(line["text"])}
    if len(said) != 1:
        raise CannotTellError(doubt)
    ((party, words),) = said.items()
    return Result(party, RULE, [f"the {party} wrote: {words}"], reason=f"{doubt}, and the chat log settles it")


@agent
async def refund_buyer(step: Step) -> Result:
    """The amount comes from the shop's own record, and never from the task or a model."""
    payer = next((found.conclusion for found in step.inputs.values() if found.conclusion in PARTIES), "buyer")
    if payer == "buyer":
        return Result("no refund", RECORD, ["neither the seller nor the carrier is responsible"])
    order = Fields(await order_of(step))
    amount = min(owed(Fields(step.data).choice("complaint", COMPLAINTS), order), order.number("charged"))
    if (amount := amount - order.number("refunded")) <= 0:
        return Result("no refund", RECORD, ["the buyer has had all that is owed"])
    try:
        await step.call_tool("refund", amount=float(amount), payer=payer)
    except ToolError as error:
        return Result("no refund", RECORD, [str(error)])
    return Result(f"refunded {amount:.2f}", RECORD, [f"the {payer} pays for it"])


def owed(complaint: str, order: Fields) -> Decimal:
    ordered = Fields(order["ordered"])
    price, quantity, shipping = (ordered.number(name) for name in ("price", "quantity", "shipping"))
    short = quantity - Fields(order["packed"]).number("quantity")
    if complaint == "late":
        return shipping
    if complaint == "overcharged":
        return order.number("charged") - quantity * price - shipping
    return short * price if complaint == "incomplete" and short > 0 else order.number("charged")
