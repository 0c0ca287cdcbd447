// A tool's data as its component: a table, a chart, a card or a form.
import { formatNumber } from "../chart.js";
import { h } from "../dom.js";

const NUMERIC = ["number", "percent", "money"];
const MOST_RECORDS = 20;

function shown(value, { format }, t) {
  if (value == null || value === "") return "–";
  if (typeof value === "boolean") return value ? t("Yes") : t("No");
  return typeof value === "number" && NUMERIC.includes(format) ? formatNumber(value, format) : String(value);
}

function table({ options: { fields, title }, data }, { t }) {
  const align = (field) => NUMERIC.includes(field.format) && "num";
  const body = h("tbody");
  const fill = (rows) => body.replaceChildren(...rows.map((row) => h("tr", fields.map((field) => h("td", { class: align(field) }, shown(row[field.key], field, t))))));
  function sort(cell, { key }) {
    const sign = cell.ariaSort === "descending" ? 1 : -1;
    for (const other of cell.parentNode.children) other.ariaSort = null;
    cell.ariaSort = sign > 0 ? "ascending" : "descending";
    const compare = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : String(a).localeCompare(b, undefined, { numeric: true }));
    fill([...data].sort(({ [key]: a }, { [key]: b }) => (a == null) - (b == null) || sign * compare(a, b)));
  }
  const heads = fields.map((field) => h("th", { class: align(field) }, h("button", { type: "button", onclick: ({ target }) => sort(target.parentNode, field) }, field.label)));
  fill(data);
  return h("div", { class: "scroll", tabindex: 0, role: "group", "aria-label": title || t("Table") }, h("table", h("thead", h("tr", heads)), body));
}

function chart({ options: { fields, title, chart: kind, x }, data }, visit) {
  const series = fields.map(({ key, label, format }) => ({ label, format, values: data.map((row) => row[key]) }));
  const drawing = JSON.stringify({ kind, title, series, labels: data.map((row) => String(row[x] ?? "")) });
  const figures = table({ options: { title, fields: [{ key: x, label: x }, ...fields] }, data }, visit);
  return [h("planbus-chart", { "data-chart": drawing }), h("details", h("summary", visit.t("Show the figures")), figures)];
}

const facts = (pairs) => h("dl", { class: "facts" }, pairs.map(([name, value]) => [h("dt", name), h("dd", value)]));

const records = ({ options: { fields }, data }, { t }) =>
  data.map((row) => facts(fields.map((field) => [field.label, shown(row[field.key], field, t)])));

function control({ key, format, required, choices }, value) {
  if (choices.length) {
    return h("select", { name: key, required }, ["", ...choices].map((choice) => h("option", { selected: choice === String(value) }, choice)));
  }
  if (format === "boolean") return h("input", { type: "checkbox", name: key, checked: value === true });
  const type = NUMERIC.includes(format) ? "number" : format === "date" ? "date" : "text";
  return h("input", { type, name: key, required, value, step: type === "number" && "any" });
}

/** What is filled in becomes the visitor's next message. */
function form({ options: { fields, title, submit }, data: [values = {}] }, { t, send }) {
  const controls = fields.map((field) => control(field, values[field.key]));
  const labels = fields.map(({ label, format, required }, index) =>
    format === "boolean" ? h("label", { class: "check" }, controls[index], label) : h("label", { class: "field" }, h("span", label, required && h("i", { "aria-hidden": "true" }, " *")), controls[index]),
  );
  const all = h("fieldset", { class: "stack" }, labels, h("button", { class: "primary" }, submit || t("Submit")));
  async function onsubmit(event) {
    event.preventDefault();
    const given = controls.map((one, index) => [fields[index].label, one.type === "checkbox" ? String(one.checked) : one.value.trim()]);
    const lines = given.filter(([, value]) => value).map((pair) => pair.join(": "));
    all.disabled = true;
    all.disabled = await send([[submit, title].filter(Boolean).join(": "), ...lines].join("\n").trim());
  }
  return h("form", { onsubmit }, all);
}

const DRAW = new Map([["table", table], ["chart", chart], ["card", records], ["form", form]]);

function drawn({ component, options, data }, visit) {
  const rows = component === "card" ? data.slice(0, MOST_RECORDS) : data;
  const body = rows.length ? DRAW.get(component)({ options, data: rows }, visit) : h("p", { class: "muted" }, visit.t("Nothing was found."));
  const cut = options.total > rows.length && h("small", { class: "muted" }, visit.t("The first {n} of {total}", { n: rows.length, total: options.total }));
  return h("section", { class: `piece is-${component}` }, (options.title || cut) && h("header", h("h3", options.title), cut), body);
}

/** A function agent may write a card by hand. One of another shape is shown as it came. */
export function card(given, visit) {
  try {
    return drawn(given, visit);
  } catch {
    return h("pre", JSON.stringify(given, null, 2));
  }
}

/** The arguments are shown whole: they are what the visitor agrees to. */
export function confirmation({ tool, description, arguments: given, labels }, t, answer) {
  const pairs = Object.entries(given ?? {}).map(([name, value]) => [labels[name], typeof value === "string" ? value : JSON.stringify(value)]);
  const button = (label, allow) => h("button", { type: "button", class: allow && "primary", onclick: ({ target }) => answer(target.parentNode, allow) }, label);
  return h(
    "section",
    { class: "piece confirmation", role: "group", "aria-label": t("Confirm this change") },
    h("header", h("h3", t("Confirm this change")), h("code", tool)),
    description && h("p", description),
    facts(pairs),
    h("div", { class: "row" }, button(t("Confirm"), true), button(t("Cancel"), false)),
  );
}
