// A playbook as a graph. Nothing here is the canvas's own: a node is a subtask, and an edge is a dependency.
// An edge from a condition is also a clause of its target's `when`, and one from a loop is its target's `for_each`.
import { change, get, namesIn, state } from "../draft.js";
import { KINDS, kindOf } from "../kinds.js";
import { mentions, rename } from "../names.js";
import { codeOf, fieldsIn, member } from "../references.js";
import { freeName, isMap, put, unique } from "../values.js";

export const PATH = ["tasks", state.name, "playbook"];
export const START = "";

export const steps = () => get(...PATH) ?? [];
export const idOf = (step) => String(step.subtask_id);
export const stepOf = (id) => steps().find((step) => idOf(step) === id);
export const kindOfStep = (step) => kindOf(step.agent_type, step);
export const before = (step) => step.dependencies ?? [];

const resultOf = (id) => member("results", id);
const clause = (id, port) => `${resultOf(id)}.conclusion == '${port}'`;
const listOf = (id) => `${resultOf(id)}.output.value`;

export const portsOf = (step) => ({ condition: ["true", "false"], loop: ["each"] })[kindOfStep(step)] ?? ["out"];

/** The port that an edge leaves by. A condition's or a loop's plain dependent has none. */
export function portOf(from, step) {
  const port = portsOf(from).find((one) => (one === "each" ? step.for_each === listOf(idOf(from)) : step.when?.includes(clause(idOf(from), one))));
  return port ?? "out";
}

export function edges() {
  const byId = new Map(steps().map((step) => [idOf(step), step]));
  return [...byId.values()].flatMap((step) => {
    const sources = unique(before(step)).map((id) => byId.get(id)).filter(Boolean);
    if (!sources.length) return [{ from: START, to: idOf(step), port: "out" }];
    return sources.map((from) => ({ from: idOf(from), to: idOf(step), port: portOf(from, step) }));
  });
}

export function upstream(step) {
  const found = new Set(before(step));
  for (const id of found) for (const earlier of before(stepOf(id) ?? {})) found.add(earlier);
  return [...found].filter((id) => id !== idOf(step)).map(stepOf).filter(Boolean);
}

export const inputFields = () =>
  unique([
    ...steps().flatMap((step) => [...(get("agents", step.agent_type, "fields") ?? []), ...fieldsIn(step.when, codeOf(step.agent_type, step))]),
    ...(get("agents", get("tasks", state.name, "reviewer"), "fields") ?? []),
  ]);

/** What a later step can read of this one. */
export function outputsOf(step) {
  const agent = get("agents", step.agent_type) ?? {};
  const own = { retrieval: ["passages"], tool: ["data", "text"], loop: ["value"], code: agent.call ? [] : ["value"], model: agent.answer === "text" ? ["text"] : Object.keys(agent.output?.properties ?? {}) };
  const outputs = step.for_each ? ["results"] : (own[kindOfStep(step)] ?? []);
  return ["conclusion", ...outputs.map((key) => member("output", key))].map((key) => `${resultOf(idOf(step))}.${key}`);
}

function cut(step, from) {
  const left = before(step).filter((id) => id !== from);
  put(step, ["dependencies"], left.length ? left : undefined);
  if (step.for_each === listOf(from)) delete step.for_each;
  for (const own of ["true", "false"].map((port) => clause(from, port))) {
    if (step.when) put(step, ["when"], step.when.split(" && ").filter((part) => part !== own).join(" && ") || undefined);
  }
}

/** The result is that of the last subtask that ran, so each must be written after those that it waits for. */
function sort(pack) {
  const done = new Set();
  const ordered = [];
  const visit = (step) => {
    if (!step || done.has(step)) return;
    done.add(step);
    before(step).map(stepOf).forEach(visit);
    ordered.push(step);
  };
  steps().forEach(visit);
  put(pack, PATH, ordered);
}

function join(pack, from, port, step) {
  if (from === START) return [...before(step)].forEach((id) => cut(step, id));
  cut(step, from);
  step.dependencies = [...before(step), from];
  if (port === "each") step.for_each = listOf(from);
  else if (port !== "out") step.when = [step.when?.includes("||") ? `(${step.when})` : step.when, clause(from, port)].filter(Boolean).join(" && ");
  return sort(pack);
}

export const connect = (from, port, to) => from !== to && change((pack) => join(pack, from, port, stepOf(to)));
export const disconnect = (from, to) => change(() => cut(stepOf(to), from));

export function permit(agent) {
  const listed = get("tasks", state.name, "agents");
  if (listed && !listed.includes(agent)) listed.push(agent);
}

export const idFor = (stem) => freeName(stem, [...steps().map(idOf), ...(Object.hasOwn(KINDS, stem) ? namesIn("agents") : [])]);

/** A node of a kind brings a new agent of its own name. With `agent`, it uses one that the pack has. */
export function add(id, { kind, agent }, after) {
  change((pack) => {
    if (!agent) put(pack, ["agents", id], KINDS[kind].fresh());
    const objective = agent ? get("agents", agent, "description") : get("tasks", state.name, "goal");
    const step = { subtask_id: id, agent_type: agent ?? id, objective: objective ?? "" };
    put(step, ["expected_output"], KINDS[kind]?.marks);
    put(pack, PATH, [...steps(), step]);
    permit(step.agent_type);
    if (after) join(pack, idOf(after), portsOf(after)[0], step);
  });
}

const elsewhere = (agent) => mentions("agents", agent).filter(([, name, key]) => name !== state.name || !["playbook", "agents"].includes(key));

/** Whether a step's agent exists for it alone. A planner that may use any agent might be using a published one. */
export function ownsAgent(step) {
  const agent = step.agent_type;
  const isOpen = Object.values(get("tasks")).some((type) => !type.playbook && !type.agents) && state.published.agents.includes(agent);
  const alone = steps().every((other) => other === step || other.agent_type !== agent);
  return agent === idOf(step) && alone && !isOpen && !elsewhere(agent).length;
}

export function remove(id) {
  change((pack) => {
    const step = stepOf(id);
    const owned = ownsAgent(step);
    put(pack, PATH, steps().filter((other) => other !== step));
    for (const other of steps()) cut(other, id);
    if (!owned) return;
    put(pack, ["agents", id]);
    for (const place of mentions("agents", id).reverse()) put(pack, place);
  });
}

export function renameStep(id, to) {
  const quoted = id.replace(/[^\w]/g, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`);
  const reference = new RegExp(`\\bresults(?:\\.${quoted}(?![\\w-])|\\[['"]${quoted}['"]\\])`, "g");
  const renamed = (value) => {
    if (typeof value === "string") return value.replace(reference, () => resultOf(to));
    if (Array.isArray(value)) return value.map(renamed);
    return isMap(value) ? Object.fromEntries(Object.entries(value).map(([key, child]) => [key, renamed(child)])) : value;
  };
  change((pack) => {
    const step = stepOf(id);
    if (ownsAgent(step) && !namesIn("agents").includes(to)) rename(pack, "agents", id, to);
    step.subtask_id = to;
    for (const other of steps().filter((one) => before(one).includes(id))) {
      Object.assign(other, renamed(other), { dependencies: before(other).map((name) => (name === id ? to : name)) });
      const agent = get("agents", other.agent_type);
      if (agent && !elsewhere(other.agent_type).length) Object.assign(agent, renamed(agent));
    }
  });
}
