"""Folds an export's facts again, with no model and no side effect, and compares each decision with its record."""

from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

from planbus.audit.findings import Flaw, Problem
from planbus.audit.lines import Junk, Revision, read_lines
from planbus.core.calls import NOTHING
from planbus.core.codec import Unreadable, decode, encode
from planbus.core.facts import Accepted, decode_fact
from planbus.core.fold import Fold
from planbus.core.history import Entry
from planbus.core.limits import clip
from planbus.core.machine import Decision
from planbus.core.pack import Pack


class Step(Struct, gc=False):
    """A decision made again. Its task changes in place, so read it before taking the next step."""

    entry: Entry
    decision: Decision


class Replayed(Struct):
    identical: bool = True
    records: int = 0
    tasks: int = 0
    differences: int = 0


class Replay:
    """Each task has a fold of its own, which is dropped when the task ends or first differs."""

    def __init__(self, task_id: str | None = None) -> None:
        self.totals = Replayed()
        self._task_id = task_id
        self._revisions: dict[str, Pack] = {}
        self._folds: dict[str, Fold | None] = {}
        self._expected: dict[str, list[bytes]] = {}
        """The records still to come of a decision that spans several."""

    def run(self, file: Iterable[bytes]) -> Iterator[Step | Problem]:
        for number, text, line in read_lines(file):
            if isinstance(line, Entry) and self._task_id in (None, line.task_id):
                self.totals.records += 1
                if isinstance(found := self._replay(text, line), Step):
                    yield found
                elif found:
                    self._folds[line.uid] = None
                    self._expected.pop(line.uid, None)
                    yield self._count(Problem.at(number, line, found))
                if line.outcome != NOTHING:
                    del self._folds[line.uid]
            elif isinstance(line, Revision) and (pack := line.read()):
                self._revisions[line.revision] = pack
            elif isinstance(line, Junk):
                yield self._count(Problem("changed", number, f"it is no line of an export: {line.reason}"))

    def _count(self, problem: Problem) -> Problem:
        self.totals.identical, self.totals.differences = False, self.totals.differences + 1
        return problem

    def _replay(self, record: bytes, entry: Entry) -> Step | Flaw | None:
        if entry.uid not in self._folds:
            self._folds[entry.uid] = Fold(self._revisions)
            self.totals.tasks += 1
        fold, step = self._folds[entry.uid], None
        if fold is None:
            return None
        if not (expected := self._expected.pop(entry.uid, None)):
            try:
                fact = decode_fact(entry.fact)
            except Unreadable as error:
                return "changed", f"it holds no fact: {error}"
            if isinstance(fact, Accepted) and not (fact.revisions and self._revisions.keys() >= set(fact.revisions)):
                return "missing", f"the export lacks one of the task's revisions: {', '.join(fact.revisions)}"
            fold.progress.decided = entry.after
            if (folded := fold.apply(fact, bytes(entry.fact), entry.offset)) is None:
                return "differs", f"the machine ignores this {type(fact).__name__}, given the task's records before it"
            expected, step = folded.history, Step(entry, folded.decision)
        if len(expected) > 1:
            self._expected[entry.uid] = expected[1:]
        unsigned = record[: record.rfind(b',"signature":"')] + b"}" if entry.signature else record
        return step if unsigned == expected[0] else ("differs", _difference(record, expected[0]))


def _difference(recorded: bytes, replayed: bytes) -> str:
    try:
        was, now = decode(recorded), decode(replayed)
    except Unreadable as error:
        return f"the record cannot be read in full: {error}"
    keys = [key for key in was | now if key not in ("hash", "signature") and was.get(key) != now.get(key)]
    return "; ".join(_contrast(key, was.get(key), now.get(key)) for key in keys or ["hash"])


def _contrast(path: str, was: Any, now: Any) -> str:
    """Down to the first value that differs."""
    if isinstance(was, list) and isinstance(now, list):
        was, now = dict(enumerate(was)), dict(enumerate(now))
    if isinstance(was, dict) and isinstance(now, dict):
        for key in was | now:
            if was.get(key) != now.get(key):
                return _contrast(f"{path}.{key}", was.get(key), now.get(key))
    return f"{path} is {clip(encode(was).decode(), 200)}, and the replay gives {clip(encode(now).decode(), 200)}"
