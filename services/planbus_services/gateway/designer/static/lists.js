// Controls for the lists and mappings in a draft.
import { h, icon } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { get, set } from "./draft.js";
import { labelled, suggesting } from "./fields.js";
import { loosely, same, spelt, unique } from "./values.js";

const FEW = 8;

export const remover = (name, onclick) =>
  h("button", { type: "button", class: "quiet small", "aria-label": t("Remove {name}", { name }), onclick }, icon("close"));

export const adder = (label, name, onclick) => h("button", { type: "button", class: "small adder", name, onclick }, icon("plus"), label);

export const group = (label, path, hint, ...children) =>
  h("fieldset", { class: "field", "data-path": JSON.stringify(path) }, h("legend", label), children, hint && h("small", hint));

// Another field may add to a list while its form stands.
document.addEventListener("edited", () => document.querySelectorAll(".tags").forEach((box) => box.show()));

/** Short texts as chips. Enter adds one, and so does a comma unless they are `sentences`. */
export function tags(path, label, { hint, suggest = [], sentences } = {}) {
  const name = JSON.stringify(path);
  const now = () => get(...path) ?? [];
  const write = (items) => set(path, items.length ? items : undefined, name);
  const input = h("input", { name, autocomplete: "off", placeholder: t("Type, then Enter") });
  const chips = h("span");
  const box = h("div", { class: sentences ? "tags sentences" : "tags" }, chips, input, suggesting(input, suggest));
  let shown;
  box.show = () => {
    if (same(shown, now())) return;
    shown = [...now()];
    const remove = (item) => () => {
      write(now().filter((other) => other !== item));
      input.focus();
    };
    chips.replaceChildren(...shown.map((item) => h("span", { class: "chip" }, item, remover(item, remove(item)))));
  };
  const add = () => {
    const typed = (sentences ? [input.value] : input.value.split(/[,，]/)).map((item) => item.trim()).filter(Boolean);
    input.value = "";
    write(unique([...now(), ...typed]));
  };
  input.onchange = add;
  input.onkeydown = (event) => {
    if (event.key === "Backspace" && !input.value) write(now().slice(0, -1));
    if (event.key === "Enter" && !event.isComposing) add();
  };
  box.show();
  return labelled(label, input, { hint, path, whole: box });
}

/** Some of `choices`. `note` gives what stands beside one. */
export function picks(path, label, choices, { hint, none, note } = {}) {
  const chosen = get(...path) ?? [];
  const rows = unique([...choices, ...chosen]).map((choice) => {
    const onchange = ({ target }) => {
      const items = target.checked ? [...chosen, choice] : chosen.filter((other) => other !== choice);
      set(path, items.length ? items : undefined);
    };
    const box = h("input", { type: "checkbox", name: JSON.stringify([...path, choice]), checked: chosen.includes(choice), onchange });
    return h("label", { class: "check" }, box, h("span", choice), note?.(choice));
  });
  const oninput = ({ target }) => rows.forEach((row) => (row.hidden = !row.textContent.toLowerCase().includes(target.value.toLowerCase())));
  const filter = rows.length > FEW && h("input", { placeholder: t("Filter"), "aria-label": t("Filter"), oninput });
  return group(label, path, hint, filter, rows.length ? h("div", { class: "picks" }, rows) : h("small", none));
}

const VALUES = {
  text: [String, String],
  loose: [loosely, spelt],
  words: [(text) => text.split(/[,，、]/).map((word) => word.trim()).filter(Boolean), (words) => [words].flat().join(", ")],
};

/** A mapping, with a row for each key and an empty one to type in. */
export function pairs(path, label, [keyLabel, valueLabel], { hint, values = "text" } = {}) {
  const [read, show] = VALUES[values];
  const list = h("div", { class: "stack tight" });
  const write = () => {
    const typed = [...list.children].map(({ children: [key, value] }) => [key.value.trim(), read(value.value)]).filter(([key]) => key);
    if (list.lastChild?.firstChild.value !== "") list.append(row());
    set(path, typed.length ? Object.fromEntries(typed) : undefined, JSON.stringify(path));
  };
  const cell = (name, value) => h("input", { value, placeholder: name, "aria-label": `${label}: ${name}`, autocomplete: "off", oninput: write });
  const row = (key = "", value = "") => {
    const remove = () => {
      line.remove();
      write();
    };
    const line = h("div", { class: "line" }, cell(keyLabel, key), cell(valueLabel, value), remover(key || label, remove));
    return line;
  };
  list.append(...Object.entries(get(...path) ?? {}).map(([key, value]) => row(key, show(value))), row());
  return group(label, path, hint, list);
}

/** A list of sections. `fresh` is what a new one holds; without it, `none` says why there can be none. */
export function rows(path, label, build, { add, fresh, none, keep, hint }) {
  const items = get(...path) ?? [];
  const remove = (index) => () => set(path, items.length > 1 || keep ? items.toSpliced(index, 1) : undefined);
  const boxes = items.map((_, index) =>
    h("div", { class: "box" }, h("div", { class: "stack" }, build([...path, index])), remover(`${label} ${index + 1}`, remove(index))),
  );
  const more = fresh ? adder(add, JSON.stringify(path), () => set(path, [...items, fresh])) : h("small", none);
  return group(label, path, hint, boxes, more);
}
