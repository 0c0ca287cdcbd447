// The kinds of agent, and of node. A condition and a loop are expression agents that their subtask marks.
import { h, icon } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { get, namesIn } from "./draft.js";

const firstBase = () => namesIn("knowledge").slice(0, 1).map((base) => ({ base }));

export const KINDS = {
  model: { label: t("Model"), about: t("Asks a model, with your prompts, tools and knowledge."), fresh: () => ({ answer: "text" }) },
  retrieval: { label: t("Retrieval"), about: t("Finds passages in a knowledge base."), icon: "knowledge", fresh: () => ({ retrieve: firstBase() }) },
  tool: { label: t("Tool"), about: t("Calls one tool."), fresh: () => ({ tool: namesIn("tools")[0] ?? "?" }) },
  code: { label: t("Code"), about: t("An expression, or a function that the pack ships."), fresh: () => ({ expression: "'done'" }) },
  condition: { label: t("Condition"), about: t("Takes one of two branches."), marks: "true or false", fresh: () => ({ expression: "true" }) },
  loop: { label: t("Loop"), about: t("Runs the next step once for each item of a list."), marks: "a list", fresh: () => ({ expression: "[]" }) },
  person: { label: t("Person"), about: t("Waits for someone to answer in the inbox."), fresh: () => ({ person: {} }) },
};

const KEYS = { call: "code", retrieve: "retrieval", tool: "tool", expression: "code", person: "person" };

export function kindOf(name, step) {
  const key = Object.keys(KEYS).find((key) => get("agents", name, key) !== undefined);
  const marked = key === "expression" && step?.expected_output && ["condition", "loop"].find((kind) => KINDS[kind].marks === step.expected_output);
  return marked || (KEYS[key] ?? "model");
}

export const tile = (kind) => h("span", { class: "tile", "data-kind": kind }, icon(KINDS[kind]?.icon ?? kind));
