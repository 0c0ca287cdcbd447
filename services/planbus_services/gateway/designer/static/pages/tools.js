import { card } from "/console/static/chat/cards.js";
import { h, on } from "/console/static/dom.js";
import { attempt } from "/console/static/feedback.js";
import { t } from "/console/static/texts.js";
import { get, pageOf, request, saved, state } from "../draft.js";
import { entries, faces, path } from "../entries.js";
import { fold, labelled, mount, suggesting } from "../fields.js";
import { forBackEnd, forFrontEnd, forModel, spellOut } from "../forms/tool.js";
import { reload } from "../frame.js";
import { fieldsIn } from "../references.js";
import { asJson, remembered, runButton } from "../trial.js";
import { loosely, same, unique } from "../values.js";

const { name } = state;

function editor() {
  spellOut(get(...path));
  const face = (label, build, keys) => [label, () => h("div", { class: "part" }, build(path)), keys.split(" ").map((key) => [...path, key])];
  const panels = faces({
    model: face(t("For the model"), forModel, "description examples parameters returns"),
    back: face(t("For the back end"), forBackEnd, "http mcp call effect bind reply fallback env"),
    front: face(t("For the front end"), forFrontEnd, "component"),
  });
  return h("div", { class: "parts", "data-path": JSON.stringify(path) }, panels);
}

function report({ error, sent, request: sending, reply, for_model: forModel, card: shown }) {
  const part = (title, body) => h("div", { class: "stack tight" }, h("h3", title), body);
  const headers = Object.entries(sending?.headers ?? {}).map(([header, value]) => `${header}: ${value}`);
  return h(
    "div",
    { class: "stack outcome" },
    error && h("p", { class: "notice bad" }, error),
    !error && !sent && h("p", { class: "notice warn" }, t("This tool writes, so its arguments were checked and nothing was sent.")),
    sending && part(t("Request"), h("pre", [`${sending.method} ${sending.url}`, ...headers, sending.body ?? ""].join("\n").trim())),
    reply !== undefined && [part(t("The back end answered"), asJson(reply)), part(t("The model gets"), h("pre", forModel))],
    shown && part(t("The user sees"), card(shown, { t, send: () => false })),
  );
}

const outcome = h("div", { "aria-live": "polite" });
const inputsOf = ({ parameters, bind = {} } = {}) => [
  Object.keys(parameters?.properties ?? {}).filter((key) => !Object.hasOwn(bind ?? {}, key)),
  unique(fieldsIn(bind)),
];
let offered;

function trial() {
  const [names, fields] = (offered = inputsOf(get(...path)));
  const given = remembered(`tool ${name}`);
  const context = remembered("context");
  const schema = (key) => get(...path, "parameters", "properties", key) ?? {};
  const read = (text, key) => (schema(key).type === "string" ? text : loosely(text));
  const isNeeded = (key) => get(...path, "parameters", "required")?.includes(key);
  const argument = (key) => {
    const { type, format, description, enum: choices = [] } = schema(key);
    const input = given.input(key, { placeholder: format ?? type });
    return labelled(key, input, { hint: description, beside: suggesting(input, choices.map(String)) });
  };
  const send = async () => {
    await saved();
    outcome.replaceChildren();
    outcome.append(report(await request("POST", "/call", { tool: name, arguments: given.values(names, read), context: context.values(fields) })));
  };
  const form = runButton(t("Call"), send)(
    names.filter(isNeeded).map(argument),
    fields.map((field) => labelled(`context.${field}`, context.input(field))),
    !names.every(isNeeded) && fold(t("Optional arguments"), names.filter((key) => !isNeeded(key)).map(argument)),
  );
  return [h("h2", t("Test call")), form, outcome];
}

entries(t("New tool"), () => [null, () => ({ parameters: { type: "object", properties: {} } })], { editor });

if (name) {
  const redraw = mount(document.getElementById("side"), trial);
  document.addEventListener("edited", () => same(offered, inputsOf(get(...path))) || redraw());
}

on("submit", "#importing form", (form, event) => {
  event.preventDefault();
  attempt(form, async () => {
    await saved();
    const body = new FormData(form);
    if (!form.elements.file.files.length) body.set("file", new Blob([form.querySelector("textarea").value]));
    const { tools, notes } = await request("POST", "/import", body);
    if (!tools.length) throw new Error(notes.join("\n"));
    const told = t("Imported {n} tool.|Imported {n} tools.", { n: tools.length });
    const open = () => reload(told, pageOf("tools", tools[0]));
    if (!notes.length) return open();
    form.parentNode.onclose = open;
    const close = h("footer", h("button", { class: "primary", "data-closes": true }, t("Close")));
    return form.replaceChildren(h("h2", told), h("ul", notes.map((note) => h("li", note))), close);
  });
});
