// The draft that a page edits. Each change is saved by itself, and the answer says what is wrong with the draft.
// Events on the document: `edited` after any change, `reshaped` when forms must be built again, `saved` after an answer.
import { call } from "/console/static/api.js";
import { parseExactly } from "/console/static/json.js";
import { at, changesBetween, copy, put, same } from "./values.js";

const PAUSE_MS = 250;
const MOST_UNDOS = 100;

export const state = parseExactly(document.getElementById("state").textContent);
export const draft = { document: state.document, pending: false, failure: null };

let stored = copy(draft.document);
let queue = Promise.resolve();
let timer, lastTyped;
const undos = [];
const redos = [];

export const emit = (name) => document.dispatchEvent(new Event(name));
export const get = (...path) => at(draft.document, path);
export const namesIn = (section) => Object.keys(get(section) ?? {});

export const pageOf = (page, name) =>
  `/console/designer/${encodeURIComponent(state.pack)}/${page}${name ? `?${new URLSearchParams({ name })}` : ""}`;

export async function request(method, path, body) {
  const response = await call(method, `/console/designer/api/packs/${encodeURIComponent(state.pack)}${path}`, body);
  return parseExactly(await response.text());
}

/** `typing` names a field. Its form is left as it stands, and a run of keys is undone at once. */
export function change(edit, typing) {
  const before = copy(draft.document);
  edit(draft.document);
  if (same(before, draft.document)) return;
  if (!typing || typing !== lastTyped) undos.push(before);
  if (undos.length > MOST_UNDOS) undos.shift();
  redos.length = 0;
  edited(typing);
}

/** A section that this empties goes too, unless it is an entry or another that means something when empty. */
export function set(path, value, typing) {
  const section = path.slice(0, -1);
  change((pack) => {
    put(pack, path, value);
    const stays = section.length === 2 || ["person", "tool_recall"].includes(section.at(-1));
    if (!stays && same(get(...section), {})) put(pack, section);
  }, typing);
}

function edited(typing) {
  lastTyped = typing;
  saveSoon();
  if (!typing) emit("reshaped");
}

function travel(from, to) {
  if (!from.length) return;
  to.push(draft.document);
  draft.document = from.pop();
  edited();
}

export const undo = () => travel(undos, redos);
export const redo = () => travel(redos, undos);

let send = async () => {
  const sent = copy(draft.document);
  const changes = changesBetween(stored, sent);
  const answer = await request("PATCH", "", { changes });
  stored = sent;
  return answer;
};

/** For a page that edits the text and not the values. */
export function saveWith(sender) {
  send = sender;
}

export function saveSoon() {
  draft.pending = true;
  clearTimeout(timer);
  timer = setTimeout(flush, PAUSE_MS);
  emit("edited");
}

async function save() {
  if (!draft.pending && !draft.failure) return;
  clearTimeout(timer);
  timer = null;
  try {
    Object.assign(state, await send());
    draft.failure = null;
  } catch (error) {
    draft.failure = error;
  }
  draft.pending = timer !== null;
  emit("saved");
}

export const flush = () => (queue = queue.then(save));

/** Whatever acts on the stored draft waits for this. */
export async function saved() {
  await flush();
  if (draft.failure) throw draft.failure;
}

export async function saveAndOpen(page, name) {
  await saved();
  location.assign(pageOf(page, name));
}

export function problems() {
  const { failure } = draft;
  const unsaved = failure ? (failure.body?.problems ?? [{ level: "error", key: [], message: failure.message }]) : [];
  return [...unsaved, ...state.problems];
}

export const isUnder = (key, path) => path.every((step, index) => String(key[index]) === String(step));

/** A problem with a subtask is told of its whole playbook. */
export function placeOf({ key, subtask }) {
  const index = subtask == null ? -1 : (get(...key)?.findIndex?.((step) => String(step.subtask_id) === subtask) ?? -1);
  return index < 0 ? key : [...key, index];
}
