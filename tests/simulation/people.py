"""What people do. They act on what they saw, which may be out of date by the time that the fact arrives."""

from tests.simulation.packs import CONCLUSIONS, new_plan, new_subtask


def answers(dice, pack, ticket):
    """Some actions on a ticket. The last is one that the machine must take, if the ticket is still open."""
    name = {"ticket_id": ticket["ticket_id"]}
    if dice.fault(0.1):
        yield {"type": "Approved", "subject": "another plan", **name}
    if dice.fault(0.1):
        yield {"type": "Resolved", "how": dice.choice(["answer", "plan", "retry", "skip", "applied"]), **name}
    choices = [choice for choice in ticket["choices"] if choice != "reject"]
    how = "reject" if dice.fault(0.3 if ticket["kind"] == "write" else 0.04) else dice.choice(choices)
    if how == "plan":
        yield {"type": "Resolved", "how": how, "plan": new_plan(dice, pack), **name}
        how = "retry"
    if how == "answer":
        # The ticket does not say whether it wants a finding, a conclusion or a task type.
        for conclusion in ["noted"] * dice.chance(0.3) + [dice.choice(CONCLUSIONS), dice.choice(list(pack["tasks"]))]:
            result = {"conclusion": conclusion, "confidence": 0.3 if dice.fault(0.05) else 1, "output": {"list": [7]}}
            yield {"type": "Resolved", "how": how, "result": result, **name}
    elif how == "approve":
        yield {"type": "Approved", "subject": ticket.get("subject", ""), **name}
    else:
        yield {"type": "Rejected", **name} if how == "reject" else {"type": "Resolved", "how": how, **name}


def edit(dice, pack, task):
    """Change, add or remove a subtask of the plan as it stands."""
    names = [subtask.subtask_id for subtask in task.plan.subtasks]
    fact = {"type": "Edited", "plan_hash": task.plan_hash}
    if dice.chance(0.25):
        return fact | {"remove": [dice.choice(names)]}
    index = dice.randint(0, len(names))
    name = names[index] if index < len(names) else dice.choice(["review", "s1", f"n{dice.tag()}"])
    return fact | {"put": [new_subtask(dice, pack, name, names[:index], written=True)]}
