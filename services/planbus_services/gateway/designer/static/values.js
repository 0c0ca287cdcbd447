// A pack's document as JSON values. Its keys are people's own words, so only own properties count.
import { parseExactly } from "/console/static/json.js";

export const isMap = (value) => value != null && Object.getPrototypeOf(value) === Object.prototype;
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
export const copy = (value) => parseExactly(JSON.stringify(value));
export const unique = (items) => [...new Set(items)];

export function at(value, path) {
  for (const key of path) value = value != null && Object.hasOwn(value, key) ? value[key] : undefined;
  return value ?? undefined;
}

/** `undefined` removes the key. */
export function put(root, [key, ...rest], value) {
  const set = (child) => Object.defineProperty(root, key, { value: child, enumerable: true, writable: true, configurable: true });
  if (rest.length) {
    if (at(root, [key]) === undefined && value !== undefined) set({});
    if (at(root, [key]) !== undefined) put(root[key], rest, value);
  } else if (value !== undefined) set(value);
  else if (Array.isArray(root)) root.splice(key, 1);
  else delete root[key];
}

/** Each change is as narrow as it can be, so that it seldom meets another editor's. */
export function changesBetween(was, value, path = []) {
  if (!isMap(was) || !isMap(value)) return same(was, value) ? [] : [{ path, was, value }];
  const keys = unique([...Object.keys(was), ...Object.keys(value)]);
  return keys.flatMap((key) => changesBetween(at(was, [key]), at(value, [key]), [...path, key]));
}

/** What was typed into a one-line field: a number, true, false, or JSON in brackets or quotes. All else is text. */
export function loosely(text) {
  try {
    return parseExactly(text) ?? text;
  } catch {
    return text;
  }
}

export const spelt = (value) =>
  value === undefined ? "" : typeof value === "string" && loosely(value) === value ? value : JSON.stringify(value);

export function freeName(stem, taken) {
  let name = stem;
  for (let n = 2; taken.includes(name); n++) name = `${stem}_${n}`;
  return name;
}
