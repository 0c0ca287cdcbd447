import "../actions.js";
import "../graph.js";
import { on } from "../dom.js";
import { follow, refresh } from "../live.js";

const graph = () => document.querySelector("plan-graph");
const markShown = () => graph() && (graph().selected = document.getElementById("panel").dataset.subtask);

/** `picked` names a subtask or a role. */
async function show(picked) {
  const url = new URL(location.href);
  for (const name of ["subtask", "role"]) {
    if (picked[name]) url.searchParams.set(name, picked[name]);
    else url.searchParams.delete(name);
  }
  await refresh(url.href);
  document.querySelector("#panel header").scrollIntoView({ block: "nearest" });
}

document.addEventListener("pick", (event) => show({ subtask: event.detail }));

on("click", "a[data-subtask], a[data-role]", (link, event) => {
  event.preventDefault();
  show(link.dataset);
});

document.addEventListener("refreshed", markShown);
markShown();

const { events } = document.getElementById("summary").dataset;
if (events) follow(events);
