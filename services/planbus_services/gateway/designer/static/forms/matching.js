// How texts are matched with a query. Knowledge, memory and tool recall all take these settings.
import { t } from "/console/static/texts.js";
import { get, namesIn, set, state } from "../draft.js";
import { chooser, form, pair } from "../fields.js";
import { pairs, tags } from "../lists.js";

function encoder(path, label, none) {
  const choice = (key) => (name) => [JSON.stringify({ [key]: name }), name];
  const { model, local, ...settings } = get(...path) ?? {};
  const choices = [["", none], ...namesIn("models").map(choice("model")), ...state.choices.local.map(choice("local"))];
  const choose = (value) => set(path, value ? { ...JSON.parse(value), ...settings } : undefined);
  const field = chooser(JSON.stringify(path), label, choices, (model ?? local) ? JSON.stringify({ model, local }) : "", choose);
  field.dataset.path = JSON.stringify(path);
  return field;
}

export const encoders = (path) => [
  pair(encoder([...path, "embedder"], t("Embedder"), t("Keywords only")), encoder([...path, "reranker"], t("Reranker"), t("None"))),
  get(...path, "reranker") && form(path, "KnowledgeBase").number("rerank_depth", t("Passages to rerank"), { min: 1, step: 1 }),
];

export const vocabulary = (path) => [
  pairs([...path, "synonyms"], t("Synonyms"), [t("Term"), t("Others, with commas")], { values: "words" }),
  tags([...path, "protected"], t("Protected terms"), { hint: t("Names and codes that are never split into words.") }),
  pairs([...path, "negative"], t("Look-alikes"), [t("Term"), t("Others, with commas")], { values: "words", hint: t("A query with the term is not about these.") }),
];
