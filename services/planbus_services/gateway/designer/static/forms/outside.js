// What models and tools share: a host that the operator has allowed, and limits on calls to it.
import { h } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { fold, form, pair } from "../fields.js";

export function allowedHosts(hosts) {
  const item = ([host, secrets]) => h("span", { class: "chip" }, [host, ...secrets].join(" + "));
  const items = Object.entries(hosts).map(item);
  const words = items.length ? t("The operator allows:") : t("The operator allows no host yet. Ask for one in PLANBUS_EDITOR_ALLOW.");
  return h("small", { class: "row muted" }, words, items);
}

export function limits(path, kind, names) {
  const { number, select } = form(path, kind);
  return fold(
    t("Limits"),
    pair(number("timeout_seconds", t("Timeout, seconds")), number("concurrency", t("At once"), { min: 1, step: 1 })),
    pair(number("rate_per_second", t("Calls a second")), select("fallback", t("Falls back on"), names.filter((name) => name !== path[1]), { none: t("None") })),
  );
}
