import { h } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { get, namesIn, set } from "../draft.js";
import { chooser, form, mount, pair } from "../fields.js";
import { encoders } from "../forms/matching.js";
import "../frame.js";
import { picks, tags } from "../lists.js";
import { knownFields } from "../references.js";

const card = (title, about, ...fields) => h("section", { class: "card stack" }, h("div", h("h2", title), h("p", { class: "muted" }, about)), fields);

/** A select whose choice is what makes its section exist. */
function opener(name, kind, key, label, choices, none) {
  const onchange = (value) => set([name], value && { ...get(name), [key]: value });
  return form([name], kind).select(key, label, choices, { none, onchange });
}

const role = (name, label, none) => [
  opener(name, "ModelRole", "model", label, namesIn("models"), none),
  get(name) && form([name]).text("prompt", t("Added to its prompt"), { rows: 2 }),
];

function chat() {
  const { text, number } = form(["chat"], "ChatSettings");
  return [
    opener("chat", "ChatSettings", "task_type", t("Task type that answers"), namesIn("tasks"), t("None: no chat")),
    get("chat") && [
      text("greeting", t("Greeting"), { rows: 2 }),
      text("handover", t("Said when a person must answer")),
      pair(number("turns", t("Turns kept"), { min: 1, step: 1 }), number("keep_days", t("Days kept"))),
    ],
  ];
}

function dates() {
  const { text, select, check } = form(["dates"], "Dates");
  return [
    pair(
      text("time_zone", t("Time zone"), { suggest: Intl.supportedValuesOf("timeZone") }),
      select("week_starts", t("A week starts on"), [["monday", t("Monday")], ["sunday", t("Sunday")]]),
    ),
    check("last_days_include_today", t("“The last 7 days” include today")),
  ];
}

function recall() {
  const isOn = Boolean(get("tool_recall"));
  const choices = [["", t("All of its tools")], ["on", t("Those that fit the request")]];
  return [
    chooser("recall", t("An agent is offered"), choices, isOn ? "on" : "", (value) => set(["tool_recall"], value ? {} : undefined)),
    isOn && [
      form(["tool_recall"], "ToolRecall").number("top_k", t("How many"), { min: 1, step: 1 }),
      encoders(["tool_recall"]),
      picks(["tool_recall", "always"], t("Always offered"), namesIn("tools"), { none: t("This pack has no tool yet.") }),
    ],
  ];
}

const about = () => [
  form([], "Pack").text("description", t("Description"), { rows: 2 }),
  tags(["sensitive"], t("Sensitive fields"), { suggest: knownFields(), hint: t("Their values are masked wherever a task is shown.") }),
];

mount(document.getElementById("editor"), () => [
  h(
    "div",
    { class: "stack" },
    card(t("This pack"), t("What it is for, and what it keeps private."), about()),
    card(t("Chat"), t("Each message becomes a task, with the fields message, history and user."), chat()),
    card(t("Dates"), t("How words such as “last week” are read."), dates()),
  ),
  h(
    "div",
    { class: "stack" },
    card(
      t("Models for plans"),
      t("The models that write, check and sum up plans. A playbook needs none."),
      role("planner", t("Planner"), t("The pack's first")),
      role("validator", t("Validator"), t("None: rules alone")),
      role("summarizer", t("Summarizer"), t("None")),
    ),
    card(t("Tool recall"), t("With many tools, a model chooses better from a few."), recall()),
  ),
]);
