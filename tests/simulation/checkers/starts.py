"""A subtask starts only under a valid and approved plan, after its dependencies, and never once it has finished."""

from tests.simulation.checkers.story import is_review, parent_of, require


def by_id(subtasks):
    return {subtask["subtask_id"]: subtask for subtask in subtasks}


def version(subtask):
    return subtask["objective"].split()[0]


def versions(plan):
    return {name: version(subtask) for name, subtask in plan.items()}


def is_sound(subtasks, agents):
    ordered = set()
    while ready := {s["subtask_id"] for s in subtasks if ordered.issuperset(s.get("dependencies", ()))} - ordered:
        ordered |= ready
    return len(ordered) == len(subtasks) and all(subtask["agent_type"] in agents for subtask in subtasks)


class Starts:
    def __init__(self):
        self.plan, self.proposal, self.approved = None, None, None
        self.shown = {}
        """The plan that each approval ticket was about."""
        self.begun, self.finished, self.asked_again = {}, set(), set()

    def check(self, story):
        self._follow_the_plan(story)
        if story.kind == "Finished" and story.answered.get("reconsider"):
            self.asked_again.add(story.answered["subtask_id"])
        for name, _, after, _ in story.moves:
            if after == "SUCCEEDED":
                self.asked_again.discard(name)
                self.finished.add((name, self.begun.get(name)))
        for command in story.executes:
            require(self.plan, "a subtask starts before any plan has passed validation")
            if command.get("reconsider"):
                self._check_asked_again(story, command)
            elif is_review(command):
                self._check_approval(story, command)
            else:
                self._check_start(story, command)

    def _follow_the_plan(self, story):
        fact, kind = story.fact, story.kind
        proposed = [command["plan"]["subtasks"] for command in story.issued if command["type"] == "Validate"]
        passed = fact["verdict"]["approved"] if kind == "PlanChecked" else kind == "Approved"
        if passed and story.ticket["kind"] in ("", "takeover") and is_sound(self.proposal, story.pack["agents"]):
            self.plan = by_id(self.proposal)
        elif kind == "Approved" and story.ticket["kind"] == "plan":
            require(fact["subject"] == story.ticket["subject"], "an approval of another plan was taken")
            self.approved = self.shown[fact["ticket_id"]]
        elif kind == "Edited" and not self._is_validated(story):
            kept = {name: subtask for name, subtask in self.plan.items() if name not in fact.get("remove", ())}
            self.plan = kept | by_id(fact.get("put", ()))
            require(is_sound(self.plan.values(), story.pack["agents"]), "an edit broke the plan")
        elif self.plan is None and "playbook" in story.rules and not self._is_validated(story):
            self.plan = by_id(story.rules["playbook"])
        self.proposal = proposed[0] if proposed else self.proposal
        for ticket in story.record.get("tickets", ()):
            if ticket["kind"] == "plan":
                self.shown[ticket["ticket_id"]] = versions(self.plan)

    def _is_validated(self, story):
        """Whether a model has to pass a playbook or an edit, beside the rules."""
        return "validator" in story.pack and "validator" in story.rules.get("uses", ["validator"])

    def _check_asked_again(self, story, command):
        name = command["subtask_id"]
        require(story.states[name] == "SUCCEEDED", f"{name} is asked again without having answered")
        require(name not in self.asked_again, f"{name} is asked again a second time")

    def _check_approval(self, story, command):
        mode = story.rules["approval"]
        if mode == "always" or (mode == "on_write" and story.write_tools(command["agent"])):
            require(self.approved, f"{command['subtask_id']} starts with no approval")
            return self.approved == versions(self.plan)
        return True

    def _check_start(self, story, command):
        name = command["subtask_id"]
        subtask = self.plan.get(parent_of(name))
        require(subtask and version(subtask) == version(command), f"{name} is not in the plan that passed validation")
        work = version(command), command.get("item")
        require((name, work) not in self.finished and story.states[name] == "READY", f"{name} has finished, and runs")
        is_retry = self.begun.get(name) == work
        require(self._check_approval(story, command) or is_retry, f"{name} starts, and another plan was approved")
        self.begun[name] = work
        states = {dependency: story.states.get(dependency) for dependency in subtask.get("dependencies", ())}
        require({"SUCCEEDED", "SKIPPED"}.issuperset(states.values()), f"{name} starts with its dependencies {states}")
        succeeded = {dependency for dependency, state in states.items() if state == "SUCCEEDED"}
        require(command.get("inputs", {}).keys() == succeeded, f"{name} does not get its dependencies' results")
