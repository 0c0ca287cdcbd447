// A test run of the draft: its inputs, its progress and its result. Workers run it, and no write is sent.
import { api } from "/console/static/api.js";
import { h, icon } from "/console/static/dom.js";
import { attempt } from "/console/static/feedback.js";
import { t } from "/console/static/texts.js";
import { request, saved, state } from "./draft.js";
import { labelled, options } from "./fields.js";
import { at, loosely, spelt } from "./values.js";

const LOOK_MS = 250;
const ENDED = ["SUCCEEDED", "FAILED", "TERMINATED"];

export const STATES = {
  PLANNING: t("Planning"), WAITING_APPROVAL: t("Needs a person"), READY: t("Queued"), IN_PROGRESS: t("Running"),
  WAITING_DEPENDENCY: t("Waiting"), SUCCEEDED: t("Succeeded"), FAILED: t("Failed"), TERMINATED: t("Terminated"), SKIPPED: t("Skipped"),
};

export const stateBadge = (name) => h("span", { class: "badge state", "data-state": name }, STATES[name]);
export const asJson = (value) => h("pre", JSON.stringify(value, null, 2));
export const alertBox = () => h("p", { class: "notice bad", role: "alert", hidden: true });

let latest = 0;

/** Starts a task, and shows it to `see` until it rests or another is started. */
export async function follow(path, body, see) {
  await saved();
  const mine = ++latest;
  const { task_id: id } = await request("POST", path, body);
  see({ task_id: id, state: "READY", nodes: [], waits_for: [] });
  (async () => {
    for (let last; mine === latest; await new Promise((resolve) => setTimeout(resolve, LOOK_MS))) {
      // It is unknown until the audit sink has stored it, and a gateway may be restarting.
      const task = await api("GET", `/v1/tasks/${id}/detail`).catch(() => null);
      if (!task || task.seq === last || mine !== latest) continue;
      last = task.seq;
      see(task);
      if (ENDED.includes(task.state)) return;
    }
  })();
}

export const passage = ({ document, heading, text }, mark) =>
  h("li", { class: "passage" }, h("div", { class: "spread" }, h("b", heading || document), mark), h("p", { class: "text" }, text), heading && h("small", { class: "muted" }, document));

export function resultView({ conclusion, evidence = [], reason, output = {} }) {
  const { text, citations, passages, cards, ...rest } = output;
  const cited = [citations ?? []].flat().map((one, index) => passage(one, h("span", { class: "chip" }, `[${index + 1}]`)));
  return h(
    "div",
    { class: "stack tight result" },
    conclusion != null && !(text && conclusion === "answered") && h("p", h("span", { class: "muted" }, t("Conclusion"), " "), h("b", conclusion)),
    text && h("p", { class: "text answer" }, String(text)),
    reason && h("p", { class: "text muted" }, reason),
    cited.length > 0 && h("ol", { class: "passages", "aria-label": t("Sources") }, cited),
    evidence.length > 0 && h("ul", { class: "muted" }, evidence.map((line) => h("li", line))),
    Object.keys(rest).length > 0 && asJson(rest),
  );
}

export function taskView(task) {
  const link = h("a", { href: `/console/task?${new URLSearchParams({ id: task.task_id })}`, target: "_blank" }, t("Open the task"));
  const waits = task.waits_for.slice(0, 3).map((line) => h("small", { class: "muted" }, line));
  return h("div", { class: "stack outcome" }, h("div", { class: "spread" }, stateBadge(task.state), link), ENDED.includes(task.state) ? resultView(task) : waits);
}

/** One-line fields whose texts are kept for this tab, so that a test can be repeated after an edit. */
export function remembered(group) {
  const key = `planbus-test ${state.pack} ${group}`;
  const texts = new Map(JSON.parse(sessionStorage.getItem(key)) ?? []);
  const note = (name, text) => sessionStorage.setItem(key, JSON.stringify([...texts.set(name, text)]));
  const input = (name, attributes) =>
    h("input", { name: `${group} ${name}`, value: texts.get(name), autocomplete: "off", oninput: ({ target }) => note(name, target.value), ...attributes });
  const values = (names, read = loosely) => Object.fromEntries(names.filter((name) => texts.get(name)).map((name) => [name, read(texts.get(name), name)]));
  return { input, note, values };
}

export function runButton(label, work) {
  const onsubmit = (event) => {
    event.preventDefault();
    attempt(event.target, work);
  };
  return (...children) =>
    h("form", { class: "stack", onsubmit }, children, alertBox(), h("button", { class: "primary", name: "run" }, icon("play"), label));
}

/** `target` says what to run. Its `people` are given stand-in answers, since a test asks nobody. */
export function runForm(target, fields, people, see) {
  const context = remembered("context");
  const answers = remembered("answers");
  const inputs = fields.map((name) => context.input(name));
  const samples = state.samples.filter((sample) => fields.some((name) => at(sample.context, [name]) !== undefined));
  const fill = ({ target: { value } }) => {
    if (value) fields.forEach((name, index) => context.note(name, (inputs[index].value = spelt(at(samples[value].context, [name])))));
  };
  const choices = [["", t("Choose…")], ...samples.map((sample, index) => [String(index), sample.name])];
  const start = () => follow("/run", { ...target, context: context.values(fields), answers: answers.values(people, String) }, see);
  return runButton(t("Run"), start)(
    samples.length > 0 && labelled(t("Fill from a sample"), h("select", { name: "sample", onchange: fill }, options(choices))),
    fields.map((name, index) => labelled(name, inputs[index])),
    people.map((name) => labelled(t("What {name} answers", { name }), answers.input(name))),
    h("small", { class: "muted" }, fields.length > 0 && `${t("Numbers and JSON are read as such; quote one to keep it text.")} `, t("It runs the draft. No write is sent.")),
  );
}
