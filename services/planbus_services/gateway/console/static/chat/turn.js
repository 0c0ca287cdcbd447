// One message and its answer. Each part is drawn again only when it changes, so a half-filled form stays as it is.
import { h } from "../dom.js";
import { card, confirmation } from "./cards.js";
import { icon } from "./icons.js";
import { markdown } from "./markdown.js";

function slot(name) {
  const element = h("div", { class: name });
  let drawn;
  element.show = (value, draw) => {
    if (drawn !== (drawn = JSON.stringify(value))) element.replaceChildren(...[draw()].flat().filter(Boolean));
  };
  return element;
}

export class TurnView {
  #visit;
  #asked = h("p", { class: "asked" });
  #by = slot("by");
  #text = slot("prose");
  #cards = slot("cards");
  #sources = slot("sources");
  #status = slot("status");
  #answer = h("div", { class: "answer" }, this.#by, this.#text, this.#cards, this.#sources, this.#status);
  element = h("article", { class: "turn" }, this.#asked, this.#answer);

  /** `visit` has `t`, and what a turn can do: `send`, `confirm` and `askForPerson`. */
  constructor(visit) {
    this.#visit = visit;
  }

  show(turn, trouble) {
    const { state, text, cards, citations, by_person } = (this.turn = turn);
    const { t } = this.#visit;
    const isNotice = ["handover", "failed"].includes(state) || cards.some(({ options }) => options?.title === text);
    this.element.dataset.turn = state;
    this.#answer.ariaBusy = String(state === "working"); // a screen reader then reads the answer once, when it is whole
    if (this.#asked.textContent !== turn.message) this.#asked.textContent = turn.message;
    this.#by.show(by_person, () => by_person && h("span", { class: "badge info" }, icon("person"), t("A person replied")));
    this.#cards.show(cards, () => cards.map((one) => card(one, this.#visit)));
    this.#sources.show(citations, () => citations.map(source));
    this.#text.show([text, isNotice, citations.length], () => !isNotice && markdown(text, (number) => this.#mark(number)));
    this.#status.show([state, turn.confirm, !text, trouble?.message], () => [this.#standing(), trouble && h("small", { class: "muted" }, trouble.message)]);
  }

  #mark(number) {
    const cited = this.#sources.children[number - 1];
    if (!cited) return null;
    function onclick() {
      cited.open = true;
      cited.querySelector("summary").focus();
    }
    return h("button", { type: "button", class: "mark", "aria-label": this.#visit.t("Source {n}", { n: number }), onclick }, String(number));
  }

  #standing() {
    const { t, send, confirm, askForPerson } = this.#visit;
    const { state, text, message } = this.turn;
    if (state === "confirming") return confirmation(this.turn.confirm, t, (buttons, allow) => confirm(this, buttons, allow));
    if (state === "handover") return h("p", { class: "notice info" }, icon("person"), h("span", text));
    if (state === "working") return !text && h("span", { class: "typing", role: "img", "aria-label": t("Working on it") }, h("i"), h("i"), h("i"));
    if (state !== "failed") return null;
    const offer = (label, onclick) => h("button", { type: "button", class: "small", onclick }, label);
    return [
      h("p", { class: "notice bad" }, icon("warning"), h("span", text || t("That did not work"))),
      h("div", { class: "row" }, offer(t("Try again"), () => send(message)), offer(t("Talk to a person"), askForPerson)),
    ];
  }
}

function source({ document: name, heading, text }, index) {
  const title = h("summary", h("b", String(index + 1)), h("span", heading || name));
  return h("details", title, h("blockquote", text), heading && heading !== name && h("small", { class: "muted" }, name));
}
