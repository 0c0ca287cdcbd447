"""A local stand-in for the parts of GitHub's and GitLab's REST APIs that a review uses, and for their webhooks.

It shares no code with the pack. Like the services, it refuses a comment on a line that the diff does not have.
"""

import hmac
import json
import re
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web

TOKEN, SECRET = "forge-token-for-tests", "hook-secret-for-tests"
REVIEWER, AUTHOR = 7, 8
GITHUB_FILES, GITHUB_REPLY_LINES = 3000, 20_000
GITLAB_FILES, GITLAB_COLLAPSED_BYTES = 1000, 20_000


@dataclass
class File:
    path: str
    hunks: str = ""
    old_path: str | None = None
    kind: str = "text"  # or binary, removed, too large

    def lines(self, sign):
        """By number, those that were added (+) or removed (-)."""
        found = {}
        for line in self.hunks.split("\n"):
            if start := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
                number = int(start[1 if sign == "-" else 2])
            elif line[:1] in (sign, " "):
                found |= {number: line[1:]} if line[0] == sign else {}
                number += 1
        return found

    def raw(self):
        old = self.old_path or self.path
        head = f"diff --git a/{old} b/{self.path}\n"
        if self.old_path:
            head += f"similarity index 90%\nrename from {old}\nrename to {self.path}\n"
        return head + (f"--- a/{old}\n+++ b/{self.path}\n{self.hunks}" if self.hunks else "")


