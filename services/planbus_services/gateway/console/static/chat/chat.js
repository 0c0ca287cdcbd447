// <planbus-chat pack="NAME">: a pack's assistant, on any page. docs/console.md lists its attributes.
import { h } from "../dom.js";
import { translator } from "../texts.js";
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { icon, iconButton } from "./icons.js";
import { Service } from "./service.js";

const SHEETS = ["../theme.css", "../base.css", "../parts.css", "../chart.css", "chat.css"];
const STARTERS = 4;

const sheets = Promise.all(SHEETS.map(async (name) => new CSSStyleSheet().replace(await (await fetch(new URL(name, import.meta.url))).text())));

class Chat extends HTMLElement {
  #root = this.attachShadow({ mode: "open" });
  #service = new Service(this);
  #body = h("div", { class: "body" });
  #alert = h("p", { class: "notice bad", role: "alert", hidden: true });
  #t;
  #about;
  #composer;
  #conversation;
  #person;

  async connectedCallback() {
    const language = this.closest("[lang]")?.lang || navigator.language;
    [this.#t, this.#root.adoptedStyleSheets] = await Promise.all([translator(language), sheets]);
    const name = this.getAttribute("heading") ?? this.getAttribute("pack");
    const tools = h("div", { class: "tools" });
    const panel = h("section", { class: "panel", lang: language, "aria-label": name }, h("header", h("span", { class: "face" }, icon("chat")), h("h2", name), tools), this.#body, this.#alert);
    this.#root.replaceChildren(panel);
    if (this.hasAttribute("floating")) this.#float(panel, tools);
    if (await this.#attempt(async () => (this.#about = await this.#service.about()))) await this.#start(panel, tools);
  }

  disconnectedCallback() {
    this.#conversation?.close();
  }

  #float(panel, tools) {
    const toggle = (open) => {
      [panel.hidden, launcher.hidden] = [!open, open];
      (open ? this.#composer?.input : launcher)?.focus();
    };
    const launcher = h("button", { class: "primary launcher", "aria-label": this.#t("Open the chat"), onclick: () => toggle(true) }, icon("chat"));
    tools.append(iconButton("close", this.#t("Close"), () => toggle(false)));
    panel.onkeydown = (event) => void (event.key === "Escape" && !event.defaultPrevented && !event.isComposing && toggle(false));
    panel.hidden = true;
    this.#root.append(launcher);
  }

  async #start(panel, tools) {
    const t = this.#t;
    // A conversation that has expired is no error: a new one starts.
    const last = sessionStorage.getItem(this.#key);
    const turns = last ? await this.#service.turns(last).catch(() => []) : [];
    this.#composer = new Composer(t, this.#about.suggestions, (text) => this.#send(text));
    this.#person = iconButton("person", t("Talk to a person"), () => this.#askForPerson());
    tools.prepend(this.#person, iconButton("clock", t("Earlier conversations"), () => this.#list()), iconButton("plus", t("New conversation"), () => this.#enter([])));
    panel.append(this.#composer.element);
    this.#open(turns);
  }

  get #key() {
    return JSON.stringify(["planbus-chat", this.#about.pack, this.#about.user]);
  }

  async #attempt(work) {
    this.#alert.hidden = true;
    try {
      await work();
      return true;
    } catch (error) {
      const textContent = error.status === 401 ? this.#t("This chat has expired. Load the page again.") : error.message;
      Object.assign(this.#alert, { hidden: false, textContent });
      return false;
    }
  }

  #send(text, person) {
    if (!this.#conversation.element.isConnected) this.#body.replaceChildren(this.#conversation.element);
    return this.#conversation.send(text, person);
  }

  #askForPerson() {
    this.#send(this.#t("I would like to talk to a person."), true);
  }

  #enter(turns) {
    this.#open(turns);
    this.#composer.input.focus();
  }

  #open(turns) {
    const { greeting, description, suggestions } = this.#about;
    const starters = suggestions.slice(0, STARTERS).map((text) => h("button", { type: "button", onclick: () => conversation.send(text) }, text));
    const welcome = h("div", { class: "welcome" }, h("h3", greeting || this.#t("How can I help?")), !greeting && h("p", { class: "muted" }, description), h("div", { class: "starters" }, starters));
    const visit = { t: this.#t, attempt: (work) => this.#attempt(work), askForPerson: () => this.#askForPerson() };
    this.#conversation?.close();
    const conversation = (this.#conversation = new Conversation(this.#service, visit, welcome, turns));
    const changed = () => {
      if (conversation !== this.#conversation) return;
      this.#composer.button.disabled = conversation.has("working");
      this.#person.disabled = conversation.has("working") || conversation.has("handover");
      sessionStorage.setItem(this.#key, conversation.id ?? "");
    };
    conversation.addEventListener("change", changed);
    this.#body.replaceChildren(conversation.element);
    changed();
  }

  #list() {
    if (this.#body.querySelector(".earlier")) return this.#body.replaceChildren(this.#conversation.element);
    return this.#attempt(async () => {
      const t = this.#t;
      const rows = (await this.#service.conversations()).map((found) => this.#row(found));
      this.#body.replaceChildren(h("nav", { class: "earlier", "aria-label": t("Earlier conversations") }, h("h3", t("Earlier conversations")), rows, h("p", { class: "muted" }, t("There are none."))));
    });
  }

  #row({ conversation, title, updated_at }) {
    const when = new Date(updated_at).toLocaleString(this.#root.firstChild.lang, { dateStyle: "medium", timeStyle: "short" });
    const open = async () => this.#enter(await this.#service.turns(conversation));
    const forget = async () => {
      await this.#service.forget(conversation);
      row.remove();
      if (conversation === this.#conversation.id) this.#enter([]);
    };
    const row = h(
      "div",
      h("button", { type: "button", class: "quiet", onclick: () => this.#attempt(open) }, h("b", title), h("small", when)),
      iconButton("trash", this.#t("Delete the conversation"), () => this.#attempt(forget)),
    );
    return row;
  }
}

if (!customElements.get("planbus-chat")) customElements.define("planbus-chat", Chat);
