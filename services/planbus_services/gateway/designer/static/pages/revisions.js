import { on } from "/console/static/dom.js";
import { ask, attempt } from "/console/static/feedback.js";
import { t } from "/console/static/texts.js";
import { pageOf, request, state } from "../draft.js";
import { published, reload } from "../frame.js";

on("click", "#roll-back", async (button) => {
  const question = t("New tasks will use this revision. Open tasks keep their own, and the draft stays as it is.");
  if (!(await ask(question, { action: t("Roll back") }))) return;
  attempt(button, async () => {
    const answer = await request("POST", "/rollback", { to: button.dataset.to, current: state.revision });
    reload(published(answer), pageOf("revisions"));
  });
});
