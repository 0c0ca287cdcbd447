from planbus import Result, Step

LIMITS = {"meals": 60, "travel": 900}


async def check_limit(step: Step) -> Result:
    amount, category = step.data["amount"], step.data["category"]
    if category not in LIMITS:
        # Low confidence brings in a person.
        return Result(conclusion="decline", confidence=0.3, reason=f"no limit is set for {category}")
    evidence = [f"{amount} against a limit of {LIMITS[category]} for {category}"]
    return Result(conclusion="pay" if amount <= LIMITS[category] else "decline", confidence=0.95, evidence=evidence)
