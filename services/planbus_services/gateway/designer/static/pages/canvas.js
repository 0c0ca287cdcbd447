import { on } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { namesIn, saveAndOpen, set, state } from "../draft.js";
import "../frame.js";
import { askName } from "../names.js";

on("click", "[data-new]", () =>
  askName(t("New playbook"), { taken: namesIn("tasks") }, (name) => {
    set(["tasks", name], { playbook: [] });
    return saveAndOpen("canvas", name);
  }),
);

if (state.name) await import("../canvas/editor.js");
