// A tool's three faces: for the model, for the back end and for the front end.
import { h } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { get, namesIn, set, state } from "../draft.js";
import { chooser, fold, form, pair } from "../fields.js";
import { pairs, rows, tags } from "../lists.js";
import { allowedHosts, limits } from "./outside.js";
import { parameters } from "./parameters.js";

const FORMATS = [["text", t("Text")], ["number", t("Number")], ["percent", t("Percent")], ["money", t("Money")], ["date", t("Date")], ["boolean", t("Yes or no")]];

export function forModel(path) {
  const { text, select } = form(path, "Tool");
  const returns = [["model", t("The model, which words the answer")], ["raw", t("The user, as it is")], ["component", t("The user, as a card")]];
  return [
    text("description", t("Description"), { rows: 2 }),
    text("extension", t("Your additions"), { rows: 2, hint: t("Follows the description, and outlasts an import.") }),
    tags([...path, "examples"], t("Example requests"), { sentences: true, hint: t("They help the model choose, and the chat suggests them.") }),
    parameters([...path, "parameters"]),
    text("result_prompt", t("How to read the reply"), { rows: 2 }),
    select("returns", t("The reply goes to"), returns, { implied: get(...path, "component") && "component" }),
  ];
}

const headers = (path) => pairs([...path, "headers"], t("Headers"), [t("Name"), t("Value")]);

function http(path) {
  const { text, select, json } = form(path, "Http");
  const method = select("method", t("Method"), ["GET", "POST", "PUT", "PATCH", "DELETE"]);
  const url = text("url", t("URL"), { code: true, keep: true, hint: t("Write an argument in braces, as in /orders/{id}.") });
  const hasBody = (get(...path, "method") ?? "GET").toUpperCase() !== "GET";
  return [
    h("div", { class: "pair lopsided" }, method, url),
    allowedHosts(state.choices.tool_hosts),
    headers(path),
    pairs([...path, "query"], t("Query string"), [t("Name"), t("Value")], { values: "loose" }),
    hasBody && json("body", t("Body"), { hint: t("If empty, the arguments that the URL does not use.") }),
    hasBody && select("encoding", t("Sent as"), [["json", "JSON"], ["form", t("A form")]]),
  ];
}

function mcp(path) {
  const { text } = form(path, "Mcp");
  if (get(...path, "command")) return h("p", { class: "notice" }, t("The operator starts this server with a command, which cannot be changed here."));
  return [text("url", t("URL"), { code: true }), allowedHosts(state.choices.tool_hosts), text("tool", t("Its name on the server")), headers(path)];
}

export function forBackEnd(path) {
  const { select, check } = form(path, "Tool");
  const reply = form([...path, "reply"], "ReplyShape");
  const { tool_hosts: hosts, tool_functions: functions } = state.choices;
  const kind = ["http", "mcp", "call"].find((key) => get(...path, key)) ?? "";
  const [host] = Object.keys(hosts);
  const fresh = { http: { url: `${host}/` }, mcp: { url: `${host}/mcp` }, call: functions[0] };
  const become = (key) => set(path, { ...get(...path), http: undefined, mcp: undefined, call: undefined, [key]: fresh[key] });
  const kinds = [["", t("Choose…"), false], ["http", "HTTP", host], ["mcp", "MCP", host], ["call", t("A function of this pack"), functions[0]]];
  const offered = kinds.filter(([key, , possible]) => possible || key === kind);
  return [
    pair(
      chooser("back-end", t("Back end"), offered, kind, become),
      select("effect", t("Effect"), [["read", t("Only reads")], ["write", t("Writes")]]),
    ),
    get(...path, "effect") !== "read" && check("idempotent", t("Safe to repeat with the same key")),
    kind === "" && allowedHosts(hosts),
    kind === "http" && http([...path, "http"]),
    kind === "mcp" && mcp([...path, "mcp"]),
    kind === "call" && select("call", t("Function"), functions),
    pairs([...path, "bind"], t("Bound arguments"), [t("Argument"), "context.user"], { hint: t("Taken from the context. The model can neither see nor set them.") }),
    fold(
      t("Reading the reply"),
      reply.text("success", t("It succeeded if"), { code: true, placeholder: "code == 0" }),
      pair(reply.text("data", t("Path of the data"), { code: true }), reply.text("error", t("Path of the error"), { code: true })),
    ),
    limits(path, "Tool", namesIn("tools")),
  ];
}

function column(path, isForm) {
  const { text, select, check } = form(path, "ComponentField");
  const head = pair(text("key", t("Key"), { keep: true }), text("label", t("Label")), select("format", t("Format"), FORMATS, { none: t("Auto") }));
  return [head, isForm && [check("required", t("Required")), tags([...path, "choices"], t("Choices"))]];
}

export function forFrontEnd(tool) {
  const path = [...tool, "component"];
  const { text, select } = form(path, "Component");
  const type = get(...path, "type");
  const types = [["table", t("Table")], ["chart", t("Chart")], ["card", t("Card")], ["form", t("Form")]];
  const onchange = (chosen) => set(path, chosen && { ...get(...path), type: chosen });
  const charts = [["bar", t("Bars")], ["line", t("Line")], ["pie", t("Pie")]];
  const columns = { add: t("Add a field"), fresh: { key: "" }, hint: t("With none, all that the reply has.") };
  return [
    pair(select("type", t("Shown as"), types, { none: t("Nothing"), onchange }), type && text("title", t("Title"))),
    type === "chart" && pair(select("chart", t("Chart"), charts), text("x", t("Key along the x axis"))),
    type === "form" && text("submit", t("Label of its button")),
    type && rows([...path, "fields"], t("Fields"), (place) => column(place, type === "form"), columns),
  ];
}

/** A component, or one of its fields, may be written as a single word. The form needs the long way. */
export function spellOut(tool) {
  if (typeof tool.component === "string") tool.component = { type: tool.component };
  if (tool.component?.fields) tool.component.fields = tool.component.fields.map((field) => (typeof field === "string" ? { key: field } : field));
}
