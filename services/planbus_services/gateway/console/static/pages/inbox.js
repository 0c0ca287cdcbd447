import "../diff.js";
import "../graph.js";
import { after } from "../actions.js";
import { every, refresh } from "../live.js";

const $ = (id) => document.getElementById(id);

function refreshed() {
  if (!$("review")) return;
  history.replaceState(null, "", $("review").dataset.address);
  $("stale").hidden = $("review").dataset.tickets === $("inbox").dataset.tickets;
}

after("#review button", async (task, event) => {
  event.preventDefault();
  $("review").remove();
  await refresh(task.tickets?.length ? location.href : "/console/inbox");
  $("review")?.focus();
});

document.addEventListener("pick", ({ detail }) => $(`step-${detail}`)?.scrollIntoView({ block: "nearest" }));
document.addEventListener("refreshed", refreshed);
refreshed();
const current = document.querySelector(".queue [aria-current]");
current?.parentNode.scrollTo(0, current.offsetTop - current.offsetHeight);
every(4, refresh);
