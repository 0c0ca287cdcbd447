"""The steps around the nine reviewers: fetch the diff, apply the rules, sift the findings, and comment."""

from collections import Counter
from itertools import count, islice
from typing import Any

import msgspec

from planbus import PlanbusError, Result, Step

from .comments import comment, plain
from .diffs import PART_BYTES, REVIEW_BYTES, File, into_parts, read_local, size, within
from .rules import match_rules
from .sifting import sift

MOST_NAMED = 10
MOST_MATCHES = 200


def fetch(step: Step) -> Result:
    if "source" in step.data:
        return _fetch_change(step)
    if isinstance(diff := step.data.get("diff"), str):
        files = read_local(diff)
    else:
        try:  # from `planbus review`, which has read the diff itself
            files = within(msgspec.convert(step.data.get("files"), list[File]))
        except msgspec.ValidationError:
            raise PlanbusError("the context needs `diff`, or `source`, `repository`, `number` and `commit`") from None
    return _fetched(files, len(files))


def _fetch_change(step: Step) -> Result:
    change, commit = _change(step)
    head = step.call_tool("get_head", **change, commit=commit)
    if head["commit"] != commit and head["commit"].startswith(commit):
        raise PlanbusError(f"`commit` must be the whole hash: {head['commit']}")
    files: list[File] = []
    room = REVIEW_BYTES
    if head["commit"] == commit:
        for page in count(1):
            reply = step.call_tool("list_files", **change, page=page, room=room)
            files += reply["files"]
            room -= sum(size(file) for file in reply["files"] if "diff" in file)
            if not reply["more"] or not reply["files"] or room < PART_BYTES // 10:
                break
        head = step.call_tool("get_head", **change, commit=commit)  # a push between two pages would mix two diffs
    if head["commit"] != commit:
        reason = f"the change is now at {head['commit'][:8]}, which gets its own review"
        return Result("superseded", 1, reason=reason, output={"parts": [], "text": f"Not reviewed: {reason}."})
    return _fetched(files, head["files"])


def _change(step: Step) -> tuple[dict[str, Any], str]:
    if missing := [name for name in ("repository", "number", "commit") if not step.data.get(name)]:
        raise PlanbusError(f"with `source`, the context also needs {', '.join(missing)}")
    if not str(step.data["number"]).isdecimal():
        raise PlanbusError("`number` is the number of the pull or merge request")
    source, commit = (str(step.data[name]).strip().lower() for name in ("source", "commit"))
    return {"source": source, "repository": str(step.data["repository"]), "number": int(step.data["number"])}, commit


def _fetched(files: list[File], total: int) -> Result:
    """What is left unread is said, so that silence is not taken for approval."""
    skipped = [f"{file['path']} ({file['skipped']})" for file in files if "skipped" in file]
    unnamed = max(len(skipped) - MOST_NAMED, 0) + max(total - len(files), 0)
    unread = skipped[:MOST_NAMED] + ([f"{unnamed} more of its files"] if unnamed else [])
    read = sum("diff" in file for file in files)
    return Result(f"{read} of {max(total, len(files))} files", 1, output={"parts": into_parts(files), "unread": unread})


def _files(step: Step) -> list[File]:
    return [file for part in step.inputs["fetch"].output["parts"] for file in part]


def apply_rules(step: Step) -> Result:
    findings = list(islice((finding for file in _files(step) for finding in match_rules(file)), MOST_MATCHES))
    return Result(f"{len(findings)} found", 1, output={"findings": findings})


def sift_findings(step: Step) -> Result:
    fetched = step.inputs["fetch"]
    if fetched.conclusion == "superseded":
        return Result("superseded", 1, output={"findings": [], "text": fetched.output["text"]})
    found = list(step.inputs["rules"].output["findings"])
    for kind, reviewed in step.inputs.items():
        for result in reviewed.output.get("results", ()):  # one for each part
            found += [finding | {"kind": kind} for finding in result["output"].get("findings", ())]
    kept, dropped = sift(found, _files(step))
    unread = fetched.output["unread"]
    conclusion = "defects" if kept else "no findings" if fetched.output["parts"] else "nothing to read"
    text = _report(conclusion, kept, dropped, unread)
    return Result(conclusion, 1, output={"findings": kept, "dropped": dropped, "unread": unread, "text": text})


def _report(conclusion: str, kept: list[dict[str, Any]], dropped: Counter[str], unread: list[str]) -> str:
    lines = [] if kept else [f"{conclusion.capitalize()}."]
    for finding in kept:
        where = f"{finding['path']}:{finding['line']}" + " (removed)" * (finding["side"] == "old")
        lines.append(f"{where}: {finding['kind']}: {' '.join(finding['message'].split())}")
    if dropped:
        lines.append(f"Dropped: {', '.join(f'{number} {why}' for why, number in dropped.items())}.")
    return "\n".join([*lines, f"Not read: {', '.join(unread)}."] if unread else lines)


async def post(step: Step) -> Result:
    sifted = step.inputs["sift"]
    change, commit = _change(step)
    summary = f"Automated review of {commit[:8]}."
    if unread := sifted.output["unread"]:
        summary += f" Not read: {', '.join(map(plain, unread))}."
    comments = [comment(finding) for finding in sifted.output["findings"]]
    reply = await step.call_tool("post_review", **change, commit=commit, summary=summary, comments=comments)
    told = f"Comments posted: {reply['posted']}" + (f", since {reply['why']}." if "why" in reply else ".")
    output = {"posted": reply["posted"], "text": f"{sifted.output['text']}\n{told}"}
    return Result(sifted.conclusion, 1, output=sifted.output | output)
