// Puts the canvas together: the palette, the sheet, the inspector and the list of problems.
import { h, icon, on } from "/console/static/dom.js";
import { attempt } from "/console/static/feedback.js";
import { t } from "/console/static/texts.js";
import { isUnder, namesIn, problems, redo, saveAndOpen, undo } from "../draft.js";
import { mount } from "../fields.js";
import { KINDS, kindOf, tile } from "../kinds.js";
import { problemList } from "../problems.js";
import { draw, isAbout, nodeOf, scene } from "./drawing.js";
import { listen } from "./gestures.js";
import { allowPicked, outcome, pickedPanel, showOutcome, testPanel } from "./inspector.js";
import { tidy } from "./places.js";
import { PATH, START, idOf, stepOf, steps } from "./playbook.js";
import { fit, reveal, zoomBy } from "./view.js";

const LEGIBLE = 0.5;
const inspector = document.getElementById("inspector");
let isTesting = false;

function panel() {
  if (scene.picked && !stepOf(scene.picked)) scene.picked = null;
  inspector.hidden = !isTesting && scene.picked === null;
  if (isTesting) return testPanel(() => pick(null), see);
  return scene.picked !== null && pickedPanel(pick);
}

function pick(id, testing = false) {
  const left = inspector.contains(document.activeElement) && scene.picked;
  scene.picked = id;
  isTesting = testing;
  inspector.replaceChildren();
  redraw();
  draw();
  if (id !== null) reveal(id);
  else if (left !== false) (nodeOf(left ?? START) ?? nodeOf(START)).focus();
}

function see(task) {
  scene.task = task;
  showOutcome(pick);
  if (isTesting && !outcome.isConnected) inspector.querySelector(".parts").append(outcome);
  if (isTesting) outcome.scrollIntoView({ block: "nearest" });
  draw();
}

function palette() {
  const kinds = Object.entries(KINDS).map(([kind, { label, about }]) => h("button", { "data-kind": kind, title: about }, tile(kind), label));
  const used = new Set(steps().map((step) => step.agent_type));
  const agents = namesIn("agents").toSorted((a, b) => used.has(a) - used.has(b));
  const own = agents.map((agent) => h("button", { "data-agent": agent, title: agent }, tile(kindOf(agent)), h("span", agent)));
  return [h("h2", t("Nodes")), kinds, own.length > 0 && h("details", h("summary", t("Your agents")), own)];
}

function listProblems() {
  const stepFor = (problem) => steps().find((step) => isAbout(step)(problem));
  const found = problems().filter((problem) => stepFor(problem) || isUnder(problem.key, PATH.slice(0, 2)));
  const show = (problem) => {
    pick(stepFor(problem) ? idOf(stepFor(problem)) : START);
    return true;
  };
  const fine = h("p", { class: "fine" }, icon("check"), t("The validator finds no problem."));
  document.getElementById("found").replaceChildren(found.length ? problemList(found, show) : fine);
}

function test() {
  pick(null, true);
  fit(LEGIBLE);
  inspector.querySelector("form input, form button").focus();
}

function arrange() {
  tidy();
  draw();
  fit();
}

const redraw = mount(inspector, panel);
mount(document.getElementById("palette"), palette);
listen(pick);

const COMMANDS = { undo, redo, fit, arrange, test, in: () => zoomBy(1.2), out: () => zoomBy(1 / 1.2) };
on("click", "[data-does]", (button) => COMMANDS[button.dataset.does]());
on("change", "#playbooks", (select) => attempt(select, () => saveAndOpen("canvas", select.value)));
on("keydown", "#inspector, #stage", (_, { key }) => key === "Escape" && pick(null));
inspector.addEventListener("change", allowPicked);
document.addEventListener("edited", () => draw(scene.picked ?? START));
for (const type of ["reshaped", "saved"]) document.addEventListener(type, () => draw());
document.addEventListener("saved", listProblems);

function pickLinked() {
  const id = decodeURIComponent(location.hash.slice(1));
  if (id && stepOf(id)) pick(id);
}

draw();
listProblems();
fit(LEGIBLE);
pickLinked();
addEventListener("hashchange", pickLinked);
