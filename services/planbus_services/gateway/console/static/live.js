// Keeps a server-rendered page current: it fetches the page again and patches what differs, so focus, scrolling
// and what has been typed all stay. An element with `data-keep` is left alone for as long as its ID stays.
import { toast } from "./feedback.js";
import { t } from "./texts.js";

function patch(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  if (old.hasAttribute("data-keep") && fresh.hasAttribute("data-keep")) return;
  for (const { name, value } of fresh.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  if (old.localName.includes("-")) return; // a custom element draws itself from its attributes
  for (const name of old.getAttributeNames()) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  const wanted = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !wanted.has(child.id)) child.remove();
  const named = new Map([...old.children].filter((child) => child.id).map((child) => [child.id, child]));
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const twin = child.id ? named.get(child.id) : next?.nodeName === child.nodeName && !next.id && next;
    // Skipping ahead to a twin, and not moving it, is what keeps the focus inside it.
    while (twin && next && next !== twin && !next.id) next = dropped(next);
    if (twin && twin === next) next = next.nextSibling;
    else old.insertBefore(twin || child, next);
    if (twin) patch(twin, child);
  }
  while (next) next = dropped(next);
}

function dropped(node) {
  const { nextSibling } = node;
  node.remove();
  return nextSibling;
}

let latest = 0;
let offline = false;

export async function refresh(url = location.href) {
  const mine = ++latest;
  if (url !== location.href) history.replaceState(null, "", url);
  const response = await fetch(url, { headers: { Accept: "text/html" } }).catch(() => null);
  if (response?.status === 401) location.reload();
  const text = response?.ok && (await response.text().catch(() => ""));
  if (mine !== latest) return;
  if (!text && !offline) toast(t("This page cannot be updated, and may be out of date."), "bad");
  offline = !text;
  if (!text) return;
  patch(document.getElementById("main"), new DOMParser().parseFromString(text, "text/html").getElementById("main"));
  document.dispatchEvent(new Event("refreshed"));
}

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function every(seconds, work) {
  for (;;) {
    await pause(seconds * 1000);
    if (!document.hidden) await work();
  }
}

/** Refreshes on each event of a task, one request at a time. A hidden tab gives its connection back. */
export function follow(url) {
  let [stream, stale, busy, ended] = [null, false, false, false];
  async function changed() {
    stale = true;
    if (busy) return;
    for (busy = true; stale; await pause(250)) {
      stale = false;
      await refresh();
    }
    busy = false;
  }
  function connect() {
    stream?.close();
    if (document.hidden || ended) return;
    stream = new EventSource(url);
    stream.addEventListener("task", changed);
    stream.addEventListener("end", () => {
      ended = true;
      stream.close();
    });
  }
  document.addEventListener("visibilitychange", connect);
  connect();
  // Running times grow with no event, and a stream that was refused does not come back by itself.
  every(5, () => (ended && !offline ? null : stream?.readyState === EventSource.CLOSED && !ended ? connect() : changed()));
}
