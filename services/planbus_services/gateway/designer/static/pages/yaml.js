import { h } from "/console/static/dom.js";
import { t } from "/console/static/texts.js";
import { problems, request, saveSoon, saveWith, state } from "../draft.js";
import "../frame.js";
import { problemList } from "../problems.js";

const source = document.getElementById("source");
const gutter = document.getElementById("gutter");

function goTo(line) {
  const lines = source.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  source.focus();
  source.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  source.scrollTop = (line - 6) * parseFloat(getComputedStyle(source).lineHeight);
  return true;
}

function number() {
  const marked = new Set(problems().map(({ line }) => line));
  gutter.textContent = source.value.split("\n").map((_, index) => `${marked.has(index + 1) ? "● " : ""}${index + 1}\n`).join("");
  gutter.scrollTop = source.scrollTop;
}

function list() {
  const found = problems();
  const body = found.length ? problemList(found, ({ line }) => goTo(line ?? 1)) : h("p", { class: "muted" }, t("The validator finds no problem."));
  document.getElementById("found").replaceChildren(body);
  number();
}

saveWith(() => request("PUT", "/text", { text: source.value, version: state.version }));
source.oninput = () => {
  number();
  saveSoon();
};
source.onscroll = () => (gutter.scrollTop = source.scrollTop);
document.addEventListener("saved", list);
list();
if (Number(location.hash.slice(1))) goTo(Number(location.hash.slice(1)));
