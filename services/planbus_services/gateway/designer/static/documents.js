// A knowledge base's documents: uploading, listing, reading and removing them. These take effect at once.
import { h, icon } from "/console/static/dom.js";
import { ask, attempt, toast } from "/console/static/feedback.js";
import { t } from "/console/static/texts.js";
import { request, saved, state } from "./draft.js";
import { passage } from "./trial.js";

export async function inBase(method, path, body) {
  await saved();
  return request(method, `/knowledge/${encodeURIComponent(state.name)}${path}`, body);
}

async function showPassages({ id, title }) {
  const { items, total } = await inBase("GET", `/passages?${new URLSearchParams({ document: id })}`);
  const count = total > items.length ? t("The first {shown} of {n} passages", { shown: items.length, n: total }) : t("{n} passage|{n} passages", { n: total });
  const head = h("header", { class: "spread" }, h("h2", title || id), h("button", { "data-closes": true }, t("Close")));
  const body = h("div", { class: "stack" }, head, h("p", { class: "muted" }, count), h("ol", { class: "passages" }, items.map((one) => passage(one))));
  const dialog = document.body.appendChild(h("dialog", { class: "broad", "aria-label": title || id, onclose: () => dialog.remove() }, body));
  dialog.showModal();
}

export function documents() {
  const notes = h("div", { class: "stack tight notes", "aria-live": "polite" });
  const list = h("div", { class: "stack tight" });
  const filter = h("input", { placeholder: t("Filter"), "aria-label": t("Filter"), hidden: true, oninput: () => show() });
  const picker = h("input", { type: "file", multiple: true, accept: state.suffixes.join(), class: "sr-only", onchange: () => upload(picker.files) });
  const zone = h("label", { class: "drop" }, picker, icon("upload"), h("b", t("Drop files here, or choose them")), h("small", t("Sheets, Markdown, text, HTML, Word, PDF or JSON Lines")));
  let latest = 0;

  const act = (control, work) =>
    attempt(control, async () => {
      await work();
      await show();
    });

  function upload(files) {
    const body = new FormData();
    for (const file of files) body.append("files", file);
    picker.value = "";
    if (!body.has("files")) return;
    act(zone, async () => {
      notes.replaceChildren();
      const { added, changed, unchanged, problems } = await inBase("POST", "/documents", body);
      if (added + changed + unchanged) toast(t("{added} added, {changed} changed, {unchanged} unchanged.", { added, changed, unchanged }));
      notes.append(...problems.map((problem) => h("p", { class: "notice bad" }, problem)));
    });
  }

  function row(one) {
    const name = one.title || one.id;
    const toggle = ({ target }) => attempt(target, () => inBase("POST", "/enable", { ids: [one.id], enabled: target.checked }));
    const remove = async ({ currentTarget: button }) => {
      const question = t("Remove {name}? Answers stop citing it at once.", { name });
      if (await ask(question, { action: t("Remove"), danger: true })) act(button, () => inBase("POST", "/remove", { ids: [one.id] }));
    };
    const open = h("button", { class: "link", onclick: ({ target }) => attempt(target, () => showPassages(one)) }, name);
    const trash = h("button", { class: "quiet small", "aria-label": t("Remove {name}", { name }), onclick: remove }, icon("trash"));
    return h(
      "tr",
      h("td", open, one.source !== name && h("small", { class: "muted" }, one.source)),
      h("td", { class: "num" }, one.chunks),
      h("td", h("input", { type: "checkbox", checked: one.enabled, "aria-label": t("Search {name}", { name }), onchange: toggle })),
      h("td", { class: "num" }, one.shipped ? h("span", { class: "badge" }, t("in the pack")) : trash),
    );
  }

  async function show() {
    const mine = ++latest;
    const query = new URLSearchParams({ q: filter.value });
    const found = await inBase("GET", `/documents?${query}`).catch((error) => ({ error }));
    if (mine !== latest) return;
    if (found.error) return list.replaceChildren(h("p", { class: "notice bad" }, found.error.message));
    const { items, total, outdated } = found;
    filter.hidden &&= total < 10;
    const reindex = h("button", { class: "small", onclick: () => act(reindex, () => inBase("POST", "/reindex")) }, t("Index again"));
    const head = h("tr", h("th", t("Document")), h("th", { class: "num" }, t("Passages")), h("th", t("In use")), h("td"));
    const parts = [
      outdated && h("div", { class: "notice warn spread" }, h("span", outdated), reindex),
      items.length > 0 && h("table", { class: "documents" }, h("thead", head), h("tbody", items.map(row))),
      total > items.length && h("small", { class: "muted" }, t("The first {shown} of {n}. Filter to find the others.", { shown: items.length, n: total })),
    ];
    return list.replaceChildren(...parts.filter(Boolean));
  }

  zone.ondragover = (event) => {
    event.preventDefault();
    zone.classList.add("over");
  };
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    upload(event.dataTransfer.files);
  };
  show();
  const hint = h("small", { class: "muted" }, t("Documents take effect at once. In a sheet with question and answer columns, each row is one answer."));
  return h("div", { class: "part" }, zone, hint, notes, filter, list);
}
