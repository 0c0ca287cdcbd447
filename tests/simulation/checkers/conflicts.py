"""Only agents, a reviewer or a person settle a conflict, and the planner hears of every failure and conflict."""

from collections import Counter

from tests.simulation.checkers.story import is_review, require

SURE = 0.6


class Conflicts:
    def __init__(self):
        self.findings, self.overruled, self.summarized = {}, set(), set()
        self.ruling = None
        self.disputed = self.overridden = False

    def check(self, story):
        if result := story.fact.get("result") if story.kind else None:
            self._hear(story, result)
        for name, _, after, cause in story.moves:
            if after == "SUCCEEDED" and cause.startswith("kept"):
                self.overruled.discard(name)
        for command in story.issued:
            self.disputed |= command.get("reconsider", False)
            if command["type"] == "Summarize":
                self.summarized |= command["results"].keys()
            elif command["type"] == "Conclude":
                self._check_brief(story, command)
        outcome = story.record.get("outcome")
        if outcome and outcome["state"] == "SUCCEEDED" and not self.overridden:
            agreed = self._agreed(story)
            require(agreed in (None, outcome["conclusion"]), f"the task concludes otherwise than the agreed {agreed}")

    def _hear(self, story, result):
        command, ticket = story.answered, story.ticket
        name = command.get("subtask_id") or ticket.get("subtask_id")
        succeeded = any(move[0] == name and move[2] == "SUCCEEDED" for move in story.moves)
        if ticket["kind"] == "conflict" or (name and command["type"] and is_review(command)):
            asks_person = any(ticket["kind"] == "conflict" for ticket in story.record.get("tickets", ()))
            is_sure = result["confidence"] >= SURE and succeeded
            if ticket["kind"] or (is_sure and not (asks_person and self._needs_person(story))):
                self.ruling, self.overruled = result["conclusion"], set(self._standing(story))
        elif name and (succeeded or self._is_second_answer(story, name)):
            self.findings[name] = result
            self.overruled.discard(name)
        elif ticket["kind"] == "takeover" and not name and ticket["follows"] not in ("Classify", "Summarize"):
            self.overridden = True  # a person gave the final answer in place of the planner

    def _needs_person(self, story):
        return any("the reviewer chose none" in ticket["reason"] for ticket in story.record["tickets"])

    def _is_second_answer(self, story, name):
        return story.states.get(name) == "SUCCEEDED" and (story.answered.get("reconsider") or story.ticket["kind"])

    def _standing(self, story):
        return {name: result for name, result in self.findings.items() if story.states.get(name) == "SUCCEEDED"}

    def _agreed(self, story):
        open_to_doubt = {name: result for name, result in self._standing(story).items() if name not in self.overruled}
        votes = {self.ruling, *(result["conclusion"] for result in open_to_doubt.values())}
        votes &= set(story.rules["conclusions"])
        require(len(votes) <= 1, f"the conflict between {sorted(votes)} was never settled")
        require(all(result["confidence"] >= SURE for result in open_to_doubt.values()), "a doubt was never settled")
        return next(iter(votes), None)

    def _check_brief(self, story, command):
        standing = self._standing(story)
        require(command.get("settled") == self._agreed(story), "the planner is not held to the agreed conclusion")
        failed = {name for name, state in story.states.items() if state == "FAILED"}
        require(failed <= command.get("failures", {}).keys(), "the planner does not hear of a failure")
        require(command.get("conflicts") or not self.disputed, "the planner does not hear of a conflict")
        heard = self.summarized if "digest" in command else command.get("results", {}).keys()
        require(standing.keys() <= heard, "the planner does not hear of a result")
        if "digest" in command:
            votes = Counter(r["conclusion"] for r in standing.values() if r["conclusion"] in story.rules["conclusions"])
            require(command.get("tally", {}) == votes, "the tally is wrong")
