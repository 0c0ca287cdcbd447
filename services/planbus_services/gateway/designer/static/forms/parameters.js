// A tool's JSON Schema as a row for each argument. What the rows cannot say is edited as JSON.
import { h } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { emit, get, set } from "../draft.js";
import { fold, form, options } from "../fields.js";
import { adder, group, remover } from "../lists.js";
import { freeName, isMap } from "../values.js";

const TYPES = ["string", "number", "integer", "boolean", "array", "object"];

export function parameters(path) {
  const needed = get(...path, "required") ?? [];
  const rows = Object.entries(get(...path, "properties") ?? {}).map(([name, schema]) => ({ name, schema, required: needed.includes(name) }));
  const whole = form(path.slice(0, -1)).json("parameters", t("JSON Schema"), { rows: 8 });

  function write(typing) {
    const required = rows.filter((row) => row.required).map((row) => row.name);
    const properties = Object.fromEntries(rows.map((row) => [row.name, row.schema]));
    set(path, { type: "object", ...get(...path), properties, required: required.length ? required : undefined }, typing);
    whole.querySelector("textarea").value = JSON.stringify(get(...path), null, 2);
  }

  function line(row, index) {
    const control = (tag, key, label, attributes, take, ...children) => {
      const oninput = ({ target }) => take(target) !== false && write(target.name);
      return h(tag, { name: `${key}-${index}`, "aria-label": label, oninput, ...attributes }, children);
    };
    const describe = (more) => void (row.schema = { ...(isMap(row.schema) && row.schema), ...more });
    const rename = ({ value }) => Boolean(value) && rows.every((other) => other.name !== value) && Boolean((row.name = value));
    const type = String(row.schema?.type ?? "");
    const remove = () => {
      rows.splice(index, 1);
      write();
    };
    return h(
      "div",
      { class: "line argument" },
      control("input", "name", t("Name"), { value: row.name, class: "mono" }, rename),
      control("select", "type", t("Type"), {}, ({ value }) => describe({ type: value }), options(TYPES.includes(type) ? TYPES : [type, ...TYPES], type)),
      control("input", "about", t("Description"), { value: row.schema?.description, placeholder: t("Description") }, ({ value }) => describe({ description: value || undefined })),
      h("label", { class: "check" }, control("input", "required", null, { type: "checkbox", checked: row.required }, ({ checked }) => void (row.required = checked)), t("Required")),
      remover(row.name, remove),
    );
  }

  const add = () => {
    rows.push({ name: freeName("argument", rows.map((row) => row.name)), schema: { type: "string" }, required: true });
    write();
  };
  whole.onchange = () => emit("reshaped");
  return group(t("Arguments"), path, null, rows.map(line), adder(t("Add an argument"), "add-argument", add), fold(t("As JSON"), whole));
}