def added(path, *lines, **more):
    return File(path, f"@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines), **more)


@dataclass
class Change:
    head: str
    files: list[File]
    comments: list[dict] = field(default_factory=list)
    """Each has `user` and `body`. One on a line also has `path`, `sign` and the `code` there."""

    def placed(self):
        return [(c["path"], c["sign"], c["code"]) for c in self.comments if "path" in c]

    def on_line(self, path, sign, number, body, refusal):
        code = next((file.lines(sign).get(number) for file in self.files if file.path == path), None)
        if code is None:
            raise refusal(text='{"message": "the line is not part of the diff"}')
        return {"user": REVIEWER, "body": body, "path": path, "sign": sign, "code": code}


class Forges:
    def __init__(self):
        self.changes: dict[tuple[str, int], Change] = {}
        self.requests: list[str] = []
        self.intercept = lambda request: None
        """May give a response in place of the usual one."""

    def change(self, request):
        try:
            return self.changes[request.match_info["repository"], int(request.match_info["number"])]
        except KeyError:
            raise web.HTTPNotFound(text='{"message": "Not Found"}') from None

    @web.middleware
    async def front(self, request, handler):
        self.requests.append(f"{request.method} {request.path_qs}")
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return web.json_response({"message": "Bad credentials"}, status=401)
        response = self.intercept(request)
        return await handler(request) if response is None else response

    async def user(self, request):
        return web.json_response({"id": REVIEWER})

    async def pull(self, request):
        change = self.change(request)
        return web.json_response({"head": {"sha": change.head}, "changed_files": len(change.files)})

    async def pull_files(self, request):
        files, headers = paged(request, self.change(request).files[:GITHUB_FILES])
        entries, sent = [], 0
        for file in files:
            status = "removed" if file.kind == "removed" else "renamed" if file.old_path else "modified"
            entry = {"filename": file.path, "status": status, "changes": 0}
            entry |= {"previous_filename": file.old_path} if file.old_path else {}
            if file.kind == "too large":
                entry["changes"] = 9000
            elif file.hunks and sent < GITHUB_REPLY_LINES:
                entry |= {
                    "patch": file.hunks.removesuffix("\n"),
                    "changes": len(file.lines("+")) + len(file.lines("-")),
                }
                sent += file.hunks.count("\n")
            entries.append(entry)
        return web.json_response(entries, headers=headers)

    async def pull_comments(self, request):
        on_lines = request.match_info["kind"] == "comments"
        items, headers = paged(request, [c for c in self.change(request).comments if ("path" in c) == on_lines])
        return web.json_response(
            [{"body": c["body"], "user": {"id": c["user"], "type": "User"}} for c in items], headers=headers
        )

    async def review(self, request):
        change, review = self.change(request), await request.json()
        if review["commit_id"] != change.head or review["event"] != "COMMENT":
            raise web.HTTPUnprocessableEntity
        signs, refusal = {"RIGHT": "+", "LEFT": "-"}, web.HTTPUnprocessableEntity
        placed = [
            change.on_line(c["path"], signs[c["side"]], c["line"], c["body"], refusal) for c in review["comments"]
        ]
        change.comments += [*placed, {"user": REVIEWER, "body": review["body"]}]
        return web.json_response({"id": 1})

    async def merge(self, request):
        change = self.change(request)
        count = f"{GITLAB_FILES}+" if len(change.files) > GITLAB_FILES else str(len(change.files))
        return web.json_response({"sha": change.head, "diff_refs": refs(change), "changes_count": count})

    async def diffs(self, request):
        files, headers = paged(request, self.change(request).files[:GITLAB_FILES])
        entries = []
        for file in files:
            old, collapsed = file.old_path or file.path, len(file.hunks) > GITLAB_COLLAPSED_BYTES
            diff = f"Binary files a/{old} and b/{file.path} differ\n" if file.kind == "binary" else file.hunks
            entry = {"old_path": old, "new_path": file.path, "diff": "" if collapsed else diff, "collapsed": collapsed}
            entries.append(entry | {"deleted_file": file.kind == "removed", "too_large": file.kind == "too large"})
        return web.json_response(entries, headers=headers)

    async def raw_diffs(self, request):
        return web.Response(text="".join(file.raw() for file in self.change(request).files))

    async def notes(self, request):
        items, headers = paged(request, self.change(request).comments)
        return web.json_response([{"body": c["body"], "author": {"id": c["user"]}} for c in items], headers=headers)

    async def note(self, request):
        self.change(request).comments.append({"user": REVIEWER, "body": (await request.json())["body"]})
        return web.json_response({"id": 1}, status=201)

    async def discussion(self, request):
        change, thread = self.change(request), await request.json()
        at = thread["position"]
        paths = [(file.old_path or file.path, file.path) for file in change.files]
        one_side = ("new_line" in at) != ("old_line" in at)
        if not (refs(change).items() <= at.items() and (at["old_path"], at["new_path"]) in paths and one_side):
            raise web.HTTPBadRequest(text='{"message": "the position is not valid"}')
        sign, number = ("+", at["new_line"]) if "new_line" in at else ("-", at["old_line"])
        change.comments.append(change.on_line(at["new_path"], sign, number, thread["body"], web.HTTPBadRequest))
        return web.json_response({"id": "1"}, status=201)


def refs(change):
    return {"base_sha": "b" * 40, "start_sha": "c" * 40, "head_sha": change.head}


def paged(request, items):
    page, size = int(request.query.get("page", 1)), min(int(request.query.get("per_page", 20)), 100)
    more = page * size < len(items)
    if request.path.startswith("/gitlab"):
        headers = {"X-Next-Page": str(page + 1) if more else ""}
    else:
        headers = {"Link": f'<{request.url.update_query(page=page + 1)}>; rel="next"'} if more else {}
    return items[(page - 1) * size : page * size], headers


@asynccontextmanager
async def serving():
    """Both services on one loopback port. Its `environment` points the pack at them."""
    forges = Forges()
    pull = "/github/repos/{repository:[^/]+/[^/]+}/pulls/{number}"
    merge = "/gitlab/projects/{repository}/merge_requests/{number}"
    app = web.Application(middlewares=[forges.front])
    app.add_routes([
        web.get("/{service}/user", forges.user),
        web.get(pull, forges.pull),
        web.get(pull + "/files", forges.pull_files),
        web.get(pull + "/{kind:reviews|comments}", forges.pull_comments),
        web.post(pull + "/reviews", forges.review),
        web.get(merge, forges.merge),
        web.get(merge + "/diffs", forges.diffs),
        web.get(merge + "/raw_diffs", forges.raw_diffs),
        web.get(merge + "/notes", forges.notes),
        web.post(merge + "/notes", forges.note),
        web.post(merge + "/discussions", forges.discussion),
    ])  # fmt: skip
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    forges.environment = {
        f"{service.upper()}_{name}": value
        for service in ("github", "gitlab")
        for name, value in {
            "API_URL": f"http://127.0.0.1:{runner.addresses[0][1]}/{service}",
            "TOKEN": TOKEN,
            "WEBHOOK_SECRET": SECRET,
        }.items()
    }
    try:
        yield forges
    finally:
        await runner.cleanup()


def delivery(service, event, payload, secret=SECRET):
    """The headers and the body that the service would send."""
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    if service == "github":
        signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
        headers = {"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={signature}"}
    else:
        headers = {"X-Gitlab-Event": f"{event.replace('_', ' ').title()} Hook", "X-Gitlab-Token": secret}
    return headers | {"Content-Type": "application/json"}, body


def github_event(commit, action="opened", **pull):
    pull = {"number": 5, "state": "open", "draft": False, "head": {"sha": commit}} | pull
    return {"action": action, "pull_request": pull, "repository": {"full_name": "shop/orders"}}


def gitlab_event(commit, action="open", changes=None, **merge):
    merge = {"iid": 5, "target_project_id": 42, "state": "opened", "last_commit": {"id": commit}} | merge
    return {"object_kind": "merge_request", "object_attributes": merge | {"action": action}, "changes": changes or {}}
