"""A task ends for a reason that its facts give, stops when it is cancelled, and accounts for every call."""

from tests.simulation.checkers.story import ENDED, require

LONG_DEADLINE_SECONDS = 3600


class Endings:
    def __init__(self):
        self.cancelled = False
        self.usages = {}

    def check(self, story):
        for call in story.fact.get("calls", ()):
            if "usage" in call:
                self.usages[story.fact["run"], call["key"]] = call["usage"]
        self.cancelled |= story.kind == "Cancelled"
        if self.cancelled:
            require(not story.issued and not story.record.get("tickets"), "something starts after a cancel")
            require(all(after != "SUCCEEDED" for _, _, after, _ in story.moves), "a result is taken after a cancel")
        outcome = story.record.get("outcome")
        require(bool(outcome) == (story.record["state"] in ENDED), "an ended task and an outcome do not go together")
        if outcome:
            self._check_outcome(story, outcome)

    def _check_outcome(self, story, outcome):
        require("could not go on" not in outcome["reason"], outcome["reason"])
        require(outcome["state"] == story.record["state"], "the outcome has another state")
        require(not self.cancelled or outcome["state"] == "TERMINATED", "a cancelled task is not terminated")
        # Every command and every ticket gets an answer, so only a task that is stuck meets a long deadline.
        is_short = story.rules.get("deadline_seconds", LONG_DEADLINE_SECONDS) < LONG_DEADLINE_SECONDS
        require(is_short or "its deadline" not in outcome["reason"], "the task was stuck until its deadline")
        shown = {subtask["subtask_id"]: subtask["state"] for subtask in outcome["subtasks"]}
        require(ENDED.issuperset(story.states.values()), f"subtasks outlive their task: {story.states}")
        require(shown.items() <= story.states.items(), "the outcome's subtasks differ from their transitions")
        require(all(n in shown for n, state in story.states.items() if n and state == "SUCCEEDED"), "a result is lost")
        for key, total in outcome["usage"].items():
            require(abs(total - sum(usage[key] for usage in self.usages.values())) < 1e-6, f"{key} does not add up")
