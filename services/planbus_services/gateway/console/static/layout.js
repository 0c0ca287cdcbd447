// Lays a plan out from left to right: each subtask stands right of all that it waits for.

const MARGIN = 24;
const FRAME = 8;
const FULL_COLUMN = 8;

function layersOf(nodes) {
  const followers = new Map(nodes.map((node) => [node.id, []]));
  const waiting = new Map();
  for (const node of nodes) {
    const known = (node.after ?? []).filter((id) => followers.has(id));
    for (const id of known) followers.get(id).push(node);
    waiting.set(node, known.length);
  }
  const layers = [];
  for (let layer = nodes.filter((node) => !waiting.get(node)); waiting.size; ) {
    // Only a cycle leaves nothing free, and a draft may have one.
    if (!layer.length) layer = [waiting.keys().next().value];
    layers.push(layer);
    for (const node of layer) waiting.delete(node);
    layer = layer
      .flatMap((node) => followers.get(node.id))
      .filter((node) => waiting.has(node) && !waiting.set(node, waiting.get(node) - 1).get(node));
  }
  return layers;
}

export function layout(nodes, { width = 176, height = 50, gapX = 52, gapY = 14 } = {}) {
  const layers = layersOf(nodes);
  // A wide fan-out is wrapped into a block, so that it has a screen's shape.
  const rowsFor = (count) => Math.max(FULL_COLUMN, Math.ceil(Math.sqrt((0.6 * count * width) / height)));
  const rowsOf = ({ length }) => Math.ceil(length / Math.ceil(length / rowsFor(length)));
  const tallest = layers.reduce((most, layer) => Math.max(most, rowsOf(layer)), 1);
  const places = new Map();
  const blocks = [];
  let x = MARGIN;
  for (const layer of layers) {
    const rows = rowsOf(layer);
    const pull = new Map();
    for (const node of layer) {
      const before = (node.after ?? []).filter((id) => places.has(id));
      pull.set(node, before.reduce((sum, id) => sum + places.get(id).y / before.length, 0));
    }
    // A block keeps the plan's order, in which a person can find a name.
    if (rows === layer.length) layer.sort((a, b) => pull.get(a) - pull.get(b));
    const frame = rows < layer.length ? FRAME : 0;
    const [left, right] = [x - frame, x + Math.ceil(layer.length / rows) * (width + gapY) - gapY + frame];
    const top = MARGIN + ((tallest - rows) / 2) * (height + gapY);
    if (frame) blocks.push({ x: left, y: top - FRAME, width: right - left, height: rows * (height + gapY) - gapY + 2 * FRAME });
    layer.forEach((node, index) => {
      const y = top + (index % rows) * (height + gapY);
      places.set(node.id, { x: x + Math.floor(index / rows) * (width + gapY), y, left, right });
    });
    x = right + gapX;
  }
  return { places, blocks, width: Math.max(x - gapX, 0) + MARGIN, height: tallest * (height + gapY) - gapY + 2 * MARGIN };
}

/** The edges to draw, as [from, to]. One that two others imply is left out: it would run behind the subtask between. */
export function links(nodes) {
  const before = new Map(nodes.map(({ id, after = [] }) => [id, after]));
  return [...before].flatMap(([id, after]) => {
    const implied = new Set(after.flatMap((from) => before.get(from) ?? []));
    return after.filter((from) => before.has(from) && !implied.has(from)).map((from) => [from, id]);
  });
}

export function curve(x1, y1, x2, y2) {
  const bend = Math.max(24, Math.abs(x2 - x1) / 2);
  return `M${x1} ${y1}C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2}`;
}
