// What templates and expressions refer to: fields of the context, and results of earlier steps.
import { change, get } from "./draft.js";
import { put, unique } from "./values.js";

const FIELD = /(?<![\w.])context(?:\.([A-Za-z_]\w*)\b(?!\s*\()|\['([^']+)'\])/g;

export const member = (root, name) => (/^[A-Za-z_]\w*$/.test(name) ? `${root}.${name}` : `${root}['${name}']`);

const textsIn = (value) => (typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(textsIn));
const inBraces = (...values) => textsIn(values).flatMap((text) => text.match(/\{\{[^{}]*\}\}/g) ?? []);

export const fieldsIn = (...code) => textsIn(code).flatMap((text) => [...text.matchAll(FIELD)].map((match) => match[1] ?? match[2]));

export function codeOf(name, step = {}) {
  const agent = get("agents", name) ?? {};
  return textsIn([inBraces(agent.user_prompt, agent.query, agent.arguments, step.objective, step.input_data), agent.expression, step.for_each]);
}

export const knownFields = () => unique(Object.values(get("agents") ?? {}).flatMap((agent) => agent?.fields ?? []));

/** An agent sees only its `fields`. One that an editor has just made it read is added there, in plain view. */
export function allowFields(name, step) {
  const agent = get("agents", name);
  if (!agent) return;
  const needed = [...fieldsIn(codeOf(name, step)), agent.memory && "user", agent.history && "history"].filter(Boolean);
  if (needed.length) change((pack) => put(pack, ["agents", name, "fields"], unique([...(agent.fields ?? []), ...needed])), "fields");
}
