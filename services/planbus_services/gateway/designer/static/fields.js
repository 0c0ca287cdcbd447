// Form controls that are bound to a place in the draft. An empty one removes its key, so the default applies.
import { h } from "/console/static/dom.js";
import { readObject } from "/console/static/json.js";
import { t } from "/console/static/texts.js";
import { get, set, state } from "./draft.js";
import { markFields } from "./problems.js";
import { loosely, spelt } from "./values.js";

let count = 0;
export const freshId = () => `field-${count++}`;

/** Fills `element`, and again when the draft is reshaped. The focus and the open folds stay where they were. */
export function mount(element, build) {
  const draw = () => {
    const focused = element.contains(document.activeElement) && document.activeElement.name;
    const open = [...element.querySelectorAll("details[open] > summary")].map((summary) => summary.textContent);
    element.replaceChildren(...h("div", build()).childNodes);
    for (const summary of element.querySelectorAll("summary")) summary.parentNode.open ||= open.includes(summary.textContent);
    markFields();
    if (focused) element.querySelector(`[name="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  };
  document.addEventListener("reshaped", draw);
  draw();
  return draw;
}

export const section = (title, ...children) => h("section", { class: "part" }, title && h("h3", title), children);
export const fold = (title, ...children) => h("details", { class: "part" }, h("summary", title), h("div", { class: "stack" }, children));
export const pair = (...children) => h("div", { class: "pair" }, children);

export function labelled(label, control, { hint, path, beside, whole } = {}) {
  control.id = freshId();
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  const head = h("div", { class: "spread" }, h("label", { for: control.id }, label), beside);
  const foot = hint && h("small", { id: `${control.id}-hint` }, hint);
  return h("div", { class: "field", "data-path": path && JSON.stringify(path) }, head, whole ?? control, foot);
}

export const options = (choices, value) =>
  choices.map((choice) => [choice].flat()).map(([key, label = key]) => h("option", { value: key, selected: key === value }, label));

export function suggesting(input, words) {
  const list = h("datalist", { id: freshId() }, options(words));
  input.setAttribute("list", list.id);
  return list;
}

/** Writes a reference at the caret. `variables` gives [group, [reference]] pairs, and `chosen` hears of the choice. */
function inserter(control, label, { variables, chosen }, braces) {
  const groups = variables().filter(([, names]) => names.length);
  const onchange = ({ target }) => {
    const reference = target.value;
    target.value = "";
    control.setRangeText(braces ? `{{ ${reference} }}` : reference, control.selectionStart, control.selectionEnd, "end");
    control.focus();
    control.dispatchEvent(new Event("input"));
    chosen?.(reference);
  };
  const list = groups.map(([group, names]) => h("optgroup", { label: group }, options(names)));
  const about = { class: "insert", "aria-label": t("Insert into {field}", { field: label }), onchange };
  return groups.length > 0 && h("select", about, options([["", t("Insert…")]]), list);
}

/** The controls of one section. `kind` names its class in the pack's schema, whose defaults are shown. */
export function form(base, kind) {
  const defaults = state.defaults[kind] ?? {};

  function bound(tag, key, attributes, read) {
    const path = [...base, key];
    const name = JSON.stringify(path);
    const control = h(tag, { name, autocomplete: "off", placeholder: defaults[key], ...attributes });
    control.addEventListener("input", () => set(path, read(control), name));
    return [control, path];
  }

  /** `keep` stores an empty text, and `loose` any JSON value. `template` and `cel` are scopes that references can be inserted from. */
  function text(key, label, { rows, code, keep, loose, template, cel, placeholder, suggest, hint } = {}) {
    const style = { rows, class: code || cel ? "mono" : null, spellcheck: code || cel ? "false" : null, ...(placeholder && { placeholder }) };
    const read = ({ value }) => (value || keep ? (loose ? loosely(value) : value) : undefined);
    const [control, path] = bound(rows ? "textarea" : "input", key, style, read);
    control.value = loose ? spelt(get(...path)) : (get(...path) ?? "");
    const scope = template ?? cel;
    const beside = [scope && inserter(control, label, scope, Boolean(template)), suggest && suggesting(control, suggest)];
    return labelled(label, control, { hint, path, beside });
  }

  function number(key, label, { hint, ...limits } = {}) {
    const read = ({ value }) => (value === "" ? undefined : Number(value));
    const [control, path] = bound("input", key, { type: "number", step: "any", min: 0, ...limits }, read);
    control.value = get(...path) ?? "";
    return labelled(label, control, { hint, path });
  }

  function json(key, label, { rows = 4, hint, placeholder } = {}) {
    const path = [...base, key];
    const control = h("textarea", { name: JSON.stringify(path), rows, class: "mono", spellcheck: "false", placeholder });
    const mistake = h("small", { class: "mistake", role: "status" });
    control.value = get(...path) === undefined ? "" : JSON.stringify(get(...path), null, 2);
    control.oninput = () => {
      try {
        set(path, control.value.trim() ? readObject(control.value, label) : undefined, control.name);
        mistake.textContent = "";
      } catch (error) {
        mistake.textContent = error.message;
      }
    };
    return labelled(label, control, { hint, path, whole: [control, mistake] });
  }

  /** `none` labels the choice of no value, and `implied` replaces the default. A value that is not among the choices is still shown. */
  function select(key, label, choices, { none, hint, onchange, implied } = {}) {
    const path = [...base, key];
    const value = String(get(...path) ?? implied ?? defaults[key] ?? "");
    const all = [...(none ? [["", none]] : []), ...choices];
    if (!all.some((choice) => [choice].flat()[0] === value)) all.unshift([value, value || t("Choose…")]);
    const control = h("select", { name: JSON.stringify(path) }, options(all, value));
    control.onchange = () => (onchange ?? ((chosen) => set(path, chosen)))(control.value || undefined);
    return labelled(label, control, { hint, path });
  }

  function check(key, label, { hint } = {}) {
    const path = [...base, key];
    const onchange = ({ target }) => set(path, target.checked === Boolean(defaults[key]) ? undefined : target.checked);
    const box = h("input", { type: "checkbox", name: JSON.stringify(path), checked: Boolean(get(...path) ?? defaults[key]), onchange });
    return h("div", { class: "field", "data-path": box.name }, h("label", { class: "check" }, box, label), hint && h("small", hint));
  }

  return { text, number, json, select, check };
}

/** A choice that is no single key's value. */
export const chooser = (name, label, choices, value, choose, hint) =>
  labelled(label, h("select", { name, onchange: ({ target }) => choose(target.value) }, options(choices, value)), { hint });
