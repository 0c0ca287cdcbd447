// The part of the sheet that is in sight: panning and zooming.
import { HEIGHT, places, shownIds, widthOf } from "./places.js";

const MARGIN = 28;
const LEAST_ZOOM = 0.05;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

export const stage = document.getElementById("stage");
export const view = { x: 0, y: 0, zoom: 1 };

export function look(change) {
  const { x, y, zoom } = Object.assign(view, change);
  stage.firstElementChild.style.transform = `translate(${x}px, ${y}px) scale(${zoom})`;
  stage.style.backgroundPosition = `${x}px ${y}px`;
  document.getElementById("zoom").textContent = `${Math.round(zoom * 100)}%`;
}

export function onSheet({ clientX, clientY }) {
  const { left, top } = stage.getBoundingClientRect();
  return { x: (clientX - left - view.x) / view.zoom, y: (clientY - top - view.y) / view.zoom };
}

/** The point under the pointer stays there. Without one, the middle does. */
export function zoomBy(factor, pointer) {
  const { left, top, width, height } = stage.getBoundingClientRect();
  const { x, y } = onSheet(pointer ?? { clientX: left + width / 2, clientY: top + height / 2 });
  const zoom = clamp(view.zoom * factor, LEAST_ZOOM, 2);
  look({ zoom, x: view.x + x * (view.zoom - zoom), y: view.y + y * (view.zoom - zoom) });
}

/** A playbook that would need less zoom than `least` is shown from its start. */
export function fit(least = LEAST_ZOOM) {
  const boxes = shownIds().map((id) => ({ ...places.get(id), width: widthOf(id) }));
  const [left, top] = [Math.min(...boxes.map(({ x }) => x)), Math.min(...boxes.map(({ y }) => y))];
  const width = Math.max(...boxes.map((box) => box.x + box.width)) - left;
  const height = Math.max(...boxes.map(({ y }) => y)) + HEIGHT - top;
  const zoom = clamp(Math.min((stage.clientWidth - 2 * MARGIN) / width, (stage.clientHeight - 2 * MARGIN) / height), least, 1);
  const margin = boxes.length > 1 ? Math.max((stage.clientWidth - width * zoom) / 2, MARGIN) : MARGIN;
  look({ zoom, x: margin - left * zoom, y: (stage.clientHeight - height * zoom) / 2 - top * zoom });
}

/** Pans as little as will bring a node into sight. */
export function reveal(id) {
  const { x, y } = places.get(id);
  const { zoom } = view;
  look({
    x: clamp(view.x, MARGIN - x * zoom, stage.clientWidth - MARGIN - (x + widthOf(id)) * zoom),
    y: clamp(view.y, MARGIN - y * zoom, stage.clientHeight - MARGIN - (y + HEIGHT) * zoom),
  });
}
