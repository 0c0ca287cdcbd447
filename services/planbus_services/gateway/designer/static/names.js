// The names of a pack's entries: who uses each, and how one is asked for and changed.
import { h } from "/console/static/dom.js";
import { attempt } from "/console/static/feedback.js";
import { t } from "/console/static/texts.js";
import { get } from "./draft.js";
import { labelled } from "./fields.js";
import { at, put } from "./values.js";

const MENTIONS = {
  agents: "tasks.*.agents.* tasks.*.reviewer tasks.*.required_agents.* tasks.*.required_order.*.* tasks.*.playbook.*.agent_type agents.*.fallback",
  tools: "agents.*.tools.* agents.*.required_tools.* agents.*.tool tools.*.fallback tool_recall.always.*",
  knowledge: "agents.*.knowledge.*.base agents.*.retrieve.*.base",
  tasks: "chat.task_type webhooks.*.task_type",
  models: "agents.*.model *.model models.*.fallback knowledge.*.summarizer knowledge.*.*.model memory.*.model tool_recall.*.model",
};

function expand(value, [step, ...rest], path = []) {
  if (step === undefined) return [path];
  if (value == null || typeof value !== "object") return [];
  return (step === "*" ? Object.keys(value) : [step]).flatMap((key) => expand(at(value, [key]), rest, [...path, key]));
}

/** The path of each place that names an entry. */
export const mentions = (section, name) =>
  MENTIONS[section].split(" ").flatMap((pattern) => expand(get(), pattern.split("."))).filter((path) => get(...path) === name);

export function rename(pack, section, name, to) {
  for (const path of mentions(section, name)) put(pack, path, to);
  pack[section] = Object.fromEntries(Object.entries(pack[section]).map(([key, entry]) => [key === name ? to : key, entry]));
}

/** Asks for a name that is not `taken`. The dialog stays open, with the reason, if `use` throws. */
export function askName(title, { value = "", taken, extra, action = t("Create") }, use) {
  const input = h("input", { value, required: true, maxlength: 64, autocomplete: "off", spellcheck: "false" });
  const footer = h("footer", h("button", { type: "button", "data-closes": true }, t("Cancel")), h("button", { class: "primary" }, action));
  const alert = h("p", { class: "notice bad", role: "alert", hidden: true });
  const form = h("form", { class: "stack" }, h("h2", title), labelled(t("Name"), input), extra, alert, footer);
  const dialog = document.body.appendChild(h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form));
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(form, async () => {
      const name = input.value.trim();
      if (!/^[\p{L}\p{N}_][\p{L}\p{N}_.-]*$/u.test(name)) throw new Error(t("Use letters, digits, _ and -, with no spaces."));
      if (name !== value && taken.includes(name)) throw new Error(t("That name is taken."));
      await use(name);
      dialog.close();
    });
  };
  dialog.showModal();
  input.select();
}
