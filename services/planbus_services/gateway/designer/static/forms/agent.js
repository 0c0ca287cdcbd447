// An agent's form, on its own page and beside the canvas.
import { h } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { change, get, namesIn, set, state } from "../draft.js";
import { chooser, fold, form, pair, section } from "../fields.js";
import { picks, rows, tags } from "../lists.js";
import { knownFields } from "../references.js";
import { unique } from "../values.js";

export const STRATEGIES = [["hybrid", t("Hybrid")], ["keyword", t("Keywords")], ["vector", t("Meaning")]];

const writeBadge = (tool) => get("tools", tool, "effect") !== "read" && h("span", { class: "badge warn" }, t("writes"));

function searches(path, keep) {
  const bases = namesIn("knowledge");
  const build = (place) => {
    const { select, number } = form(place, "Search");
    return [
      pair(select("base", t("Knowledge base"), bases), select("strategy", t("Match by"), STRATEGIES)),
      pair(number("top_k", t("Passages"), { min: 1, step: 1 }), number("min_score", t("Least score"), { max: 1, step: 0.05 })),
    ];
  };
  const fresh = bases.length > 0 && { base: bases[0] };
  return rows(path, t("Knowledge"), build, { add: t("Add a base"), fresh, keep, none: t("Create a base on the Knowledge page first.") });
}

const query = (path, scope) =>
  form(path, "Agent").text("query", t("Query"), { template: scope, hint: t("If empty: the field message, or else the objective.") });

function reach(path) {
  const tools = get(...path, "tools") ?? [];
  const memory = [["read", t("Recalls")], ["write", t("Recalls and remembers")]];
  return [
    picks([...path, "tools"], t("Tools"), namesIn("tools"), { none: t("This pack has no tool yet."), note: writeBadge }),
    tools.length > 0 && fold(t("Tools that it must call"), picks([...path, "required_tools"], t("Required"), tools)),
    searches([...path, "knowledge"]),
    form(path, "Agent").select("memory", t("Memory of the user"), memory, { none: t("None") }),
  ];
}

function model(path, scope) {
  const { text, select, number, check, json } = form(path, "Agent");
  const knows = get(...path, "knowledge")?.length > 0;
  return {
    main: [
      pair(
        select("model", t("Model"), namesIn("models"), { none: t("The pack's first") }),
        select("answer", t("Answers with"), [["text", t("Text")], ["result", t("A conclusion")]]),
      ),
      text("prompt", t("System prompt"), { rows: 5, placeholder: t("Who it is, and how it decides.") }),
      text("user_prompt", t("User prompt"), { rows: 3, template: scope, hint: t("If empty, it gets the objective, its fields and earlier results.") }),
      number("history", t("Turns of history"), { step: 1, placeholder: t("All, if history is among its fields") }),
    ],
    reach: [reach(path), knows && [query(path, scope), check("grounded", t("Must cite a passage, or hand over"))]],
    more: [
      number("max_steps", t("Most model calls"), { min: 1, step: 1 }),
      get(...path, "answer") !== "text" && [
        tags([...path, "conclusions"], t("Conclusions"), { hint: t("With none, those of the task type.") }),
        json("output", t("Schema of its output"), { placeholder: '{"type": "object"}' }),
      ],
    ],
  };
}

function code(path, scope) {
  const { text, select } = form(path, "Agent");
  const { functions } = state.choices;
  const isFunction = get(...path, "call") !== undefined;
  const become = (kind) => {
    const { description, fields, concurrency, fallback } = get(...path);
    set(path, { description, fields, concurrency, fallback, ...(kind === "call" ? { call: functions[0] } : { expression: "'done'" }) });
  };
  const kinds = [["expression", t("An expression")], ["call", t("A function of this pack")]];
  const hint = t("CEL. Its value is the conclusion, and output.value.");
  return {
    main: [
      functions.length > 0 && chooser("code", t("Runs"), kinds, isFunction ? "call" : "expression", become),
      isFunction ? select("call", t("Function"), functions) : text("expression", t("Expression"), { rows: 3, keep: true, cel: scope, hint }),
    ],
    reach: isFunction && reach(path),
  };
}

function tool(path, scope) {
  const name = get(...path, "tool");
  const given = Object.keys(get(...path, "arguments") ?? {});
  const declared = Object.keys(get("tools", name, "parameters", "properties") ?? {}).filter((key) => !get("tools", name, "bind", key));
  const onchange = (chosen) =>
    change(() => {
      Object.assign(get(...path), { tool: chosen });
      delete get(...path).arguments;
    });
  const { text } = form([...path, "arguments"]);
  const hint = (key) => get("tools", name, "parameters", "properties", key, "description");
  return {
    main: [
      form(path, "Agent").select("tool", t("Tool"), namesIn("tools"), { onchange, hint: get("tools", name, "description") }),
      unique([...declared, ...given]).map((key) => text(key, key, { template: scope, code: true, loose: true, hint: hint(key) })),
      declared.length > 0 && h("small", { class: "muted" }, t("With all of them empty, it passes its fields of the same names.")),
    ],
  };
}

const expression = (label, hint) => (path, scope) => ({
  main: form(path, "Agent").text("expression", label, { rows: 2, keep: true, cel: scope, hint }),
});

const FORMS = {
  model,
  code,
  tool,
  retrieval: (path, scope) => ({ main: [searches([...path, "retrieve"], true), query(path, scope)] }),
  condition: expression(t("Test"), t("CEL that is true or false, such as context.amount > 500.")),
  loop: expression(t("List"), t("CEL that gives a list, such as context.items. The next step reads each as item.")),
  person: (path) => ({ main: tags([...path, "person", "conclusions"], t("Answers to choose from"), { hint: t("With none, any text.") }) }),
};

export function agentForm(name, kind, scope) {
  const path = ["agents", name];
  const { text, select, number } = form(path, "Agent");
  const parts = FORMS[kind](path, scope);
  const fields = tags([...path, "fields"], t("Fields"), { suggest: knownFields(), hint: t("All that it ever sees of a task's context.") });
  return h(
    "div",
    { class: "parts", "data-path": JSON.stringify(path) },
    section(null, parts.main, fields),
    parts.reach && section(t("What it can reach"), parts.reach),
    fold(
      t("More about the agent"),
      text("description", t("Description"), { rows: 2, hint: t("The planner chooses agents by this.") }),
      parts.more,
      pair(
        select("fallback", t("Falls back on"), namesIn("agents").filter((other) => other !== name), { none: t("None") }),
        number("concurrency", t("At once"), { min: 1, step: 1 }),
      ),
    ),
  );
}
