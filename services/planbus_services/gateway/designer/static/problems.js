// Shows each of the draft's problems beside the field that it is about.
import { h, icon } from "/console/static/dom.js";
import { get, isUnder, pageOf, placeOf, problems } from "./draft.js";

const PAGES = ["agents", "knowledge", "tools", "models", "tasks"];

export const toneOf = (found) => (found.some(({ level }) => level !== "warning") ? "bad" : "warn");
export const problemsUnder = (...paths) => problems().filter((one) => paths.some((path) => isUnder(placeOf(one), path)));

export function markFields() {
  for (const old of document.querySelectorAll(".problem")) old.remove();
  for (const old of document.querySelectorAll("[data-path] [aria-invalid]")) old.ariaInvalid = null;
  const places = [...document.querySelectorAll("[data-path]")].map((element) => [element, JSON.parse(element.dataset.path)]);
  places.sort(([, a], [, b]) => b.length - a.length);
  for (const problem of problems()) {
    const [element] = places.find(([, path]) => isUnder(placeOf(problem), path)) ?? [];
    if (!element) continue;
    const note = h("p", { class: `problem ${toneOf([problem])}` }, icon("warning"), problem.message);
    if (!element.matches(".field")) element.prepend(note);
    else {
      element.append(note);
      element.querySelector("[name]")?.setAttribute("aria-invalid", "true");
      element.closest("details")?.setAttribute("open", "");
    }
  }
}

function addressOf({ key: [section, name], subtask, line }) {
  if (section === "tasks" && get(section, name, "playbook")) {
    return pageOf("canvas", name) + (subtask ? `#${encodeURIComponent(subtask)}` : "");
  }
  if (PAGES.includes(section)) return pageOf(section, name);
  return section ? pageOf(section === "memory" ? section : "settings") : `${pageOf("yaml")}#${line ?? 1}`;
}

/** With `pick`, a row acts on this page. Without, it leads to the page that can mend it. */
export function problemList(found, pick) {
  const row = (problem) => {
    const parts = [icon("warning"), problem.key.length > 0 && h("code", problem.key.join(".").replace(/^tasks\.(.*)\.playbook$/, "$1")), h("span", problem.message)];
    const onclick = (event) => pick?.(problem) && event.preventDefault();
    return h("li", h("a", { class: toneOf([problem]), href: addressOf(problem), onclick }, parts));
  };
  return h("ul", { class: "problems" }, found.map(row));
}
