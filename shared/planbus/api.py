"""A client of the gateway's HTTP API."""

import os
from collections.abc import Iterator, Sequence
from typing import Any, Self, cast
from urllib.parse import quote

import httpx2

from planbus.core.codec import decode
from planbus.errors import PlanbusError
from planbus.shapes import Json, Receipt, Row, Task, Ticket, Turn

PATIENCE_SECONDS = 100
"""An action waits for the machine's answer."""


class ApiError(PlanbusError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Api:
    """The address and token default to `PLANBUS_GATEWAY_URL` and `PLANBUS_TOKEN`. Threads may share one."""

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        url = url or os.environ.get("PLANBUS_GATEWAY_URL") or "http://127.0.0.1:8700"
        if not (token := token or os.environ.get("PLANBUS_TOKEN")):
            raise PlanbusError("give a token, or set PLANBUS_TOKEN; `planbus tokens create` makes one")
        headers = {"Authorization": f"Bearer {token.strip()}"}
        self._http = httpx2.Client(base_url=f"{url.rstrip('/')}/v1", headers=headers, timeout=PATIENCE_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def call(self, method: str, *path: str, body: Json | None = None, **query: Any) -> Any:
        """Any route, as in `call("GET", "packs", name)`."""
        given = {name: value for name, value in query.items() if value is not None}
        timeout = PATIENCE_SECONDS + given.get("wait", 0)
        response = _accepted(self._http.request(method, _address(path), json=body, params=given, timeout=timeout))
        return response.json() if response.content else None

    def submit(self, task: Json) -> str:
        """Gives its ID."""
        return cast(Receipt, self.call("POST", "tasks", body=task))["task_id"]

    def run(self, task: Json, seconds: float = 60) -> Task:
        """Submit it, and wait until it has ended or waits for a person."""
        answer = self.call("POST", "tasks", body=task, wait=seconds)
        if "state" not in answer:
            raise TimeoutError(f"task {answer['task_id']!r} is still running after {seconds:g} s")
        return cast(Task, answer)

    def task(self, task_id: str, *, reveal: bool = False) -> Task:
        return cast(Task, self.call("GET", "tasks", task_id, reveal=reveal))

    def tasks(self, q: str = "", *, state: Sequence[str] | str = (), task_type: str | None = None) -> Iterator[Row]:
        """The latest first, fetched page by page."""
        page: Json = {"next": None}
        while True:
            page = self.call("GET", "tasks", q=q, state=state, task_type=task_type, cursor=page["next"], limit=100)
            yield from page["items"]
            if not page["next"]:
                return

    def follow(self, task_id: str) -> Iterator[Task]:
        """The task now and after each change, until it ends."""
        return (task for _, task in self._events("tasks", task_id))

    def approve(self, task_id: str, ticket: Ticket, note: str = "") -> Task:
        """Approves what that ticket showed. If the plan has changed since, this raises."""
        return self._act(task_id, "approve", ticket_id=ticket["ticket_id"], subject=ticket["subject"], note=note)

    def reject(self, task_id: str, ticket: Ticket, note: str = "") -> Task:
        return self._act(task_id, "reject", ticket_id=ticket["ticket_id"], note=note)

    def resolve(self, task_id: str, ticket: Ticket, conclusion: str | None = None, **more: Any) -> Task:
        """`more` takes `how`, `evidence`, `output`, `plan` and `note`."""
        return self._act(task_id, "resolve", ticket_id=ticket["ticket_id"], conclusion=conclusion, **more)

    def edit(self, task: Task, put: Sequence[Json] = (), remove: Sequence[str] = (), note: str = "") -> Task:
        return self._act(task["task_id"], "edit", plan_hash=task.get("plan_hash"), put=put, remove=remove, note=note)

    def cancel(self, task_id: str, note: str = "") -> Task:
        return self._act(task_id, "cancel", note=note)

    def retry(self, task_id: str) -> Task:
        """Gives the new task."""
        return self._act(task_id, "retry")

    def chat(self, pack: str, message: str, conversation: str | None = None) -> Iterator[Turn]:
        """Sends the message at once. The turn then comes as its text grows, until it is no longer `working`."""
        sent = self.call("POST", "chat", pack, "messages", body={"message": message, "conversation": conversation})

        def turns(turn: Any) -> Iterator[Turn]:
            for name, data in self._events("chat", pack, *_place(turn)):
                yield (turn := data if name == "turn" else turn | {"text": turn["text"] + data["text"]})
                if turn["state"] != "working":
                    return

        return turns(sent)

    def confirm(self, pack: str, turn: Turn, *, allow: bool) -> Turn:
        asked = turn["confirm"] or {}
        body = {"ticket_id": asked.get("ticket_id"), "subject": asked.get("subject"), "allow": allow}
        return cast(Turn, self.call("POST", "chat", pack, *_place(turn), "confirm", body=body))

    def _act(self, task_id: str, action: str, **body: Any) -> Task:
        return cast(Task, self.call("POST", "tasks", task_id, action, body=body))

    def _events(self, *path: str) -> Iterator[tuple[str, Any]]:
        with self._http.stream("GET", _address([*path, "events"])) as response:
            for event in httpx2.EventSource(_accepted(response), max_event_size=None):
                if event.event == "end":
                    return
                if event.event == "error":
                    raise ApiError(503, decode(event.data.encode())["error"]["message"])
                yield event.event, decode(event.data.encode())
        raise ApiError(503, "the stream ended early: the gateway stopped or the token ended; follow it again")


def _place(turn: Turn) -> tuple[str, ...]:
    return "conversations", turn["conversation"], "turns", turn["task_id"]


def _address(path: Sequence[str]) -> str:
    return "/".join(quote(part, safe="") for part in path)


def _accepted(response: httpx2.Response) -> httpx2.Response:
    if response.is_success:
        return response
    response.read()
    is_ours = response.headers.get("content-type") == "application/json" and "error" in response.json()
    raise ApiError(response.status_code, response.json()["error"]["message"] if is_ours else response.reason_phrase)
