"""What tests of the bundled `disputes` pack share. The verdicts are model-labelled, like the samples."""

import json

from planbus_packs import bundled

PACK = bundled()["disputes"]
SAMPLES, MODEL_SAMPLES = (
    [json.loads(line) for line in (PACK / name).read_text("utf-8").splitlines()]
    for name in ("samples.jsonl", "model_samples.jsonl")
)

VERDICTS = {
    "lost-parcel": "carrier",
    "wrong-size": "seller",
    "changed-mind": "buyer",
    "shipped-late": "seller",
    "lighter-box": "carrier",
    "dead-earbuds": "seller",
    "cracked-teapot": "carrier",
    "reported-late": "carrier",
    "with-a-neighbour": "buyer",
    "missing-laptop": None,  # these wait for a person, so they have no outcome
    "refund-towels": None,
}
MODEL_VERDICTS = {"stuck-kettle": "carrier", "billed-twice": "seller", "unwanted-tent": "buyer"}

AGENTS = ("order", "logistics", "rules", "cases")
PLAN = {
    "goal": "Decide who is responsible.",
    "subtasks": [{"subtask_id": name, "agent_type": name, "objective": f"Check the {name}."} for name in AGENTS],
}


def model_environment(url):
    return {"OPENAI_BASE_URL": url, "STRONG_MODEL": "strong", "SMALL_MODEL": "small"}


def agent_of(request):
    """The sub-agent that made a request under PLAN, or None for the other roles."""
    objective = request.input.get("objective")
    return next((subtask["agent_type"] for subtask in PLAN["subtasks"] if subtask["objective"] == objective), None)


def script(request):
    """Plays every role for a `ModelServer`. It answers from the request, so misrouted data changes the verdict."""
    if request.wants == "ExecutionPlan":
        return PLAN
    if request.wants == "Verdict":
        return {"approved": True}
    data, found = request.input.get("data"), [passage.get("data", {}) for passage in request.input.get("knowledge", ())]
    match agent_of(request):
        case "order":
            ordered = data["ordered"]
            due = ordered["quantity"] * ordered["price"] + ordered["shipping"]
            conclusion = "seller" if round(data["charged"] - due, 2) > 0 else "order as agreed"
        case "logistics":
            conclusion = "carrier" if data["tracking"][-1]["event"] == "in_transit" else "clean journey"
        case "rules":
            conclusion = found[0].get("party", "the records decide")
        case "cases":
            conclusion = f"leans {found[0]['verdict']}" if found else "no clear precedent"
        case _:
            conclusion = request.input["settled_conclusion"]
    return {"conclusion": conclusion, "confidence": 0.9, "evidence": ["scripted"]}
