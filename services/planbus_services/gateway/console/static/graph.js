// <plan-graph>: a plan's subtasks as buttons, on a sheet that scrolls and zooms.
import { h, icon, svg } from "./dom.js";
import { curve, layout, links } from "./layout.js";
import { t } from "./texts.js";

const ROOMY = { width: 168, height: 50, gapX: 44, gapY: 14 };
const CROWDED = { width: 112, height: 26, gapX: 40, gapY: 6 };
const CROWD = 30;
const READABLE = 0.7;
const ICONS = {
  SUCCEEDED: "check", FAILED: "close", TERMINATED: "stop", SKIPPED: "minus", IN_PROGRESS: "play", WAITING_APPROVAL: "person",
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

class PlanGraph extends HTMLElement {
  static observedAttributes = ["data-nodes"];
  #nodes = [];
  #links = [];
  #buttons = new Map();
  #laid = layout([]);
  #size = ROOMY;
  #selected = null;
  #scale = null; // until the person zooms, the graph fits itself
  #frames = svg("g");
  #all = svg("path", { class: "all" });
  #near = svg("path", { class: "near" });
  #sheet = h("div", { class: "sheet" }, svg("svg", { class: "edges", "aria-hidden": "true" }, this.#frames, this.#all, this.#near));
  #room = h("div", { class: "room" }, this.#sheet);
  #viewport = h("div", { class: "viewport", role: "group", "aria-label": t("Plan"), tabindex: -1 }, this.#room);
  #search = h("input", { type: "search", placeholder: t("Find a subtask"), "aria-label": t("Find a subtask") });

  connectedCallback() {
    if (this.contains(this.#viewport)) return;
    const control = (name, label, scale) =>
      h("button", { type: "button", class: "quiet small", title: label, "aria-label": label, onclick: () => this.#zoom(scale()) }, icon(name));
    const controls = [
      control("minus", t("Zoom out"), () => this.#shownAt / 1.25),
      control("plus", t("Zoom in"), () => this.#shownAt * 1.25),
      control("fit", t("Show it all"), () => Math.min(this.#fitting, 520 / this.#laid.height)),
    ];
    this.replaceChildren(this.#viewport, h("div", { class: "controls" }, this.#search, controls));
    this.#viewport.onkeydown = (event) => this.#step(event);
    this.#viewport.onpointermove = (event) => {
      if (event.buttons === 1 && event.pointerType === "mouse") this.#viewport.scrollBy(-event.movementX, -event.movementY);
    };
    this.#viewport.onwheel = (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      this.#zoom(this.#shownAt * (event.deltaY < 0 ? 1.1 : 1 / 1.1));
    };
    this.#search.oninput = () => this.#reveal(this.#find()?.dataset.id);
    this.#search.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      this.#find()?.click();
    };
    new ResizeObserver(() => requestAnimationFrame(() => this.#resize())).observe(this);
    this.#resize();
  }

  attributeChangedCallback(_name, _before, value) {
    this.nodes = JSON.parse(value);
  }

  get nodes() {
    return this.#nodes;
  }

  /** Buttons are kept from one update to the next, so a live graph keeps its focus and its place. */
  set nodes(nodes) {
    this.#nodes = nodes;
    this.#links = links(nodes);
    this.#size = nodes.length > CROWD ? CROWDED : ROOMY;
    this.#laid = layout(nodes, this.#size);
    this.#search.hidden = !this.classList.toggle("crowded", nodes.length > CROWD);
    for (const [id, button] of this.#buttons) {
      if (!this.#laid.places.has(id) && this.#buttons.delete(id)) button.remove();
    }
    for (const node of nodes) this.#draw(node);
    this.#frames.replaceChildren(...this.#laid.blocks.map((block) => svg("rect", { ...block, rx: 12 })));
    this.#all.setAttribute("d", this.#edges(() => true));
    this.selected = this.#selected;
    this.#find();
    this.#resize();
  }

  get selected() {
    return this.#selected;
  }

  set selected(id) {
    const isNew = this.#selected !== id;
    this.#selected = id;
    const entry = this.#buttons.has(id) ? id : this.#nodes[0]?.id;
    for (const [name, button] of this.#buttons) {
      Object.assign(button, { ariaPressed: String(name === id), tabIndex: name === entry ? 0 : -1 });
    }
    this.#near.setAttribute("d", this.#edges((from, to) => from === id || to === id));
    if (isNew) this.#reveal(id);
  }

  /** Scrolls the sheet alone, and never the page. */
  #reveal(id) {
    const [view, box] = [this.#viewport.getBoundingClientRect(), this.#buttons.get(id)?.getBoundingClientRect()];
    if (!box || (box.left >= view.left && box.right <= view.right && box.top >= view.top && box.bottom <= view.bottom)) return;
    this.#viewport.scrollBy(box.x - view.x - (view.width - box.width) / 2, box.y - view.y - (view.height - box.height) / 2);
  }

  #draw({ id, label = "", state = "", hint = "", icon: kind }) {
    if (!this.#buttons.has(id)) {
      const button = h("button", { type: "button", class: "node", "data-id": id, onclick: () => this.#pick(id) });
      this.#buttons.set(id, this.#sheet.appendChild(button));
    }
    const button = this.#buttons.get(id);
    const { x, y } = this.#laid.places.get(id);
    Object.assign(button.style, { left: `${x}px`, top: `${y}px`, width: `${this.#size.width}px`, height: `${this.#size.height}px` });
    const title = [id, label, hint].filter(Boolean).join(" · ");
    if (button.title === title && button.dataset.state === state) return;
    Object.assign(button, { title, ariaLabel: title }).dataset.state = state;
    button.replaceChildren(icon(ICONS[state] ?? (state ? "clock" : (kind ?? "model"))), h("b", id), h("small", label));
  }

  #edges(wanted) {
    const { places } = this.#laid;
    const { height } = this.#size;
    // An edge stops at a wrapped block's frame. Inside, it would seem to join the neighbours in its row.
    const edge = (from, to) => curve(from.right, from.y + height / 2, to.left, to.y + height / 2);
    return this.#links
      .filter(([from, to]) => wanted(from, to))
      .map(([from, to]) => edge(places.get(from), places.get(to)))
      .join("");
  }

  #pick(id) {
    this.selected = id;
    this.dispatchEvent(new CustomEvent("pick", { detail: id, bubbles: true }));
  }

  #find() {
    const words = this.#search.value.trim().toLowerCase();
    const buttons = [...this.#buttons.values()];
    return buttons.filter((button) => !button.classList.toggle("faded", !button.title.toLowerCase().includes(words)))[0];
  }

  #step(event) {
    const from = this.#laid.places.get(event.target.dataset.id);
    if (!from || !ARROWS[event.key]) return;
    event.preventDefault();
    const [dx, dy] = ARROWS[event.key];
    let best = { distance: Infinity };
    for (const [id, { x, y }] of this.#laid.places) {
      const ahead = (x - from.x) * dx + (y - from.y) * dy;
      const distance = ahead + 2 * Math.abs((x - from.x) * dy + (y - from.y) * dx);
      if (ahead > 0 && distance < best.distance) best = { id, distance };
    }
    this.#buttons.get(best.id)?.focus();
  }

  get #fitting() {
    return Math.min(1, (this.#viewport.clientWidth - 1) / this.#laid.width);
  }

  get #shownAt() {
    return this.#scale ?? Math.max(READABLE, this.#fitting);
  }

  #zoom(scale) {
    const view = this.#viewport;
    const [before, x, y] = [this.#shownAt, view.scrollLeft + view.clientWidth / 2, view.scrollTop + view.clientHeight / 2];
    this.#scale = Math.min(2, Math.max(0.02, scale));
    this.#resize();
    view.scrollTo((x * this.#scale) / before - view.clientWidth / 2, (y * this.#scale) / before - view.clientHeight / 2);
  }

  #resize() {
    const [{ width, height }, scale] = [this.#laid, this.#shownAt];
    Object.assign(this.#sheet.style, { width: `${width}px`, height: `${height}px`, transform: `scale(${scale})` });
    Object.assign(this.#room.style, { width: `${width * scale}px`, height: `${height * scale}px` });
  }
}

customElements.define("plan-graph", PlanGraph);
