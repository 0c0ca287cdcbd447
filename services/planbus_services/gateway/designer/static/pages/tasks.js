import { h } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { state } from "../draft.js";
import { entries } from "../entries.js";
import { labelled, options } from "../fields.js";
import { taskForm } from "../forms/task.js";

function create() {
  const choice = h("select", options([["playbook", t("A playbook that you draw")], ["planner", t("The planner, for each task")]]));
  return [labelled(t("Its plan comes from"), choice), () => (choice.value === "playbook" ? { playbook: [] } : {})];
}

entries(t("New task type"), create, { editor: () => taskForm(state.name) });
