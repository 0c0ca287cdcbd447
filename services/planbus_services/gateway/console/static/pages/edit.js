// The plan editor: a graph to pick a subtask from, its fields, and the difference that saving would make.
import "../graph.js";
import { api } from "../api.js";
import { diffView } from "../diff.js";
import { h } from "../dom.js";
import { attempt } from "../feedback.js";
import { parseExactly, readObject } from "../json.js";
import { t } from "../texts.js";

const $ = (id) => document.getElementById(id);
const [form, save, graph] = [$("subtask"), $("save"), document.querySelector("plan-graph")];
const { plan, planHash, ticket, finished, icons, url, back } = parseExactly(form.dataset.editing);
const KEYS = ["agent_type", "objective", "expected_output", "dependencies", "input_data", "when", "for_each", "timeout_seconds", "max_retries"];
const DEFAULTS = { expected_output: "", dependencies: [], input_data: {}, when: null, for_each: null, timeout_seconds: 60, max_retries: 2 };

const whole = (subtask) => ({ ...DEFAULTS, ...subtask });
const before = new Map(plan.subtasks.map((subtask) => [subtask.subtask_id, whole(subtask)]));
const draft = new Map(before);
const unreadable = new Map(); // input that is not JSON yet, by subtask
let [current, saved] = [null, false];

function describe({ subtask_id, ...subtask }) {
  const shown = KEYS.filter((key) => JSON.stringify(subtask[key]) !== JSON.stringify(DEFAULTS[key]));
  return [`${subtask_id}:`, ...shown.map((key) => `  ${key}: ${JSON.stringify(subtask[key])}`)].join("\n");
}

function changes() {
  const differs = (old, subtask) => old !== subtask && (!old || describe(old) !== describe(subtask));
  return {
    put: [...draft.values()].filter((subtask) => differs(before.get(subtask.subtask_id), subtask)),
    remove: [...before.keys()].filter((id) => !draft.has(id)),
  };
}

const isChanged = () => Object.values(changes()).some((list) => list.length);

function draw() {
  graph.nodes = [...draft].map(([id, subtask]) => ({
    id, after: subtask.dependencies, label: subtask.agent_type, icon: icons[subtask.agent_type], state: finished.includes(id) ? "SUCCEEDED" : "",
  }));
  graph.selected = current;
  $("changes").replaceChildren(diffView(...[before, draft].map((side) => [...side.values()].map(describe).join("\n"))));
  for (const reach of form.querySelectorAll("[data-agent]")) reach.hidden = reach.dataset.agent !== draft.get(current)?.agent_type;
}

/** The subtask and all that wait for it, none of which it may wait for. */
function downstream(id) {
  const found = new Set([id]);
  for (const name of found) for (const [other, { dependencies }] of draft) if (dependencies.includes(name)) found.add(other);
  return found;
}

function select(id) {
  current = id;
  form.hidden = !id;
  if (id) {
    const subtask = draft.get(id);
    const later = downstream(id);
    const choice = (name) => h("input", { type: "checkbox", name: "dependencies", value: name, checked: subtask.dependencies.includes(name) });
    $("name").textContent = id;
    $("kept").hidden = !(form.querySelector("fieldset").disabled = finished.includes(id));
    $("after").replaceChildren(...[...draft.keys()].filter((name) => !later.has(name)).map((name) => h("label", { class: "check" }, choice(name), name)));
    for (const key of KEYS) if (!["dependencies", "input_data"].includes(key)) form.elements[key].value = subtask[key] ?? "";
    form.elements.input_data.value = unreadable.get(id) ?? JSON.stringify(subtask.input_data, null, 2);
  }
  draw();
}

// Only the field that was touched is read, so the others go back exactly as they came.
form.addEventListener("input", ({ target: { name, value, type } }) => {
  const subtask = { ...draft.get(current) };
  if (name === "dependencies") subtask.dependencies = new FormData(form).getAll(name);
  else if (type === "number") subtask[name] = value ? Number(value) : DEFAULTS[name];
  else if (name !== "input_data") subtask[name] = value || (DEFAULTS[name] === null ? null : "");
  else {
    try {
      subtask.input_data = readObject(value, name);
      unreadable.delete(current);
    } catch {
      unreadable.set(current, value);
    }
  }
  draft.set(current, subtask);
  draw();
});

form.addEventListener("submit", (event) => event.preventDefault());
graph.addEventListener("pick", ({ detail }) => select(detail));

$("remove").addEventListener("click", () => {
  // What waited for it now waits for what it waited for, so the order of the rest is kept.
  const { dependencies: inherited } = draft.get(current);
  draft.delete(current);
  unreadable.delete(current);
  for (const [id, subtask] of draft) {
    if (!subtask.dependencies.includes(current)) continue;
    const dependencies = new Set(subtask.dependencies.flatMap((name) => (name === current ? inherited : name)));
    draft.set(id, { ...subtask, dependencies: [...dependencies] });
  }
  select(draft.keys().next().value);
});

$("add").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(event.target, () => {
    const { id, agent } = Object.fromEntries(new FormData(event.target));
    if (draft.has(id)) throw new Error(t("The plan already has a subtask with this name."));
    draft.set(id, whole({ subtask_id: id, agent_type: agent, objective: "" }));
    event.target.reset();
    event.target.closest("dialog").close();
    select(id);
    form.elements.objective.focus();
  });
});

save.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(save, async () => {
    for (const [id, text] of unreadable) readObject(text, t("The input of {name}", { name: id }));
    const note = save.elements.note.value;
    if (ticket) await api("POST", `${url}/resolve`, { ticket_id: ticket, how: "plan", plan: { ...plan, subtasks: [...draft.values()] }, note });
    else await api("POST", `${url}/edit`, { plan_hash: planHash, ...changes(), note });
    saved = true;
    location.assign(back);
  });
});

addEventListener("beforeunload", (event) => !saved && isChanged() && event.preventDefault());
select([...draft.keys()].find((id) => !finished.includes(id)) ?? draft.keys().next().value);
