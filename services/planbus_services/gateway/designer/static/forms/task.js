// A task type's form, on its own page and as the canvas's Start.
import { h } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { get, namesIn } from "../draft.js";
import { fold, form, pair, section } from "../fields.js";
import { picks, tags } from "../lists.js";
import { knownFields } from "../references.js";

export function taskForm(name) {
  const path = ["tasks", name];
  const { text, select, number } = form(path, "TaskType");
  const budget = form([...path, "budget"]);
  const isPlaybook = get(...path, "playbook") !== undefined;
  const approvals = [["on_write", t("If the plan can write")], ["each_write", t("At each write")], ["always", t("Always")], ["never", t("Never")]];
  const strategies = [["terminate", t("End the task")], ["continue", t("Go on without it")], ["human", t("Ask a person")], ["replan", t("Plan again")]];
  return h(
    "div",
    { class: "parts", "data-path": JSON.stringify(path) },
    section(
      null,
      text("goal", t("Goal"), { rows: 2 }),
      text("description", t("Description")),
      tags([...path, "conclusions"], t("Conclusions"), { hint: t("Steps that give different ones conflict. With none, the result is that of the last step that ran.") }),
      pair(select("approval", t("A person approves"), approvals), select("reviewer", t("Reviewer of conflicts"), namesIn("agents"), { none: t("A person") })),
      isPlaybook && select("fallback_strategy", t("If a step fails"), strategies),
    ),
    !isPlaybook && section(
      t("The planner"),
      picks([...path, "agents"], t("Agents that it may use"), namesIn("agents"), { hint: t("With none ticked, all."), none: t("This pack has no agent yet.") }),
      tags([...path, "planner_fields"], t("Fields that it may read"), { suggest: knownFields(), hint: t("Of the others, it sees only the names.") }),
    ),
    fold(
      t("Limits"),
      pair(number("min_confidence", t("Least confidence"), { max: 1, step: 0.05 }), number("deadline_seconds", t("Deadline, seconds"))),
      pair(budget.number("tokens", t("Budget, tokens"), { min: 1, step: 1 }), budget.number("cost", t("Budget, cost"))),
      number("max_parallel", t("Steps at once"), { min: 1, step: 1 }),
    ),
  );
}
