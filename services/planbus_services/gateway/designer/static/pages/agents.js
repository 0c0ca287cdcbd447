import { h } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { get, state } from "../draft.js";
import { entries, path } from "../entries.js";
import { labelled, mount, options } from "../fields.js";
import { agentForm } from "../forms/agent.js";
import { KINDS, kindOf } from "../kinds.js";
import { allowFields, codeOf, knownFields, member } from "../references.js";
import { runForm, taskView } from "../trial.js";
import { same } from "../values.js";

const { name } = state;
const allow = () => allowFields(name);
const scope = { variables: () => [[t("Fields"), knownFields().map((field) => member("context", field))]], chosen: allow };

function create() {
  const kinds = Object.entries(KINDS).filter(([, kind]) => !kind.marks);
  const choice = h("select", options(kinds.map(([key, { label, about }]) => [key, `${label} · ${about}`])));
  return [labelled(t("Kind"), choice), () => KINDS[choice.value].fresh()];
}

const outcome = h("div", { "aria-live": "polite" });
let offered;

function trial() {
  offered = get(...path, "fields") ?? [];
  const needsPlan = kindOf(name) === "person" || codeOf(name).some((code) => /\b(results|item)\b/.test(code));
  const form = runForm({ agent: name }, offered, [], (task) => outcome.replaceChildren(taskView(task)));
  return [h("h2", t("Try it")), needsPlan ? h("p", { class: "muted" }, t("It needs other steps around it. Test it on the canvas.")) : [form, outcome]];
}

entries(t("New agent"), create, { editor: () => agentForm(name, kindOf(name), scope) });

if (name) {
  const redraw = mount(document.getElementById("side"), trial);
  document.addEventListener("edited", () => same(offered, get(...path, "fields") ?? []) || redraw());
  document.getElementById("editor").addEventListener("change", allow);
}
