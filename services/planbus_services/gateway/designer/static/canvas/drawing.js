// Draws the nodes and the edges between them.
import { h, icon, svg } from "/console/static/dom.js";
import { curve } from "/console/static/layout.js";
import { t } from "/console/static/texts.js";
import { get, isUnder, namesIn, problems } from "../draft.js";
import { KINDS, tile } from "../kinds.js";
import { toneOf } from "../problems.js";
import { STATES } from "../trial.js";
import { HEIGHT, placeTheRest, places, widthOf } from "./places.js";
import { PATH, START, edges, idOf, kindOfStep, portsOf, steps } from "./playbook.js";
import { stage } from "./view.js";

export const PORTS = { true: t("yes"), false: t("no"), each: t("each") };
const PORT_HEIGHTS = { true: 0.3, false: 0.72 };
const MARKS = { SUCCEEDED: "check", FAILED: "close", TERMINATED: "stop", SKIPPED: "minus", WAITING_APPROVAL: "person" };

/** `picked` is a node's ID or null, and `task` the latest test run. */
export const scene = { picked: null, task: null };

export const nodeOf = (id) => stage.querySelector(`.step[data-id="${CSS.escape(id)}"]`);
export const ranOf = (id) => scene.task?.nodes.find((node) => node.subtask_id === id);
export const isAbout = (step) => ({ key, subtask }) => isUnder(key, ["agents", step.agent_type]) || (isUnder(key, PATH) && subtask === idOf(step));

function summary(step) {
  const agent = get("agents", step.agent_type) ?? {};
  const words = {
    model: () => [agent.model ?? namesIn("models")[0], agent.prompt || step.objective].filter(Boolean).join(" · "),
    retrieval: () => agent.retrieve.map(({ base }) => base).join(", "),
    tool: () => agent.tool,
    person: () => step.objective,
  };
  return words[kindOfStep(step)]?.() ?? agent.call ?? agent.expression;
}

function port(name) {
  const dot = h("span", { class: "port", "data-port": name }, PORTS[name] && h("small", PORTS[name]));
  dot.style.top = `${100 * (PORT_HEIGHTS[name] ?? 0.5)}%`;
  return dot;
}

function node(id, label, attributes, ...children) {
  const element = h("div", { class: "step", role: "button", tabindex: 0, "data-id": id, "aria-label": label, "aria-pressed": String(id === scene.picked), ...attributes }, children);
  Object.assign(element.style, { width: `${widthOf(id)}px`, height: `${HEIGHT}px` });
  return element;
}

function stepNode(step, found) {
  const [id, kind] = [idOf(step), kindOfStep(step)];
  const state = ranOf(id)?.state;
  const flag = (name, title) => h("span", { title }, icon(name));
  const label = [id, KINDS[kind].label, found.length && t("{n} problem|{n} problems", { n: found.length }), STATES[state]].filter(Boolean).join(", ");
  return node(
    id,
    label,
    { "data-kind": kind, "data-state": state },
    tile(kind),
    h("b", id),
    h("small", { class: "kind" }, KINDS[kind].label, step.when && flag("condition", step.when), step.for_each && flag("loop", step.for_each)),
    h("p", { class: ["model", "person"].includes(kind) ? null : "mono" }, summary(step) || "…"),
    found.length > 0 && h("span", { class: `mark ${toneOf(found)}`, title: found.map(({ message }) => message).join("\n") }, icon("warning")),
    !found.length && state && h("span", { class: "mark", "data-state": state, title: STATES[state] }, icon(MARKS[state] ?? "clock")),
    h("span", { class: "port in" }),
    portsOf(step).map(port),
  );
}

export function portPoint(id, name) {
  const { x, y } = places.get(id);
  return [x + widthOf(id), y + HEIGHT * (PORT_HEIGHTS[name] ?? 0.5)];
}

function edge({ from, to, port: name }) {
  const [x1, y1] = portPoint(from, name);
  const [x2, y2] = [places.get(to).x, places.get(to).y + HEIGHT / 2];
  const d = curve(x1, y1, x2, y2);
  const near = [from, to].includes(scene.picked) && "near";
  const taken = ranOf(to)?.state === "SUCCEEDED" && (from === START || ranOf(from)?.state === "SUCCEEDED") && "taken";
  const cutter = svg("g", { class: "cut", transform: `translate(${(x1 + x2) / 2} ${(y1 + y2) / 2})` }, svg("title", t("Disconnect")), svg("circle", { r: 10 }), svg("path", { d: "M-3.5-3.5l7 7m0-7l-7 7" }));
  const about = { class: ["edge", near, taken, from === START && "first"].filter(Boolean).join(" "), "data-from": from, "data-to": to };
  return svg("g", about, svg("path", { d, class: "wire" }), from !== START && [svg("path", { d, class: "reach" }), cutter]);
}

export function drawPlaces() {
  for (const element of stage.querySelectorAll(".step")) {
    const { x, y } = places.get(element.dataset.id);
    element.style.translate = `${x}px ${y}px`;
  }
  stage.querySelector(".edges").replaceChildren(...edges().map(edge));
}

export function draw() {
  placeTheRest();
  const focused = document.activeElement.closest(".step")?.dataset.id;
  const found = problems();
  const start = node(START, t("Start"), { "data-kind": "play" }, tile("play"), h("b", t("Start")), port("out"));
  stage.querySelector(".steps").replaceChildren(start, ...steps().map((step) => stepNode(step, found.filter(isAbout(step)))));
  document.getElementById("invitation").hidden = steps().length > 0;
  drawPlaces();
  if (focused !== undefined) nodeOf(focused)?.focus({ preventScroll: true });
}
