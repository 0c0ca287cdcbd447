import { h } from "./dom.js";
import { t } from "./texts.js";

export function toast(message, tone = "good") {
  const note = h("p", { class: `notice ${tone}`, onclick: () => note.remove() }, message);
  document.getElementById("toasts").append(note);
  setTimeout(() => note.remove(), tone === "bad" ? 15000 : 4000);
}

export function ask(question, { action = t("Confirm"), danger = false } = {}) {
  const buttons = h(
    "footer",
    h("button", { value: "" }, t("Go back")),
    h("button", { value: "yes", class: danger ? "danger" : "primary" }, action),
  );
  const form = h("form", { method: "dialog", class: "stack" }, h("h2", action), h("p", question), buttons);
  const dialog = document.body.appendChild(h("dialog", { "aria-label": action }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

/** Runs `work` once at a time. The control is marked busy and not disabled, which would take the focus away. */
export async function attempt(control, work) {
  if (control.ariaBusy === "true") return undefined;
  const alert = control.closest("form")?.querySelector(".notice[role=alert]");
  control.ariaBusy = "true";
  if (alert) alert.hidden = true;
  try {
    return await work();
  } catch (error) {
    if (alert) Object.assign(alert, { hidden: false, textContent: error.message }).scrollIntoView({ block: "nearest" });
    else toast(error.message, "bad");
    return undefined;
  } finally {
    control.ariaBusy = null;
  }
}
