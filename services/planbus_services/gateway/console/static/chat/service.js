// The gateway's chat API. On another site, this script's own address holds the gateway and the visitor's token.
import { call } from "../api.js";

const [, GATEWAY, TOKEN] = import.meta.url.match(/^(.*)\/(?:embed\/([^/]+)|console\/static)\/chat\//);
const LONGEST_PAUSE_MS = 10000;

async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  try {
    for (let chunk; !(chunk = await reader.read()).done; ) {
      const records = (rest + chunk.value).split("\n\n");
      rest = records.pop();
      for (const record of records) {
        const field = (name) => record.split("\n").find((line) => line.startsWith(`${name}: `))?.slice(name.length + 2);
        if (field("event")) yield [field("event"), JSON.parse(field("data"))];
      }
    }
  } finally {
    await reader.cancel();
  }
}

export class Service {
  #element;

  constructor(element) {
    this.#element = element;
  }

  async #call(method, path, body, signal) {
    const token = this.#element.getAttribute("token") ?? TOKEN;
    const url = [`${GATEWAY}/v1/chat`, ...[this.#element.getAttribute("pack"), ...path].map(encodeURIComponent)].join("/");
    try {
      return await call(method, url, body, { headers: token ? { Authorization: `Bearer ${token}` } : {}, signal });
    } catch (error) {
      if (error.status === 401) this.#element.dispatchEvent(new Event("expired", { bubbles: true }));
      throw error;
    }
  }

  #json = async (...request) => (await this.#call(...request)).json();
  #of = (turn, action) => ["conversations", turn.conversation, "turns", turn.task_id, action];

  about = () => this.#json("GET", []);
  conversations = async () => (await this.#json("GET", ["conversations"])).items;
  turns = async (conversation) => (await this.#json("GET", ["conversations", conversation])).items;
  forget = (conversation) => this.#call("DELETE", ["conversations", conversation]);
  send = (message) => this.#json("POST", ["messages"], message);
  confirm = (turn, allow) =>
    this.#json("POST", this.#of(turn, "confirm"), { ticket_id: turn.confirm.ticket_id, subject: turn.confirm.subject, allow });

  /** Shows the turn at each change, while it is worked on. A stream starts with the whole turn, so a broken one is opened again. */
  async follow(turn, show, signal) {
    for (let pause = 500; !signal.aborted; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      try {
        for await (const [name, data] of eventsOf(await this.#call("GET", this.#of(turn, "events"), undefined, signal))) {
          if (name !== "turn" && name !== "delta") break;
          turn = name === "turn" ? data : { ...turn, text: turn.text + data.text };
          show(turn);
          if (turn.state !== "working") return;
          pause = 500;
        }
      } catch (error) {
        if ([403, 404].includes(error.status)) throw error;
        if (!signal.aborted) show(turn, error);
      }
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }
}
