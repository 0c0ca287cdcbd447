"""What follows the routing: the ticket, and a comment that gives its owner a head start."""

import re
from typing import Any

from planbus import Result, Step, ToolError

MOST_IDS = 3
DIAGNOSTICS = {
    "trace_payout": ("payout", r"\bPO-\d+"),
    "check_payment": ("order", r"\bA-\d+"),
    "check_domain": ("domain", r"(?<![\w@.-])(?:[a-z0-9-]+\.)+[a-z]{2,}(?![\w.-]*@)"),
}
"""Each tool's argument, and how it is written in a complaint."""


async def file(step: Step) -> Result:
    routed = step.inputs.get("triage") or step.inputs["classify"]
    category, routed_by = routed.conclusion, "person" if "triage" in step.inputs else "vote"
    desk = await step.call_tool("get_owner", category=category)
    filed = await step.call_tool("file_ticket", category=category, owner=desk["owner"], routed_by=routed_by)
    text = f"Ticket {filed['ticket']} is with {desk['owner']}."
    return Result(category, routed.confidence, routed.evidence, output=desk | filed | {"text": text})


async def quote(step: Step) -> Result:
    hits = await step.search("product_help", step.data["complaint"], top_k=1)
    if not hits:
        return Result("nothing", 1)
    text = f"This may help: {' '.join(hits[0].text.split())} [1]"
    return Result("found", 1, output={"text": text, "citations": [hits[0].citation]})


async def probe(step: Step) -> Result:
    tool = step.inputs["file"].output["diagnostic"]
    if tool not in DIAGNOSTICS:
        return Result("nothing", 1, reason="This category has no diagnostic tool.")
    argument, pattern = DIAGNOSTICS[tool]
    named = list(dict.fromkeys(re.findall(pattern, step.data["complaint"], re.IGNORECASE)))[:MOST_IDS]
    problems = [] if named else [f"The complaint names no {argument}. Ask the customer for it."]
    for value in named:
        try:
            await step.call_tool(tool, **{argument: value})
        except ToolError as error:
            problems.append(str(error))
    return Result("found" if step.cards else "nothing", 1, reason=" ".join(problems))


async def comment(step: Step) -> Result:
    filed = step.inputs["file"]
    body = _answer(step.inputs["answer"]) if "answer" in step.inputs else _findings(step.inputs["diagnose"])
    await step.call_tool("add_comment", ticket=filed.output["ticket"], body=body)
    output = filed.output | {"comment": body, "text": f"{filed.output['text']}\n{body}"}
    return Result(filed.conclusion, filed.confidence, filed.evidence, output=output)


def _answer(draft: Result) -> str:
    if not (citations := draft.output.get("citations")):
        return "The help pages hold no answer to this."
    sources = (f"[{number}] {source['document']}: {source['heading']}" for number, source in enumerate(citations, 1))
    return "\n".join([draft.output["text"], *sources])


def _findings(diagnosis: Result) -> str:
    """Only a tool's own reply can be a card, so no finding here is a model's invention."""
    cards: list[dict[str, Any]] = diagnosis.output.get("cards", [])
    lines = [
        f"{card['options']['title']}: {'; '.join(f'{key} {value}' for key, value in row.items() if value is not None)}"
        for card in cards
        for row in card["data"]
    ]
    return "\n".join(filter(None, [*(lines or ["No diagnostic gave a finding."]), diagnosis.reason]))
