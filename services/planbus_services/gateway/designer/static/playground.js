// Searches a knowledge base with the draft's settings, or has a model answer from it.
import { h, icon } from "/console/static/dom.js";
import { attempt } from "/console/static/feedback.js";
import { t } from "/console/static/texts.js";
import { inBase } from "./documents.js";
import { namesIn, state } from "./draft.js";
import { labelled, options, pair } from "./fields.js";
import { STRATEGIES } from "./forms/agent.js";
import { alertBox, follow, passage, taskView } from "./trial.js";

const query = h("input", { required: true, name: "question", autocomplete: "off", placeholder: t("Ask as a user would") });
const strategy = h("select", options(STRATEGIES));
const top = h("input", { type: "number", min: 1, max: 100, value: 5, required: true });
const floor = h("input", { type: "number", min: 0, max: 1, step: 0.01, placeholder: t("Auto") });
const outcome = h("div", { class: "stack tight", "aria-live": "polite" });

const score = (value) => h("span", { class: "score" }, h("meter", { value, "aria-label": t("Score") }), value.toFixed(2));

async function search(body) {
  const { items, ms } = await inBase("POST", "/search", body);
  const told = items.length ? t("{n} passage|{n} passages", { n: items.length }) : t("Nothing is relevant enough. An agent would hand over.");
  outcome.replaceChildren(h("small", { class: "muted" }, `${told} · ${ms} ms`), h("ol", { class: "passages" }, items.map((hit) => passage(hit, score(hit.score)))));
}

const answer = (body) => follow(`/knowledge/${encodeURIComponent(state.name)}/answer`, body, (task) => outcome.replaceChildren(taskView(task)));

function onsubmit(event) {
  event.preventDefault();
  const body = { query: query.value, strategy: strategy.value, top_k: Number(top.value), min_score: floor.value ? Number(floor.value) : null };
  attempt(event.target, () => (event.submitter?.name === "answer" ? answer : search)(body));
}

export function playground() {
  const buttons = pair(
    h("button", { class: "primary" }, icon("search"), t("Search")),
    namesIn("models").length > 0 && h("button", { name: "answer" }, icon("model"), t("Get an answer")),
  );
  const settings = pair(labelled(t("Match by"), strategy), labelled(t("Passages"), top), labelled(t("Least score"), floor));
  return [h("h2", t("Playground")), h("form", { class: "stack", onsubmit }, labelled(t("Question"), query), settings, alertBox(), buttons), outcome];
}
