// The panel beside the canvas: a node's settings, the task type's, or a test run.
import { h, icon } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { change, get, namesIn, state } from "../draft.js";
import { fold, form, options, pair, section } from "../fields.js";
import { agentForm } from "../forms/agent.js";
import { taskForm } from "../forms/task.js";
import { KINDS, tile } from "../kinds.js";
import { group, remover } from "../lists.js";
import { askName, mentions } from "../names.js";
import { allowFields, knownFields, member } from "../references.js";
import { resultView, runForm, stateBadge, taskView } from "../trial.js";
import { unique } from "../values.js";
import { PORTS, ranOf, scene } from "./drawing.js";
import { place, places } from "./places.js";
import * as playbook from "./playbook.js";

const { PATH, START, before, idOf, kindOfStep, stepOf, steps } = playbook;

const tool = (name, label, onclick) => h("button", { class: "quiet small", name, title: label, "aria-label": label, onclick }, icon(name));
const head = (kind, title, about, ...tools) => h("header", tile(kind), h("div", h("h2", title), h("small", { class: "muted" }, about)), tools);

export function allowPicked() {
  const step = stepOf(scene.picked);
  if (step) allowFields(step.agent_type, step);
}

function scopeOf(step) {
  const earlier = playbook.upstream(step);
  const variables = () => [
    [t("This loop"), step.for_each ? ["item"] : []],
    [t("Earlier steps"), earlier.flatMap(playbook.outputsOf)],
    [t("Fields"), unique([...playbook.inputFields(), ...knownFields()]).map((field) => member("context", field))],
  ];
  // A step reads only the results of those that it waits for directly.
  const chosen = (reference) => {
    allowPicked();
    const source = earlier.find((other) => playbook.outputsOf(other).includes(reference));
    if (source && !before(step).includes(idOf(source))) playbook.connect(idOf(source), "out", idOf(step));
  };
  return { variables, chosen };
}

function waits(step, path) {
  const id = idOf(step);
  const named = (from, port) => (PORTS[port] ? `${from} · ${PORTS[port]}` : from);
  const chip = (from) => h("span", { class: "chip" }, named(from, stepOf(from) && playbook.portOf(stepOf(from), step)), remover(from, () => playbook.disconnect(from, id)));
  const others = steps().filter((other) => other !== step && !before(step).includes(idOf(other)));
  const choices = others.flatMap((other) => playbook.portsOf(other).map((port) => [JSON.stringify([idOf(other), port]), named(idOf(other), port)]));
  const onchange = ({ target }) => playbook.connect(...JSON.parse(target.value), id);
  const adder = h("select", { name: "after", "aria-label": t("Runs after"), onchange }, options([["", t("Add a step…")], ...choices]));
  return group(t("Runs after"), [...path, "dependencies"], null, h("div", { class: "chosen" }, before(step).map(chip), adder));
}

function stepPanel(step, pick) {
  const [id, kind, agent] = [idOf(step), kindOfStep(step), step.agent_type];
  const path = [...PATH, steps().indexOf(step)];
  const { text, number, select, json } = form(path, "SubTask");
  const scope = scopeOf(step);
  const rename = () =>
    askName(t("Rename"), { value: id, taken: steps().map(idOf), action: t("Rename") }, (to) => {
      place(to, places.get(id).x, places.get(id).y);
      scene.picked = to;
      playbook.renameStep(id, to);
    });
  const onchange = (chosen) =>
    change(() => {
      step.agent_type = chosen;
      playbook.permit(chosen);
    });
  const asks = kind === "person";
  const objective = text("objective", asks ? t("Question") : t("Objective"), { rows: 2, keep: true, template: scope });
  const users = unique(mentions("agents", agent).map(([, name]) => name)).filter((name) => name !== state.name);
  const ran = ranOf(id);
  return [
    head(kind, id, KINDS[kind].about, tool("edit", t("Rename"), rename), tool("trash", t("Delete"), () => playbook.remove(id)), tool("close", t("Close"), () => pick(null))),
    h(
      "div",
      { class: "parts", "data-path": JSON.stringify(path) },
      ran && section(null, h("div", { class: "spread" }, h("h3", t("In the last test")), stateBadge(ran.state)), resultView(ran.result ?? { reason: ran.reason })),
      users.length > 0 && h("p", { class: "notice" }, t("Its agent {agent} also serves {users}.", { agent, users: users.join(", ") })),
      (asks || kind === "model") && section(null, objective),
      get("agents", agent) && agentForm(agent, kind, scope),
      section(
        t("When it runs"),
        waits(step, path),
        text("when", t("Only if"), { cel: scope, placeholder: t("Always") }),
        text("for_each", t("Once for each of"), { cel: scope, placeholder: t("Just once") }),
      ),
      fold(
        t("More about the step"),
        select("agent_type", t("Agent"), namesIn("agents"), { onchange }),
        !asks && kind !== "model" && objective,
        pair(number("timeout_seconds", t("Timeout, seconds")), number("max_retries", t("Retries"), { step: 1 })),
        json("input_data", t("Values for its fields"), { rows: 3 }),
      ),
    ),
  ];
}

export const outcome = h("div", { class: "part", "aria-live": "polite" });

export function showOutcome(pick) {
  const line = (node) =>
    h("li", h("button", { class: "link", onclick: () => pick(node.parent || node.subtask_id) }, node.subtask_id), h("span", { class: "muted" }, node.result?.conclusion), stateBadge(node.state));
  const ordered = [...Map.groupBy(scene.task.nodes, (node) => node.parent || node.subtask_id).values()].flat();
  outcome.replaceChildren(taskView(scene.task), h("ul", { class: "ran" }, ordered.map(line)));
}

export function testPanel(close, see) {
  const people = unique(steps().filter((step) => kindOfStep(step) === "person").map((step) => step.agent_type));
  const form = runForm({ task_type: state.name }, playbook.inputFields(), people, see);
  return [head("play", t("Test run"), state.name, tool("close", t("Close"), close)), h("div", { class: "parts" }, section(null, form), scene.task && outcome)];
}

export function pickedPanel(pick) {
  if (scene.picked !== START) return stepPanel(stepOf(scene.picked), pick);
  const link = h("a", { href: `/console/submit?${new URLSearchParams({ pack: state.pack, task_type: state.name })}` }, t("Submit a real task"));
  const submit = state.published.tasks.includes(state.name) && h("div", { class: "parts" }, section(null, link));
  return [head("play", state.name, t("A task of this type starts here."), tool("close", t("Close"), () => pick(null))), taskForm(state.name), submit];
}
