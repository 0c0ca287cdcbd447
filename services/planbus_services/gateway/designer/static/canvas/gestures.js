// What the pointer and the keyboard do on the canvas.
import { h, on, svg } from "/console/static/dom.js";
import { curve } from "/console/static/layout.js";
import { draw, nodeOf, portPoint, scene } from "./drawing.js";
import { HEIGHT, WIDTH, place, places, spotAfter } from "./places.js";
import { START, add, connect, disconnect, idFor, remove, stepOf } from "./playbook.js";
import { look, onSheet, reveal, stage, view, zoomBy } from "./view.js";

const SLACK = 4;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Follows a pointer until it is let go. `drop` ends a drag, `tap` a press that never moved, and Escape cancels. */
function drag(down, { move, drop, tap, end }) {
  if (down.button !== 0) return;
  const listening = new AbortController();
  const listen = (type, handle) => addEventListener(type, handle, { signal: listening.signal });
  const stop = () => {
    listening.abort();
    end?.();
  };
  let moved = false;
  listen("pointermove", (event) => {
    const [dx, dy] = [event.clientX - down.clientX, event.clientY - down.clientY];
    moved ||= Math.hypot(dx, dy) > SLACK;
    if (moved) move(event, dx, dy);
  });
  listen("pointerup", (event) => {
    stop();
    (moved ? drop : tap)?.(event);
  });
  listen("pointercancel", stop);
  listen("keydown", (event) => event.key === "Escape" && stop());
}

const under = ({ clientX, clientY }, selector) => document.elementFromPoint(clientX, clientY)?.closest(selector);

function wire(down, from, port) {
  const line = stage.querySelector("svg").appendChild(svg("path", { class: "pulled" }));
  const target = (event) => [under(event, ".step")].find((node) => node && ![from, START].includes(node.dataset.id));
  const aim = (node) => stage.querySelectorAll(".step").forEach((other) => other.classList.toggle("aimed", other === node));
  drag(down, {
    move(event) {
      const { x, y } = onSheet(event);
      line.setAttribute("d", curve(...portPoint(from, port), x, y));
      aim(target(event));
    },
    drop: (event) => target(event) && connect(from, port, target(event).dataset.id),
    end() {
      line.remove();
      aim(null);
    },
  });
}

export function listen(pick) {
  function create(what, spot, after) {
    const id = idFor(what.agent ?? what.kind);
    place(id, spot.x, spot.y);
    add(id, what, after);
    pick(id);
    nodeOf(id).focus();
  }

  const append = (what) => create(what, spotAfter(scene.picked ?? START), scene.picked && stepOf(scene.picked));

  on("pointerdown", "#palette button", (button, down) => {
    const ghost = h("div", { class: "ghost" }, button.firstElementChild.cloneNode(true), button.textContent);
    drag(down, {
      move({ clientX, clientY }) {
        document.body.appendChild(ghost).style.translate = `${clientX - 40}px ${clientY - 22}px`;
      },
      drop(event) {
        const { x, y } = onSheet(event);
        const host = under(event, ".step")?.dataset.id;
        if (host !== undefined) create(button.dataset, spotAfter(host), stepOf(host));
        else if (under(event, "#stage")) create(button.dataset, { x: x - WIDTH / 2, y: y - HEIGHT / 2 });
      },
      tap: () => append(button.dataset),
      end: () => ghost.remove(),
    });
  });
  on("click", "#palette button", (button, event) => event.detail === 0 && append(button.dataset));

  stage.onpointerdown = (down) => {
    const id = down.target.closest(".step")?.dataset.id;
    const { port } = down.target.closest(".port")?.dataset ?? {};
    if (down.target.closest(".cut, button")) return;
    if (port) return wire(down, id, port);
    const { x, y } = id === undefined ? view : places.get(id);
    const shift = (_, dx, dy) => {
      place(id, x + dx / view.zoom, y + dy / view.zoom);
      draw(id);
    };
    const pan = (_, dx, dy) => look({ x: x + dx, y: y + dy });
    return drag(down, { move: id === undefined ? pan : shift, drop: () => draw(), tap: () => pick(id ?? null) });
  };

  on("click", "#stage .cut", ({ parentNode: { dataset } }) => disconnect(dataset.from, dataset.to));

  stage.onwheel = (event) => {
    event.preventDefault();
    if (event.ctrlKey || event.metaKey) zoomBy(Math.exp(-Math.max(-40, Math.min(event.deltaY, 40)) / 200), event);
    else look({ x: view.x - event.deltaX, y: view.y - event.deltaY });
  };

  on("keyup", "#stage .step", ({ dataset: { id } }, { key }) => key === "Tab" && reveal(id));

  on("keydown", "#stage .step", ({ dataset: { id } }, event) => {
    const { key } = event;
    if (ARROWS[key]) {
      place(id, places.get(id).x + 16 * ARROWS[key][0], places.get(id).y + 16 * ARROWS[key][1]);
      draw();
      reveal(id);
    } else if (key === "Enter" || key === " ") {
      pick(id);
      document.getElementById("inspector").focus();
    } else if (["Delete", "Backspace"].includes(key) && id !== START) {
      remove(id);
      nodeOf(START).focus();
    } else return;
    event.preventDefault();
  });
}
