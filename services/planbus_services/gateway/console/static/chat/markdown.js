// The Markdown that models write, as elements. HTML stays text, and an image is never fetched.
import { h } from "../dom.js";

const INLINE = /`([^`\n]+)`|\*\*([^\s*][^\n]{0,500}?)\*\*|(?<![\w*])\*([^\s*](?:[^*\n]{0,500}[^\s*])?)\*(?![\w*])|!?\[([^[\]\n]{1,300})\]\((https?:\/\/[^\s()]{1,2000})\)|\[([1-9]\d{0,2})\]/g;
const ITEM = /^( *)(?:[-*+•]|(\d{1,9})[.)]) +(.*)$/s;
const FENCE = /^ *```/;
const HEADING = /^#{1,6} +/;
const RULE = /^[ :-]*\|[ :|-]*$/;
const DEEPEST = 4;

/** A link's words may claim any address, so the host that it leads to is shown beside them. */
function link(words, address) {
  if (!URL.canParse(address)) return `${words} (${address})`;
  const { host, href } = new URL(address);
  return [h("a", { href, target: "_blank", rel: "noopener noreferrer nofollow" }, words), ![host, address].includes(words) && h("small", ` (${host})`)];
}

function inline(text, cite) {
  const parts = [];
  let end = 0;
  for (const match of text.matchAll(INLINE)) {
    const [whole, code, strong, stressed, words, address, number] = match;
    parts.push(text.slice(end, match.index));
    end = match.index + whole.length;
    if (code) parts.push(h("code", code));
    else if (strong) parts.push(h("strong", inline(strong, cite)));
    else if (stressed) parts.push(h("em", stressed));
    else parts.push(address ? link(words, address) : (cite(Number(number)) ?? whole));
  }
  return [parts, text.slice(end)];
}

function table([head, , ...rows], cite) {
  const cells = (line) => line.trim().replace(/^\||\|$/g, "").split("|");
  const row = (line, tag) => h("tr", cells(line).map((cell) => h(tag, inline(cell.trim(), cite))));
  return h("div", { class: "scroll framed", tabindex: 0 }, h("table", h("thead", row(head, "th")), h("tbody", rows.map((line) => row(line, "td")))));
}

function list(lines, cite, depth) {
  const [, indent, start] = lines[0].match(ITEM);
  const items = [];
  for (const line of lines) {
    const match = line.match(ITEM);
    if (match && match[1].length <= indent.length) items.push([match[3]]);
    else items.at(-1).push(line);
  }
  const body = (item) => (depth < DEEPEST ? blocks(item, cite, depth + 1) : item.join("\n"));
  return h(start ? "ol" : "ul", { start }, items.map((item) => h("li", body(item))));
}

function blocks(lines, cite, depth) {
  const found = [];
  const isTable = (at) => lines[at].includes("|") && RULE.test(lines[at + 1] ?? "") && lines[at + 1].includes("-");
  let at = 0;
  /** This line, and those after it that belong with it. */
  function take(belongs) {
    const start = at++;
    while (at < lines.length && belongs(lines[at])) at++;
    return lines.slice(start, at);
  }
  while (at < lines.length) {
    const line = lines[at];
    if (!line.trim()) at++;
    else if (FENCE.test(line)) {
      found.push(h("pre", take((next) => !FENCE.test(next)).slice(1).join("\n")));
      at++;
    } else if (HEADING.test(line)) found.push(h("h3", inline(lines[at++].replace(HEADING, ""), cite)));
    else if (isTable(at)) found.push(table(take((next) => next.includes("|")), cite));
    else if (ITEM.test(line)) found.push(list(take((next) => ITEM.test(next) || next.startsWith("  ")), cite, depth));
    else if (line.startsWith("> ")) found.push(h("blockquote", inline(take((next) => next.startsWith(">")).join("\n").replace(/^> ?/gm, ""), cite)));
    else found.push(h("p", inline(take((next) => next.trim() && ![FENCE, HEADING, ITEM].some((start) => start.test(next)) && !isTable(at)).join("\n"), cite)));
  }
  return found;
}

/** `cite` gives the element for a mark such as [1], or nothing where there is no such source. */
export const markdown = (text, cite = () => null) => blocks(text.split(/\r?\n/), cite, 0);
