// Where each node stands. That is kept beside the pack, so moving one makes no revision.
import { toast } from "/console/static/feedback.js";
import { layout } from "/console/static/layout.js";
import { request, state } from "../draft.js";
import { START, edges, idOf, steps } from "./playbook.js";

export const WIDTH = 188;
export const HEIGHT = 84;
export const START_WIDTH = 112;
const GAP_X = 56;
const GAP_Y = 28;
const GRID = 4;

export const places = new Map(Object.entries(state.places).map(([id, [x, y]]) => [id, { x, y }]));
export const widthOf = (id) => (id === START ? START_WIDTH : WIDTH);
export const shownIds = () => [START, ...steps().map(idOf)];

let timer;

function send() {
  timer = null;
  const kept = shownIds().filter((id) => places.has(id)).map((id) => [id, [places.get(id).x, places.get(id).y]]);
  request("PUT", "/places", { task_type: state.name, places: Object.fromEntries(kept) }).catch((error) => toast(error.message, "bad"));
}

export function place(id, x, y) {
  places.set(id, { x: Math.round(x / GRID) * GRID, y: Math.round(y / GRID) * GRID });
  timer ??= setTimeout(send, 150);
}

function arranged() {
  const after = Map.groupBy(edges(), ({ to }) => to);
  const nodes = shownIds().map((id) => ({ id, after: (after.get(id) ?? []).map(({ from }) => from) }));
  const found = layout(nodes, { width: WIDTH, height: HEIGHT, gapX: GAP_X, gapY: GAP_Y }).places;
  found.get(START).x += WIDTH - START_WIDTH;
  return found;
}

function freeSpot({ x, y }) {
  const others = shownIds().filter((id) => places.has(id)).map((id) => [places.get(id), widthOf(id)]);
  const isTaken = (top) => others.some(([other, width]) => x < other.x + width && other.x < x + WIDTH && Math.abs(other.y - top) < HEIGHT);
  let top = y;
  while (isTaken(top)) top += HEIGHT + GAP_Y;
  return { x, y: top };
}

export const spotAfter = (id) => freeSpot({ x: places.get(id).x + widthOf(id) + GAP_X, y: places.get(id).y });

/** For steps that were written as YAML. */
export function placeTheRest() {
  const missing = shownIds().filter((id) => !places.has(id));
  const found = missing.length ? arranged() : null;
  for (const id of missing) places.set(id, freeSpot(found.get(id)));
}

export function tidy() {
  for (const [id, { x, y }] of arranged()) place(id, x, y);
}
