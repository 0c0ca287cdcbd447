// Where a visitor types. It offers the example requests that fit what is typed, and all of them after a slash.
import { h } from "../dom.js";
import { icon } from "./icons.js";

const MOST_OFFERS = 6;

export function fitting(suggestions, typed) {
  const text = typed.trim().toLowerCase();
  if (!text.startsWith("/") && text.length < 2) return [];
  const words = text.replace(/^\//, "").split(/\s+/);
  const fits = (suggestion) => suggestion !== text && words.every((word) => suggestion.includes(word));
  return suggestions.filter((suggestion) => fits(suggestion.toLowerCase())).slice(0, text.startsWith("/") ? 50 : MOST_OFFERS);
}

export class Composer {
  #suggestions;
  #send;
  #active = -1;
  #offers = h("ul", { id: "offers", role: "listbox", hidden: true, tabindex: -1, onmousedown: (event) => event.preventDefault() });

  /** `send` gives false where the message did not go, and it is then put back. */
  constructor(t, suggestions, send) {
    [this.#suggestions, this.#send] = [suggestions, send];
    this.#offers.ariaLabel = t("Suggestions");
    this.input = h("textarea", {
      rows: 1, role: "combobox", enterkeyhint: "send", "aria-label": t("Message"), "aria-controls": "offers", "aria-expanded": "false",
      placeholder: suggestions.length ? t("Ask, or type / for suggestions") : t("Ask a question"),
      oninput: () => this.#typed(), onkeydown: (event) => this.#pressed(event), onblur: () => this.#offer([]),
    });
    this.button = h("button", { class: "primary", title: t("Send"), "aria-label": t("Send") }, icon("send"));
    this.element = h("form", { class: "composer", onsubmit: (event) => this.#submit(event) }, this.#offers, this.input, this.button);
  }

  #put(text) {
    this.input.value = text;
    this.#typed();
    this.#offer([]);
  }

  #typed() {
    this.input.style.height = "auto";
    this.input.style.height = `${this.input.scrollHeight}px`;
    this.#offer(fitting(this.#suggestions, this.input.value));
  }

  #offer(texts) {
    this.#offers.replaceChildren(...texts.map((text, index) => h("li", { id: `offer-${index}`, role: "option", onclick: () => this.#put(text) }, text)));
    this.#offers.hidden = !texts.length;
    this.input.ariaExpanded = String(texts.length > 0);
    this.#activate(this.input.value.startsWith("/") && texts.length ? 0 : -1);
  }

  #activate(index) {
    this.#active = index;
    for (const [place, option] of [...this.#offers.children].entries()) option.ariaSelected = String(place === index);
    this.#offers.children[index]?.scrollIntoView({ block: "nearest" });
    this.input.setAttribute("aria-activedescendant", index < 0 ? "" : `offer-${index}`);
  }

  #pressed(event) {
    // With an input method, Enter picks a word. Safari says so only by this key code.
    if (event.isComposing || event.keyCode === 229) return;
    const { length } = this.#offers.children;
    if (length && event.key === "ArrowDown") this.#activate((this.#active + 1) % length);
    else if (length && event.key === "ArrowUp") this.#activate((this.#active < 1 ? length : this.#active) - 1);
    else if (length && event.key === "Escape") this.#offer([]);
    else if (event.key !== "Enter" || event.shiftKey) return;
    else if (this.#active >= 0) this.#put(this.#offers.children[this.#active].textContent);
    else this.element.requestSubmit();
    event.preventDefault();
  }

  async #submit(event) {
    event.preventDefault();
    const text = this.input.value.trim();
    if (!text || this.button.disabled) return;
    this.#put("");
    if (!(await this.#send(text))) this.#put([text, this.input.value].join("\n").trim());
  }
}
