import { h } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { namesIn, state } from "../draft.js";
import { entries, path } from "../entries.js";
import { fold, form, labelled, options, pair, section } from "../fields.js";
import { allowedHosts, limits } from "../forms/outside.js";
import { unique } from "../values.js";

const DEFAULT_HOST = "${OPENAI_BASE_URL}";
const NO_KEY = "PLANBUS_NO_KEY";
const hosts = state.choices.model_hosts;
const addressOf = (host) => (host === DEFAULT_HOST ? undefined : host.includes("$") ? host : `${host}/v1`);

function create() {
  const model = h("input", { required: true, placeholder: "qwen3-8b" });
  const host = h("select", { required: true }, options(Object.keys(hosts)));
  const extra = [labelled(t("Its name on the server"), model), labelled(t("Server"), host), allowedHosts(hosts)];
  return [extra, () => ({ model: model.value.trim(), base_url: addressOf(host.value), api_key_env: hosts[host.value][0] ?? NO_KEY })];
}

function editor() {
  const { text, select, number, check, json } = form(path, "Model");
  const price = form([...path, "price"], "Price");
  const formats = [["json_schema", "JSON Schema"], ["json_object", t("Any JSON")], ["none", t("By the prompt alone")]];
  return h(
    "div",
    { class: "parts", "data-path": JSON.stringify(path) },
    section(
      null,
      text("model", t("Its name on the server"), { code: true, keep: true }),
      pair(
        text("base_url", t("Server"), { code: true, placeholder: DEFAULT_HOST }),
        select("api_key_env", t("Variable that holds its key"), [...unique(Object.values(hosts).flat()), [NO_KEY, t("None")]]),
      ),
      allowedHosts(hosts),
      pair(price.number("input", t("Price of a million tokens in")), price.number("output", t("Price of a million tokens out"))),
    ),
    section(
      t("Its answers"),
      pair(select("response_format", t("Held to a shape by"), formats), number("max_tokens", t("Most tokens"), { min: 1, step: 1 })),
      check("vision", t("It can read images")),
    ),
    fold(t("More parameters"), json("parameters", t("Sent with each request"), { placeholder: '{"temperature": 0.2}' })),
    limits(path, "Model", namesIn("models")),
  );
}

entries(t("New model"), create, { editor });
