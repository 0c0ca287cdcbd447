import { h } from "./dom.js";
import { t } from "./texts.js";

const CONTEXT = 3;
const MOST_EDITS = 2000;

/** Myers' shortest edit, as [sign, line] pairs. Past MOST_EDITS, all is shown as replaced. */
export function diffLines(before, after) {
  // For each diagonal, the furthest point reached, linked to the point that it came from.
  const reached = new Map([[1, { x: 0, y: -1 }]]);
  for (let edits = 0; edits <= MOST_EDITS; edits++) {
    for (let k = -edits; k <= edits; k += 2) {
      const adds = k === -edits || (k !== edits && reached.get(k - 1).x < reached.get(k + 1).x);
      const from = reached.get(adds ? k + 1 : k - 1);
      let x = adds ? from.x : from.x + 1;
      while (x < before.length && x - k < after.length && before[x] === after[x - k]) x++;
      reached.set(k, { x, y: x - k, from, adds });
      if (x >= before.length && x - k >= after.length) return retrace(reached.get(k), before, after);
    }
  }
  return [...before.map((line) => ["-", line]), ...after.map((line) => ["+", line])];
}

function retrace(point, before, after) {
  const lines = [];
  for (; point.from; point = point.from) {
    const { from, adds } = point;
    for (let x = point.x; x > (adds ? from.x : from.x + 1); x--) lines.push([" ", before[x - 1]]);
    if (from.from) lines.push(adds ? ["+", after[from.y]] : ["-", before[from.x]]);
  }
  return lines.reverse();
}

function folded(lines, head, tail) {
  const show = (part) => part.map((line) => h("div", { class: "same" }, line));
  const middle = lines.slice(head, lines.length - tail);
  if (lines.length - head - tail < CONTEXT) return show(lines);
  const fold = h("details", h("summary", t("{n} lines are the same", { n: middle.length })), show([middle.join("\n")]));
  return [show(lines.slice(0, head)), fold, show(lines.slice(lines.length - tail))];
}

export function diffView(before, after) {
  if (before === after) return h("div", { class: "diff" }, h("p", t("Nothing has changed.")));
  const split = (text) => (text ? text.replace(/\n$/, "").split("\n") : []);
  const parts = [];
  let same = [];
  for (const [sign, line] of diffLines(split(before), split(after))) {
    if (sign === " ") {
      same.push(line);
      continue;
    }
    parts.push(folded(same, parts.length ? CONTEXT : 0, CONTEXT), h(sign === "+" ? "ins" : "del", line));
    same = [];
  }
  return h("div", { class: "diff" }, parts, folded(same, CONTEXT, 0));
}

customElements.define("text-diff", class extends HTMLElement {
  connectedCallback() {
    this.replaceChildren(diffView(this.dataset.before, this.dataset.after));
  }
});
