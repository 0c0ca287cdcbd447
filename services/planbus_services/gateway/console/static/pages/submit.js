import "../actions.js";
import { on } from "../dom.js";
import { refresh } from "../live.js";

on("change", "#type", (select) => refresh(select.value));

on("change", "#sample", (select) => {
  const { context, goal } = select.selectedOptions[0].dataset;
  select.form.elements.context.value = context;
  select.form.elements.goal.value = goal ?? "";
});
