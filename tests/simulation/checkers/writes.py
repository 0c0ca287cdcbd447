"""A write happens once. One with an unknown result is repeated only if it is repeatable, or a person said so."""

from tests.simulation.checkers.story import require


class Writes:
    def __init__(self):
        self.made = {}
        """By subtask and key, the last that is known of each write."""
        self.allowed, self.counted = set(), set()
        self.rejections = 0

    def check(self, story):
        for call in story.fact.get("calls", ()):
            if call["kind"] == "write" and (story.fact["run"], story.fact["turn"], call["key"]) not in self.counted:
                self.counted.add((story.fact["run"], story.fact["turn"], call["key"]))
                self._note(story, call)
        if story.ticket["kind"] in ("write", "unknown_write"):
            self._heed(story)
        for command in story.executes:
            if story.write_tools(command["agent"]):
                self._check_offer(story, command)
        if outcome := story.record.get("outcome"):
            unknown = {key for made in self.made.values() for key, call in made.items() if call["status"] == "unknown"}
            reported = {write["idempotency_key"] for write in outcome.get("unknown_writes", ())}
            require(unknown == reported, "the outcome does not list the writes with an unknown result")

    def _note(self, story, call):
        key, made = call["key"], self.made.setdefault(story.answered["subtask_id"], {})
        earlier = made.get(key)
        require(not earlier or (earlier["status"] == "unknown" and earlier["repeatable"]), f"{key} was made again")
        require(story.rules["approval"] != "each_write" or key in self.allowed, f"{key} was made without approval")
        if call["status"] != "failed":
            made[key] = call

    def _heed(self, story):
        key, made = story.ticket["subject"], self.made.get(story.ticket["subtask_id"])
        if story.kind == "Rejected":
            self.rejections += story.ticket["kind"] == "write"
        elif story.fact.get("how") == "applied":
            made[key] = {"status": "done"}
        else:
            self.allowed.add(key)
            if story.kind == "Resolved":
                del made[key]

    def _check_offer(self, story, command):
        name, writes = command["subtask_id"], command["writes"]
        told = {key: call["status"] for key, call in writes.get("made", {}).items()}
        known = {key: call["status"] for key, call in self.made.get(name, {}).items()}
        require(told == known, f"{name} is told of the writes {told}, and has made {known}")
        require(self.allowed.issuperset(writes.get("grants", ())), f"{name} is granted a write that nobody allowed")
        require(len(command.get("rejected", ())) == self.rejections, "a rejected write is forgotten")
        rivals = [c for c in story.unanswered.values() if c.get("subtask_id") == name and "writes" in c]
        require(rivals == [command] or command.get("reconsider"), f"two workers may write for {name} at once")
