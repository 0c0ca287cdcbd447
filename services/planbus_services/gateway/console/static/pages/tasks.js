import { on } from "../dom.js";
import { every, refresh } from "../live.js";

const filters = document.getElementById("filters");
let typing;

function search() {
  const given = [...new FormData(filters)].filter(([, value]) => value);
  refresh(`/console/tasks?${new URLSearchParams(given)}`);
}

filters.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(search, 200);
});

on("click", "tr[id^=task-]", (row, event) => {
  if (!event.target.closest("a") && getSelection().isCollapsed) row.querySelector("a").click();
});

// A search may read every task, so it is repeated less often.
every(4, () => filters.elements.q.value || refresh());
every(30, () => filters.elements.q.value && refresh());
