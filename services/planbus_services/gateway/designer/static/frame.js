// What every page of a pack has: the draft's status, its problems, and publishing.
import { diffView } from "/console/static/diff.js";
import { h, on } from "/console/static/dom.js";
import { ask, attempt, toast } from "/console/static/feedback.js";
import { t } from "/console/static/texts.js";
import { draft, emit, flush, problems, redo, request, saved, state, undo } from "./draft.js";
import { markFields, problemList, toneOf } from "./problems.js";

const $ = (id) => document.getElementById(id);

function status() {
  if (draft.pending) return [t("Saving…"), ""];
  if (draft.failure) return [t("Not saved"), "bad"];
  return state.changed ? [t("Draft saved"), "info"] : [t("Published"), "good"];
}

function showStatus() {
  const [textContent, tone] = status();
  Object.assign($("status"), { textContent, className: `badge state ${tone}` });
  const found = problems();
  Object.assign($("show-problems"), { hidden: !found.length, className: `toned ${toneOf(found)}` });
  $("show-problems").lastElementChild.textContent = t("{n} problem|{n} problems", { n: found.length });
  $("discard").disabled = $("publish").disabled = !state.changed && !draft.pending && !draft.failure;
  $("stale").hidden = !state.stale;
  $("unsaved").hidden = !draft.failure || Boolean(draft.failure.body?.problems);
  $("unsaved").firstElementChild.textContent = draft.failure?.message;
}

/** A message that outlasts the load of the next page. */
export function reload(message, address = location.href) {
  if (message) sessionStorage.setItem("planbus-said", message);
  Object.assign(draft, { pending: false, failure: null });
  history.replaceState(null, "", address);
  location.reload();
}

export function published({ revision, in_file: inFile }) {
  const words = t("Published revision {revision}. New tasks use it.", { revision: revision.slice(0, 8) });
  return inFile ? words : `${words} ${t("Its pack.yaml is out of this gateway's reach: download it from the YAML page.")}`;
}

on("click", "#show-problems", () => {
  $("all-problems").querySelector("div").replaceChildren(problemList(problems(), () => $("all-problems").close()));
  $("all-problems").showModal();
});

on("click", "#publish", (button) =>
  attempt(button, async () => {
    await saved();
    const { text, live, version } = await request("GET", "/text");
    const errors = problems().filter(({ level }) => level !== "warning");
    const form = $("publishing").querySelector("form");
    const blocked = h("div", { class: "notice bad" }, h("b", t("Mend these first")), problemList(errors, () => $("publishing").close()));
    form.querySelector(".changes").replaceChildren(errors.length ? blocked : diffView(live, text));
    form.querySelector(".primary").disabled = errors.length > 0;
    form.onsubmit = (event) => {
      event.preventDefault();
      attempt(form, async () => {
        const answer = await request("POST", "/publish", { version, note: form.elements.note.value });
        if (state.page !== "canvas") return reload(published(answer));
        Object.assign(state, await request("GET", ""));
        emit("saved");
        form.reset();
        $("publishing").close();
        return toast(published(answer));
      });
    };
    $("publishing").showModal();
  }),
);

on("click", "#discard", (button) =>
  attempt(button, async () => {
    const question = t("Every change that is not published is lost, whoever made it.");
    if (!(await ask(question, { action: t("Discard the draft"), danger: true }))) return;
    await flush();
    await request("POST", "/discard", { version: state.version });
    reload(t("The draft is discarded."));
  }),
);

on("click", "#stale button", (button) =>
  attempt(button, async () => {
    await saved();
    const { clashes } = await request("POST", "/update");
    reload(clashes.length ? t("Both had changed these, and the draft's values stand: {keys}", { keys: clashes.join(", ") }) : t("The draft is up to date."));
  }),
);

on("click", "#unsaved [data-again]", flush);
on("click", "#unsaved [data-reload]", () => reload());

on("click", "a[href]", async (link, event) => {
  if (!draft.pending || event.defaultPrevented || event.ctrlKey || event.metaKey || link.target) return;
  event.preventDefault();
  await flush();
  location.assign(link.href);
});

addEventListener("beforeunload", (event) => {
  if (draft.pending || draft.failure) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.closest("input, textarea, dialog");
  if (isTyping || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  event.preventDefault();
  (event.shiftKey ? redo : undo)();
});

document.addEventListener("edited", showStatus);
document.addEventListener("saved", showStatus);
document.addEventListener("saved", markFields);
showStatus();

for (const current of document.querySelectorAll("main nav > [aria-current]")) {
  const [box, list] = [current, current.parentNode].map((element) => element.getBoundingClientRect());
  current.parentNode.scrollBy(Math.max(box.right - list.right, 0), Math.max(box.bottom - list.bottom, 0));
}

if (sessionStorage.getItem("planbus-said")) toast(sessionStorage.getItem("planbus-said"));
sessionStorage.removeItem("planbus-said");
