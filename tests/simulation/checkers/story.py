"""What every checker may know of a task: its rules, its tickets, and the state that each subtask was last given."""

ENDED = {"SUCCEEDED", "FAILED", "TERMINATED", "SKIPPED"}


class ViolationError(AssertionError):
    pass


def require(holds, otherwise):
    if not holds:
        raise ViolationError(otherwise)


def parent_of(name):
    return name.partition("[")[0]


class Story:
    def __init__(self, pack):
        self.pack = pack
        self.states, self.tickets, self.commands = {}, {}, {}
        self.unanswered = {}

    def turn_to(self, record, commands):
        self.record, self.issued = record, commands
        self.rules = self.pack["tasks"].get(record["task_type"], {})
        self.fact = fact = record.get("fact", {"type": ""})
        self.kind = "" if record.get("refusal") and "action_id" in fact else fact["type"]
        """The type of the fact, unless it was an action that the machine refused."""
        self.ticket = self.tickets.pop(fact["ticket_id"]) if self.kind and "ticket_id" in fact else {"kind": ""}
        self.answered = self.commands[fact["run"], fact["turn"]] if "run" in fact else {"type": ""}
        if "run" in fact and self.kind != "Progressed":
            require(self.unanswered.pop(fact["run"], None) is self.answered, "a command was answered twice")
        self.tickets |= {t["ticket_id"]: t | {"follows": self.answered["type"]} for t in record.get("tickets", ())}
        for command in commands:
            require((command["run"], command["turn"]) not in self.commands, "a command's ID was used twice")
            self.commands[command["run"], command["turn"]] = self.unanswered[command["run"]] = command
        self.executes = [command for command in commands if command["type"] == "Execute"]
        self.moves = record.get("transitions", ())
        for move in self.moves:
            self._move(*move)
        require(self.states[None] == record["state"], "the task's state changed without a transition")

    def _move(self, name, before, after, cause):
        last = self.states.get(name)
        is_back = before is None and name and last == "TERMINATED"
        require(before == last or is_back, f"{name} moves from {before}, but was {last}")
        require(before != after and before != "SUCCEEDED" and cause, f"{name} moves from {before} to {after}")
        self.states[name] = after
        if name and after == "PLANNING":  # a subtask that starts afresh has no items yet
            self.states = {
                k: v for k, v in self.states.items() if not (k and k.startswith(f"{name}[") and k[-2] != ":")
            }

    def write_tools(self, agent):
        return [tool for tool in self.pack["agents"][agent]["tools"] if self.pack["tools"][tool]["effect"] == "write"]


def is_review(command):
    return command["objective"].startswith("Settle this")
