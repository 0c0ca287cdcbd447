"""The steps that rest on records. They are the same with a model and without."""

from datetime import date
from typing import Any

import cel
from pydantic import ValidationError

from planbus import Result, Step

from .application import Application, Owner, as_number, same_person, words

LEAST_CONFIDENCE = 0.7
ADULT = 18
RISKS = ("low", "high", "prohibited")


async def check_credentials(step: Step) -> Result:
    try:
        form = Application.model_validate(step.data)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()[:20])
        return Result("cannot be checked", 1, [problem.replace("Value error, ", "") for problem in problems])
    if young := [n for n, owner in enumerate(form.owners) if not _is_adult(owner.born, step.today)]:
        return Result("cannot be checked", 1, [f"owners.{n}.born: an owner must be {ADULT} or older" for n in young])
    company = await step.call_tool("get_company", number=as_number(form.registration_number))
    if company is None:
        return Result("cannot be checked", 1, [f"registration_number: the register has no {form.registration_number}"])
    if words(form.legal_name) != words(company["name"]):
        return Result("cannot be checked", 1, ["legal_name: the register has another name under this number"])
    if company["status"] != "active":
        return Result("out of business", 1, [f"the register lists the company as {company['status']}"])
    output = {"registered_scope": company["scope"], "facts": _facts(form, company, step.today)}
    return Result("registered", 1, [f"an active company since {company['registered_on']}"], output=output)


def _is_adult(born: date, today: date) -> bool:
    return (born.year + ADULT, born.month, born.day) <= (today.year, today.month, today.day)


def _facts(form: Application, company: dict[str, Any], today: date) -> dict[str, Any]:
    """What a risk rule's condition may name."""
    held = {permit["number"]: permit for permit in company["permits"]}
    shown = [held.get(as_number(number)) for number in form.permits or ()]
    days_left = [
        (permit["kind"], (date.fromisoformat(permit["expires_on"]) - today).days) for permit in shown if permit
    ]
    return {
        "company_days": (today - date.fromisoformat(company["registered_on"])).days,
        "capital": company["capital"],
        "monthly_volume": form.monthly_volume,
        "account_is_own": words(form.account_holder) == words(company["name"]),
        "representative_is_owner": any(same_person(owner.name, company["representative"]) for owner in form.owners),
        "declared_share": sum(owner.share for owner in form.owners),
        "closed_shops": sum(shop["closed_for"] is not None for shop in company["shops"]),
        "valid_permits": [kind for kind, days in days_left if days >= 0],
        "permit_days_left": [days for _, days in days_left],
        "foreign_permits": shown.count(None),
    }


async def screen_owner(step: Step) -> Result:
    """Its evidence has no name in it, since the summarizer's model reads it."""
    owner = Owner.model_validate(step.item)
    found = await step.call_tool("screen_person", name=owner.name, born=owner.born.isoformat())
    evidence = [f"is on the {name} list" for name in found["lists"]]
    evidence += [f"had shop {shop['merchant_id']} closed for {shop['closed_for']}" for shop in found["closed_shops"]]
    return Result("listed" if evidence else "not listed", 1, evidence)


async def apply_rules(step: Step) -> Result:
    found, company = step.inputs["category"], step.inputs["credentials"].output
    known = {category["code"]: category["risk"] for category in await step.call_tool("list_categories")}
    named = dict.fromkeys(code.strip().lower() for code in found.output["categories"])
    codes = [code for code in named if code in known]
    concerns = [f"{code} is a {known[code]}-risk category" for code in codes if known[code] == "high"]
    concerns += [f"{code} may not be sold here" for code in codes if known[code] == "prohibited"]
    if found.conclusion != "identified" or found.confidence < LEAST_CONFIDENCE or not codes or len(codes) < len(named):
        concerns.append(f"the category is unclear: {_said(found)}")
    risk = max((known[code] for code in codes), key=RISKS.index, default="low")
    rules = await step.call_tool("list_rules", groups=["all", *RISKS[: RISKS.index(risk) + 1], *codes])
    concerns += filter(None, (_test(rule, company["facts"]) for rule in rules if rule["condition"]))
    to_read = [{key: rule[key] for key in ("id", "text", "phrases")} for rule in rules if not rule["condition"]]
    output = {"risk": risk, "categories": codes, "registered_scope": company["registered_scope"], "to_read": to_read}
    return Result(f"{risk} risk", 1, concerns, output=output)


def _test(rule: dict[str, Any], facts: dict[str, Any]) -> str | None:
    """A rule that is written wrongly must not let a merchant through."""
    try:
        if cel.evaluate(rule["condition"], facts) is True:
            return None
    except Exception:  # CEL raises a different class for each kind of mistake
        return f"{rule['id']} cannot be tested; its condition may name only {', '.join(facts)}"
    return f"{rule['id']} is broken: {rule['text']}"


def _said(result: Result) -> str:
    return "; ".join(result.evidence) or result.reason or "no reason was given"


async def decide(step: Step) -> Result:
    """Only the register can reject. Whatever else is found goes to a person."""
    credentials = step.inputs["credentials"]
    if credentials.conclusion != "registered":
        return _decision(
            "reject" if credentials.conclusion == "out of business" else "incomplete", credentials.evidence
        )
    rules, concerns = step.inputs["rules"], []
    for number, owner in enumerate(_items(step, "owner"), 1):
        concerns += [f"owner {number} {line}" for line in owner.evidence]
    queue = "compliance" if concerns else "general" if rules.output["risk"] == "low" else "high_risk"
    concerns += rules.evidence
    for rule, read in zip(rules.output["to_read"], _items(step, "read"), strict=True):
        if read.conclusion in ("broken", "unclear") or read.confidence < LEAST_CONFIDENCE:
            state = "is broken" if read.conclusion == "broken" else "may be broken"
            concerns.append(f"{rule['id']} {state}: {rule['text']} ({_said(read)})")
    about = {"risk": rules.output["risk"], "categories": rules.output["categories"]}
    if concerns:
        return _decision("manual_review", concerns, queue=queue, **about)
    sells = f"it sells {', '.join(about['categories'])}, and no rule was found broken"
    return _decision("approve", [*credentials.evidence, sells], **about)


def _items(step: Step, name: str) -> list[Result]:
    return [Result(**result) for result in step.inputs[name].output.get("results", ())]


def _decision(conclusion: str, evidence: list[str], **output: Any) -> Result:
    return Result(conclusion, 1, evidence, output=output | {"text": "\n".join(evidence)})


async def open_ticket(step: Step) -> Result:
    decided = step.inputs["decide"]
    merchant_id, queue = str(step.data["merchant_id"]).strip(), decided.output["queue"]
    ticket = await step.call_tool("open_ticket", merchant_id=merchant_id, queue=queue, concerns=decided.evidence)
    evidence = [*decided.evidence, f"Ticket {ticket['ticket_id']} is in the {queue} queue."]
    return _decision(decided.conclusion, evidence, **decided.output, ticket_id=ticket["ticket_id"])
