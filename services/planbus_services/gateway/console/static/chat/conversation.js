// The turns of one conversation, each kept current until it ends.
import { h } from "../dom.js";
import { TurnView } from "./turn.js";

const NEAR_THE_END = 60;
const LOOK_MS = 2500;

export class Conversation extends EventTarget {
  #service;
  #visit;
  #views = [];
  #closing = new AbortController();
  #turns = h("div", { class: "turns" });
  #sticks = true;
  #timer;
  element = h("div", { class: "log", role: "log", tabindex: 0 }, this.#turns);

  /** `visit` has `t`, `askForPerson` and `attempt`, which gives whether the work was done. Each change fires `change`. */
  constructor(service, visit, welcome, turns = []) {
    super();
    this.#service = service;
    this.#visit = { ...visit, send: (text) => this.send(text), confirm: (...answer) => this.#confirm(...answer) };
    this.id = turns[0]?.conversation;
    this.element.ariaLabel = visit.t("Conversation");
    this.#turns.append(welcome);
    for (const turn of turns) this.#follow(this.#add(turn), turn);
    this.#timer = setInterval(() => this.#look(), LOOK_MS);
    // It stays at the end while an answer grows, unless the visitor has scrolled up to read.
    const log = this.element;
    let before = 0;
    log.onscroll = () => {
      this.#sticks = log.scrollHeight - log.scrollTop - log.clientHeight < NEAR_THE_END || (this.#sticks && log.scrollTop >= before);
      before = log.scrollTop;
    };
    const watcher = new ResizeObserver(() => this.#sticks && this.#views.length && log.scrollTo(0, log.scrollHeight));
    for (const part of [log, this.#turns]) watcher.observe(part);
  }

  has(state) {
    return this.#views.some(({ turn }) => turn.state === state);
  }

  close() {
    this.#closing.abort();
    clearInterval(this.#timer);
  }

  async send(message, person = false) {
    if (this.has("working")) return false;
    const view = this.#add({ message, state: "working", text: "", citations: [], cards: [] });
    this.#sticks = true;
    const sent = await this.#visit.attempt(async () => {
      const turn = await this.#service.send({ message, person, conversation: this.id });
      this.id = turn.conversation;
      this.#follow(view, turn);
    });
    if (sent) return true;
    this.#views.pop().element.remove();
    this.dispatchEvent(new Event("change"));
    return false;
  }

  #add(turn) {
    const view = new TurnView(this.#visit);
    this.#views.push(view);
    this.#turns.append(view.element);
    this.#show(view, turn);
    return view;
  }

  #show(view, turn, trouble) {
    view.show(turn, trouble);
    this.dispatchEvent(new Event("change"));
  }

  async #follow(view, turn) {
    this.#show(view, turn);
    if (turn.state !== "working") return;
    try {
      await this.#service.follow(turn, (...change) => this.#show(view, ...change), this.#closing.signal);
    } catch (error) {
      this.#show(view, { ...view.turn, state: "failed", text: error.message });
    }
  }

  /** A turn that waits for a person holds no stream: a browser has six connections to a host, and they would run out. */
  async #look() {
    const waiting = () => this.#views.filter(({ turn }) => ["confirming", "handover"].includes(turn.state));
    if (document.hidden || !waiting().length) return;
    const turns = await this.#service.turns(this.id).catch(() => []);
    for (const view of waiting()) {
      const turn = turns.find(({ task_id }) => task_id === view.turn.task_id);
      if (turn) this.#follow(view, turn);
    }
  }

  async #confirm(view, buttons, allow) {
    if (buttons.ariaBusy) return;
    buttons.ariaBusy = "true";
    await this.#visit.attempt(async () => void this.#follow(view, await this.#service.confirm(view.turn, allow)));
    buttons.ariaBusy = null;
  }
}
