// A button that calls the API says so in its attributes:
//   data-post or data-delete   the URL
//   data-body                  what is always sent, as JSON
//   data-fields                which fields of its form are sent too
//   data-ask                   a question to confirm first
//   data-done                  what to say afterwards
// It fires `done` with the answer. Unless a listener prevents that, the page is then refreshed.
import { api } from "./api.js";
import { on } from "./dom.js";
import { ask, attempt, toast } from "./feedback.js";
import { readObject } from "./json.js";
import { refresh } from "./live.js";

function valueOf(form, name) {
  const control = form.querySelector(`[name="${name}"]`);
  const values = new FormData(form).getAll(name).map((value) => value.replaceAll("\r\n", "\n"));
  if (control?.type === "checkbox") return values;
  if (!values[0]?.trim()) return undefined;
  if (control.dataset.as === "object") return readObject(values[0], control.labels[0].firstElementChild.textContent);
  return control.type === "number" || control.dataset.as === "number" ? Number(values[0]) : values[0];
}

on("click", "button[data-post], button[data-delete]", (button, event) => {
  event.preventDefault();
  const { form, dataset: data } = button;
  const names = data.fields?.split(" ") ?? [];
  if (!names.every((name) => form.querySelector(`[name="${name}"]`)?.reportValidity() ?? true)) return;
  // All is read before the question: the page may be refreshed while it is open.
  const { post, delete: remove, body: fixed = "{}", done } = data;
  attempt(form ?? button, async () => {
    const body = { ...JSON.parse(fixed), ...Object.fromEntries(names.map((name) => [name, valueOf(form, name)])) };
    const style = { action: button.textContent.trim(), danger: button.matches(".danger") };
    if (data.ask && !(await ask(data.ask, style))) return;
    const detail = await (post ? api("POST", post, body) : api("DELETE", remove));
    if (done) toast(done);
    if (document.dispatchEvent(new CustomEvent("done", { detail: { button, answer: detail }, cancelable: true }))) await refresh();
  });
});

/** After the button that matches has done its work. */
export function after(selector, handle) {
  document.addEventListener("done", (event) => event.detail.button.matches(selector) && handle(event.detail.answer, event));
}

after("[data-shows-task]", (task, event) => {
  event.preventDefault();
  location.assign(`/console/task?${new URLSearchParams({ id: task.task_id })}`);
});
