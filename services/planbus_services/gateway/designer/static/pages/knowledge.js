import { h } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { documents } from "../documents.js";
import { namesIn } from "../draft.js";
import { entries, faces, path } from "../entries.js";
import { form, pair, section } from "../fields.js";
import { encoders, vocabulary } from "../forms/matching.js";
import { playground } from "../playground.js";

function settings() {
  const { text, number, select } = form(path, "KnowledgeBase");
  return [
    section(
      null,
      text("description", t("Description")),
      encoders(path),
      pair(
        number("chunk_tokens", t("Tokens in a passage"), { min: 20, step: 10 }),
        select("summarizer", t("Model that sums each passage up"), namesIn("models"), { none: t("None") }),
      ),
    ),
    section(t("Your vocabulary"), vocabulary(path)),
  ];
}

let files;

function editor() {
  const panels = faces({ documents: [t("Documents"), () => (files ??= documents())], settings: [t("Settings"), settings, [path]] });
  return h("div", { class: "parts", "data-path": JSON.stringify(path) }, panels);
}

entries(t("New knowledge base"), () => [null, () => ({})], { editor, side: playground });
