// Draws the nodes and the edges between them.
import { h, icon, svg } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { get, isUnder, namesIn, problems } from "../draft.js";
import { KINDS, tile } from "../kinds.js";
import { toneOf } from "../problems.js";
import { STATES } from "../trial.js";
import { HEIGHT, placeTheRest, places, widthOf } from "./places.js";
import { PATH, START, edges, idOf, kindOfStep, portsOf, steps } from "./playbook.js";
import { route } from "./routes.js";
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
  return words[kindOfStep(step)]?.() ?? agent.call ?? String(agent.expression).replace(/\b(results|context)\.|\.output(\.data|\.value)?\b/g, "");
}

function port(name) {
  const dot = h("span", { class: "port", "data-port": name }, PORTS[name] && h("small", PORTS[name]));
  dot.style.top = `${100 * (PORT_HEIGHTS[name] ?? 0.5)}%`;
  return dot;
}

function node(id, label, attributes, ...children) {
  const element = h("div", { class: "step", role: "button", tabindex: 0, "data-id": id, "aria-label": label, "aria-pressed": String(id === scene.picked), ...attributes }, children);
  const { x, y } = places.get(id);
  Object.assign(element.style, { width: `${widthOf(id)}px`, height: `${HEIGHT}px`, translate: `${x}px ${y}px` });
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

function edge({ from, to, port: name }, boxes) {
  const { d, middle } = route(...portPoint(from, name), places.get(to).x, places.get(to).y + HEIGHT / 2, boxes);
  const near = [from, to].includes(scene.picked) && "near";
  const taken = ranOf(to)?.state === "SUCCEEDED" && (from === START || ranOf(from)?.state === "SUCCEEDED") && "taken";
  const cutter = svg("g", { class: "cut", transform: `translate(${middle})` }, svg("title", t("Disconnect")), svg("circle", { r: 10 }), svg("path", { d: "M-3.5-3.5l7 7m0-7l-7 7" }));
  const about = { class: ["edge", near, taken, from === START && "first"].filter(Boolean).join(" "), "data-from": from, "data-to": to };
  return svg("g", about, svg("path", { d, class: "wire" }), from !== START && [svg("path", { d, class: "reach" }), cutter]);
}

/** Elements stay while they can, and with them the focus, a tooltip and a click that is under way. */
function patch(parent, fresh, keyOf, isAll) {
  const old = new Map([...parent.children].map((element) => [keyOf(element), element]));
  for (const element of fresh) {
    const kept = old.get(keyOf(element));
    old.delete(keyOf(element));
    if (!kept) parent.append(element);
    else if (!kept.isEqualNode(element)) {
      for (const name of kept.getAttributeNames()) if (!element.hasAttribute(name)) kept.removeAttribute(name);
      for (const { name, value } of element.attributes) kept.setAttribute(name, value);
      if (kept.innerHTML !== element.innerHTML) kept.replaceChildren(...element.childNodes);
    }
  }
  if (isAll) for (const gone of old.values()) gone.remove();
}

/** With `only`, just that node and its edges, which keeps typing and dragging quick in a large playbook. */
export function draw(only) {
  placeTheRest();
  const isWanted = (...ids) => only === undefined || ids.includes(only);
  const found = problems();
  const start = node(START, t("Start"), { "data-kind": "play" }, tile("play"), h("b", t("Start")), port("out"));
  // A draft from the YAML page may use an ID twice.
  const wanted = [...Map.groupBy(steps(), idOf)].filter(([id]) => isWanted(id));
  const nodes = wanted.map(([, [step]]) => stepNode(step, found.filter(isAbout(step))));
  patch(stage.querySelector(".steps"), [start, ...nodes], ({ dataset }) => dataset.id, only === undefined);
  const boxes = steps().map((step) => places.get(idOf(step)));
  const wires = edges().filter(({ from, to }) => isWanted(from, to)).map((one) => edge(one, boxes));
  patch(stage.querySelector(".edges"), wires, ({ dataset }) => `${dataset.from}\n${dataset.to}`, only === undefined);
  document.getElementById("invitation").hidden = steps().length > 0;
}
