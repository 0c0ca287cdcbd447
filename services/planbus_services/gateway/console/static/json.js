import { t } from "./texts.js";

/** JSON.parse, but a long number such as an order ID keeps every digit on its way back to the server. */
export function parseExactly(text) {
  return JSON.parse(text, (_key, value, read) => {
    if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    if (!JSON.rawJSON) throw new Error(t("This browser would round a long number. Use a newer one."));
    return JSON.rawJSON(read.source);
  });
}

export function readObject(text, name) {
  let value;
  try {
    value = parseExactly(text.trim() || "{}");
  } catch (error) {
    throw new Error(t("{name} is not valid JSON: {reason}", { name, reason: error.message }));
  }
  if (value?.constructor !== Object) throw new Error(t("{name} must be a JSON object, in braces.", { name }));
  return value;
}
