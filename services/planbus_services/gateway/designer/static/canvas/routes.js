// The path of an edge. One that ran behind a node would seem to start there, so it takes a free lane instead.
import { curve } from "/console/static/layout.js";
import { HEIGHT, WIDTH } from "./places.js";

const CLEAR = 12;

export function route(x1, y1, x2, y2, boxes) {
  const between = boxes.filter(({ x }) => x > x1 && x + WIDTH < x2);
  const blocks = (top, bottom) => between.some(({ y }) => y - CLEAR < bottom && top < y + HEIGHT + CLEAR);
  if (!blocks(Math.min(y1, y2), Math.max(y1, y2))) return { d: curve(x1, y1, x2, y2), middle: [(x1 + x2) / 2, (y1 + y2) / 2] };
  const detour = (y) => Math.abs(y - y1) + Math.abs(y - y2);
  const lanes = [y1, y2, ...new Set(between.flatMap(({ y }) => [y - CLEAR, y + HEIGHT + CLEAR]))];
  const lane = lanes.sort((a, b) => detour(a) - detour(b)).find((y) => !blocks(y, y));
  const left = Math.min(...between.map(({ x }) => x));
  const right = Math.max(...between.map(({ x }) => x)) + WIDTH;
  return { d: curve(x1, y1, left, lane) + curve(right, lane, x2, y2).replace("M", "L"), middle: [(left + right) / 2, lane] };
}
