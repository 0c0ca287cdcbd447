import { t } from "./texts.js";

export class ApiError extends Error {
  constructor(message, status, body) {
    super(message);
    Object.assign(this, { status, body });
  }
}

/** The response, or an ApiError with the gateway's own words. */
export async function call(method, url, body, { headers, signal } = {}) {
  const json = body !== undefined && !(body instanceof FormData || body instanceof Blob);
  const response = await fetch(url, {
    method,
    signal,
    headers: { ...(json && { "Content-Type": "application/json" }), ...headers },
    body: json ? JSON.stringify(body) : body,
  }).catch(() => {
    throw new ApiError(t("The server cannot be reached. Check the connection, and try again."), 0);
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new ApiError(answer.error?.message ?? `HTTP ${response.status}`, response.status, answer);
}

export async function api(method, path, body) {
  const text = await (await call(method, path, body)).text();
  return text ? JSON.parse(text) : null;
}
