"""Random packs, contexts and plans, as the JSON that their authors would write."""

CONCLUSIONS = ["buyer", "seller", "carrier"]
FIELDS = ["order", "claim", "card", "parcels"]
STRATEGIES = ["terminate", "continue", "replan", "human"]
AGENTS = ["a", "b", "c", "d"]


def new_context():
    """Every value names its field, so that a leak shows wherever it lands."""
    return {name: f"secret-{name}" for name in FIELDS} | {"parcels": ["secret-parcels-1", "secret-parcels-2"]}


def new_pack(dice):
    pack = {
        "name": "simulated",
        "models": {"big": {"model": "big", "fallback": "small"}, "small": {"model": "small"}},
        "tools": {
            "look": {"effect": "read", "fallback": "peek"},
            "peek": {"effect": "read"},
            "pay": {"effect": "write"},
            "put": {"effect": "write", "idempotent": True},
        },
        "agents": {name: _agent(dice, name) for name in AGENTS},
    }
    if dice.chance(0.5):
        pack["validator"] = {"model": "small"}
    pack["tasks"] = {f"type{number}": _task_type(dice, pack) for number in range(3)}
    return pack


def _agent(dice, name):
    return {
        "fields": dice.some(FIELDS, 0.5),
        "tools": dice.some(["look", "peek"], 0.4) + dice.some(["pay", "put"], 0.2),
        "fallback": dice.choice([other for other in AGENTS if other != name]) if dice.chance(0.3) else None,
    }


def _task_type(dice, pack):
    rules = {
        "goal": "Decide.",
        "agents": AGENTS,
        "planner_fields": dice.some(FIELDS, 0.3),
        "conclusions": CONCLUSIONS if dice.chance(0.7) else [],
        "reviewer": dice.choice(AGENTS) if dice.chance(0.5) else None,
        "approval": dice.choice(["on_write", "always", "never", "each_write"]),
        "max_parallel": dice.choice([1, 3, 1000, 1000]),
        "max_plans": dice.randint(1, 3),
        "max_replans": dice.randint(0, 2),
        "outage_wait_seconds": dice.choice([0, 5, 60]),
        "deadline_seconds": dice.randint(2, 40) if dice.chance(0.1) else 86_400,
        "budget": {"tokens": dice.randint(100, 2000)} if dice.chance(0.1) else None,
    }
    if dice.chance(0.5):
        rules["playbook"] = new_subtasks(dice, pack, written=True)
        rules["fallback_strategy"] = dice.choice(STRATEGIES)
        rules["uses"] = dice.some(["planner", "validator", "summarizer"], 0.25)
    return rules


def new_plan(dice, pack):
    subtasks = new_subtasks(dice, pack, written=False)
    if dice.fault(0.15):
        victim = dice.choice(subtasks)
        defects = [{"agent_type": "nobody"}, {"dependencies": ["ghost"]}, {"dependencies": [victim["subtask_id"]]}]
        victim.update(dice.choice(defects))
    return {"goal": "Decide.", "subtasks": subtasks, "fallback_strategy": dice.choice(STRATEGIES)}


def new_subtasks(dice, pack, *, written):
    names = [f"s{number}" for number in range(dice.randint(11, 24) if dice.chance(0.05) else dice.randint(1, 5))]
    if dice.chance(0.1):
        names[-1] = "review"  # the name that the machine prefers for a reviewer's subtask
    return [new_subtask(dice, pack, name, names[:index], written=written) for index, name in enumerate(names)]


def new_subtask(dice, pack, name, earlier, *, written):
    """The objective starts with a unique word, which tells the versions of a subtask apart."""
    agent = dice.choice(AGENTS)
    fields = pack["agents"][agent]["fields"]
    dependencies = dice.sample(earlier, min(len(earlier), dice.randint(0, 2)))
    subtask = {"subtask_id": name, "agent_type": agent, "objective": dice.tag(), "dependencies": dependencies}
    subtask["max_retries"] = dice.randint(0, 2)
    if dice.chance(0.1):
        field = dice.choice(FIELDS)
        subtask["input_data"] = {field: f"secret-{field}" if written else "a guess"}
    if written:
        _add_expressions(dice, subtask, fields)
    return subtask


def _add_expressions(dice, subtask, fields):
    results = [f"results.{name}" for name in subtask["dependencies"]]
    lists = [f"{result}.output.list" for result in results] + ["context.parcels"] * ("parcels" in fields)
    values = [f"{result}.conclusion" for result in results] + [f"context.{name}" for name in fields]
    tests = [f"{result}.conclusion != 'buyer'" for result in results] + ["context.card == ''", "context.card != ''"]
    if dice.chance(0.25):
        subtask["when"] = dice.choice(tests)
    if lists and dice.chance(0.25):
        subtask["for_each"] = dice.choice(lists)
        values.append("item")
    if values and dice.chance(0.3):
        subtask["objective"] += f" {{{{ {dice.choice(values)} }}}}"
