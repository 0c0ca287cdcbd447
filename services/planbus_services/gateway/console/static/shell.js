// What every page has: preferences, dialogs, local times, the search key and the count of the inbox.
import { api } from "./api.js";
import { on } from "./dom.js";
import { attempt, toast } from "./feedback.js";
import { every } from "./live.js";
import { t } from "./texts.js";

const root = document.documentElement;

function prefer(name, value) {
  document.cookie = `planbus_${name}=${value}; path=/; max-age=31536000; samesite=lax`;
}

on("click", "#language", (button) => {
  prefer("language", button.lang);
  location.reload();
});

on("click", "#theme", () => {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  prefer("theme", root.dataset.theme);
  document.querySelector("planbus-chat")?.setAttribute("theme", root.dataset.theme);
});

on("click", "[data-opens]", (button) => document.getElementById(button.dataset.opens).showModal());

on("click", "[data-closes]", (button, event) => {
  event.preventDefault();
  button.closest("dialog").close();
});

on("click", "[data-copy]", (button) =>
  attempt(button, async () => {
    if (!navigator.clipboard) throw new Error(t("The browser copies only on HTTPS. Select the text, and copy it."));
    await navigator.clipboard.writeText(button.dataset.copy);
    toast(t("Copied"));
  }),
);

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("main input[type=search]");
  if (event.key !== "/" || !search || event.target.closest("input, textarea, select, dialog, planbus-chat")) return;
  event.preventDefault();
  search.focus();
});

async function countWaiting() {
  const counts = await api("GET", "/v1/counts").catch(() => null);
  if (counts) Object.assign(document.getElementById("waiting"), { textContent: counts.WAITING_APPROVAL, hidden: !counts.WAITING_APPROVAL });
}

document.addEventListener("done", countWaiting);
every(10, countWaiting);
countWaiting();

const short = new Intl.DateTimeFormat(root.lang, {
  month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23",
});
const full = new Intl.DateTimeFormat(root.lang, { dateStyle: "medium", timeStyle: "long" });
const dated = new Intl.DateTimeFormat(root.lang, { dateStyle: "medium" });

customElements.define("local-time", class extends HTMLElement {
  connectedCallback() {
    const moment = new Date(this.getAttribute("datetime"));
    this.textContent = (moment.getFullYear() === new Date().getFullYear() ? short : dated).format(moment);
    this.title = full.format(moment);
  }
});
