import { api } from "/console/static/api.js";
import { on } from "/console/static/dom.js";
import { attempt } from "/console/static/feedback.js";

on("submit", "#creating form", (form, event) => {
  event.preventDefault();
  const body = Object.fromEntries(new FormData(form));
  attempt(form, async () => {
    await api("POST", "/console/designer/api/packs", body);
    location.assign(`/console/designer/${encodeURIComponent(body.name)}/canvas`);
  });
});
