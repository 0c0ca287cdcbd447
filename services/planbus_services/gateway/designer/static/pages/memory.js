import { on } from "/console/static/dom.js";
import { ask, attempt } from "/console/static/feedback.js";
import { t } from "/console/static/texts.js";
import { flush, request } from "../draft.js";
import { form, mount, pair } from "../fields.js";
import { encoders } from "../forms/matching.js";
import { reload } from "../frame.js";

mount(document.getElementById("editor"), () => {
  const { number } = form(["memory"], "MemorySettings");
  return [pair(number("top_k", t("Recalled at a time"), { min: 1, step: 1 }), number("keep_days", t("Days kept"))), encoders(["memory"])];
});

on("click", "[data-erases]", async (button) => {
  const { erases: user, memory } = button.dataset;
  const question = memory ? t("Erase this memory for good?") : t("Erase all that is remembered of {user}, for good?", { user });
  if (!(await ask(question, { action: t("Erase"), danger: true }))) return;
  attempt(button, async () => {
    await flush();
    await request("POST", "/forget", { user, ids: memory ? [memory] : null });
    reload(t("Erased."));
  });
});
