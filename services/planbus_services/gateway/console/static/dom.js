// Builds elements. A string always becomes text, so nothing here can turn data into markup.

function fill(element, items) {
  const attributes = items[0]?.constructor === Object ? items.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of items.flat(Infinity)) if (child !== false && child != null) element.append(child);
  return element;
}

export const h = (tag, ...items) => fill(document.createElement(tag), items);

export const svg = (tag, ...items) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), items);

export const icon = (name) =>
  svg("svg", { class: "icon", "aria-hidden": "true" }, svg("use", { href: `/console/static/icons.svg#${name}` }));

/** Listens on the document, so that it also serves what a live page swaps in later. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}
