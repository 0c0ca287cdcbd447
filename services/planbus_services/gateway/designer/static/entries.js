// What the pages that list a section's entries share: creating, renaming and deleting one, and saying who uses it.
import { h, on } from "/console/static/dom.js";
import { ask, attempt } from "/console/static/feedback.js";
import { t } from "/console/static/texts.js";
import { change, get, namesIn, pageOf, saveAndOpen, set, state, undo } from "./draft.js";
import { mount } from "./fields.js";
import "./frame.js";
import { askName, mentions, rename } from "./names.js";
import { problemsUnder, toneOf } from "./problems.js";
import { at } from "./values.js";

const { page, name } = state;
export const path = [page, name];

/** A change that the gateway refuses is taken back, so that the page and the draft stay alike. */
async function changeAndOpen(edit, opened) {
  edit();
  await saveAndOpen(page, opened).catch((error) => {
    undo();
    throw error;
  });
}

function markList() {
  for (const link of document.querySelectorAll("[data-entry]")) {
    const found = problemsUnder([page, link.dataset.entry]);
    link.querySelector(".dot").className = `dot ${found.length ? toneOf(found) : ""}`;
  }
}

function users() {
  const places = new Map(mentions(page, name).filter((place) => place.length > 2).map(([section, user]) => [`${section} ${user}`, [section, user]]));
  const pageFor = (section, user) => (get(section, user, "playbook") ? "canvas" : section);
  const links = [...places.values()].filter(([section]) => ["agents", "tasks", "tools", "knowledge", "models"].includes(section));
  return links.length > 0 && [t("Used by"), links.map(([section, user]) => h("a", { class: "chip", href: pageOf(pageFor(section, user), user) }, user))];
}

/** `create` gives the extra fields of the dialog, and a function that makes the new entry from them. */
export function entries(title, create, panels) {
  on("click", "[data-new]", () => {
    const [extra, fresh] = create();
    askName(title, { taken: namesIn(page), extra }, (chosen) => changeAndOpen(() => set([page, chosen], fresh()), chosen));
  });
  on("click", "#rename", () =>
    askName(t("Rename"), { value: name, taken: namesIn(page), action: t("Rename") }, (to) =>
      changeAndOpen(() => change((pack) => rename(pack, page, name, to)), to),
    ),
  );
  on("click", "#delete", async (button) => {
    const question = t("Delete {name} from the draft? Whatever uses it will show a problem.", { name });
    if (await ask(question, { action: t("Delete"), danger: true })) attempt(button, () => changeAndOpen(() => set(path, undefined)));
  });
  on("input", "#filter", ({ value }) => {
    for (const link of document.querySelectorAll("[data-entry]")) link.hidden = !link.textContent.toLowerCase().includes(value.toLowerCase());
  });
  document.addEventListener("saved", markList);
  markList();
  if (!name) return;
  for (const [id, build] of Object.entries({ users, ...panels })) mount(document.getElementById(id), () => at(get(), path) && build());
}

/** Panels of which one shows at a time. The address keeps the choice. */
export function faces(panels) {
  const shown = () => (Object.hasOwn(panels, location.hash.slice(1)) ? location.hash.slice(1) : Object.keys(panels)[0]);
  const tab = ([key, [label, , paths = []]]) => {
    const found = problemsUnder(...paths);
    const onclick = () => {
      history.replaceState(null, "", `#${key}`);
      document.dispatchEvent(new Event("reshaped"));
    };
    return h("button", { name: `face-${key}`, "aria-pressed": String(key === shown()), onclick }, label, found.length > 0 && h("i", { class: `dot ${toneOf(found)}` }));
  };
  return [h("div", { class: "segments" }, Object.entries(panels).map(tab)), panels[shown()][1]()];
}
