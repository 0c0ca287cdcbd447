"""Deliver public webhook payloads to a gateway that runs `code_review`, against local stand-ins for the services.

Run it from the project's root, as `python -m scripts.check_public_webhooks DATA_DIR`. DATA_DIR holds cases.jsonl, whose
rows are `{"id", "provider", "event", "payload"}`. The exit status is 0 only if each payload is ignored with a reason,
or starts a review that comments on the planted line, and if no second delivery adds a comment.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from planbus.testing import ModelServer
from planbus_packs import find
from tests.gateway.support import gateway
from tests.packs.forges import Change, added, delivery, serving

PLANTED = "breakpoint()"
NOTHING_FOUND = {"conclusion": "read", "confidence": 1, "output": {"findings": []}}


def changes_in(payload: dict[str, Any], change: Change) -> dict[tuple[str, int], Change]:
    """What the service that sent this payload would hold. It is read here anew, and not by the code under test."""
    if pull := payload.get("pull_request"):
        change.head = pull["head"]["sha"]
        return {(payload["repository"]["full_name"], pull["number"]): change}
    if "last_commit" in (merge := payload.get("object_attributes", {})):
        change.head = merge["last_commit"]["id"]
        return {(str(merge.get("target_project_id")), merge.get("iid")): change}
    return {}


async def deliver(case: dict[str, Any], data: Path) -> tuple[str, str]:
    """Each payload gets a system of its own, since several are about one commit and would share a review."""
    change = Change("", [added("app.py", "total = 1", PLANTED)])
    headers, body = delivery(case["provider"], case["event"], case["payload"])
    async with serving() as forges:
        forges.changes = changes_in(case["payload"], change)
        os.environ.update(forges.environment)
        comments = []
        # The third delivery is to a system that has never heard of the first two.
        for folder, times in (("first", 2), ("second", 1)):
            async with gateway(find("code_review"), data=data / folder) as served, served.client_with() as http:
                for _ in range(times):
                    reply = await http.post(
                        f"/v1/webhooks/code_review/{case['provider']}", headers=headers, content=body
                    )
                    if reply.status_code == 200 and reply.json()["ignored"]:
                        return "ignored", reply.json()["ignored"]
                    if reply.status_code != 202:
                        return "FAULT", f"{reply.status_code} {reply.text}"
                    (task,) = await served.wait(reply.json()["task_id"])
                    if task["state"] != "SUCCEEDED":
                        return "FAULT", task["reason"]
                    comments.append(len(change.comments))
    is_right = change.placed() == [("app.py", "+", PLANTED)] and len(set(comments)) == 1
    return "reviewed" if is_right else "FAULT", f"comments after each delivery: {comments}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    tally: Counter[str] = Counter()
    lines = (parser.parse_args().data / "cases.jsonl").read_bytes().splitlines()
    with ModelServer({"scripted": NOTHING_FOUND}) as server:
        os.environ.update(OPENAI_BASE_URL=server.url, STRONG_MODEL="scripted")
        for case in map(json.loads, lines):
            with tempfile.TemporaryDirectory() as folder:
                verdict, detail = asyncio.run(deliver(case, Path(folder)))
            tally[verdict] += 1
            print(f"{verdict:8}  {case['id']}: {detail}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in tally.most_common()))
    return 1 if tally["FAULT"] or not tally["reviewed"] else 0


if __name__ == "__main__":
    sys.exit(main())
