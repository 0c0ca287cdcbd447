"""Checks an export in one pass, offline. It remembers only the tasks that are open at the line it has reached."""

from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256

from msgspec import Struct

from planbus.audit.chains import Chain, Numbering, check_record, is_signed
from planbus.audit.conduct import Conduct
from planbus.audit.findings import Flaw, Problem
from planbus.audit.lines import Header, Junk, Line, Revision, Trailer, read_lines, seal_of
from planbus.core.calls import NOTHING
from planbus.core.codec import Unreadable, encode
from planbus.core.facts import Accepted, decode_fact
from planbus.core.history import Entry
from planbus.core.pack import Pack


class Verdict(Struct):
    verified: bool
    records: int
    tasks: int
    open_tasks: int
    problems: int
    sealed: bool
    digest: str
    cannot_prove: list[str]


class Verifier:
    """`digest` is one that the auditor noted when exporting. It stands in for a seal, and so does `unsealed`."""

    def __init__(self, keys: Sequence[str], *, digest: str | None = None, unsealed: bool = False) -> None:
        self._keys, self._noted, self._needs_seal = keys, digest, not (digest or unsealed)
        self._header: Header | None = None
        self._trailer: Trailer | None = None
        self._revisions: dict[str, Pack] = {}
        self._digest, self._numbering = sha256(), Numbering()
        self._chains: dict[str, Chain] = {}
        self._conduct: dict[str, Conduct] = {}
        self._lines = self._records = self._tasks = self._problems = 0
        self._sealed = False

    def check(self, file: Iterable[bytes]) -> Iterator[Problem]:
        for problem in self._check(file):
            self._problems += 1
            yield problem

    def _check(self, file: Iterable[bytes]) -> Iterator[Problem]:
        number = 0
        for number, text, line in read_lines(file):
            self._lines += 1
            if self._trailer:
                yield Problem("added", number, "it comes after the trailer")
                continue
            if self._lines == 1 and not isinstance(line, Header):
                yield Problem("missing", number, "an export starts with a header, and this file does not")
            if isinstance(line, Entry):
                for flaw in self._check_entry(text, line):
                    yield Problem.at(number, line, flaw)
            elif flaw_in_frame := self._check_frame(text, line):
                yield Problem(flaw_in_frame[0], number, flaw_in_frame[1])
            if not self._trailer:
                self._digest.update(text + b"\n")
        if not self._trailer:
            yield Problem("cut_off", number, "the file ends here, with no trailer")

    def _check_frame(self, text: bytes, line: Line) -> Flaw | None:
        match line:
            case Header() if self._lines == 1:
                self._header, self._numbering.is_complete = line, line.selection.is_everything
            case Header():
                return "added", "a header belongs on the first line alone"
            case Revision():
                if (pack := line.read()) is None:
                    return "changed", f"this is not the pack of revision {line.revision}"
                self._revisions[line.revision] = pack
            case Trailer():
                self._trailer = line
                return self._check_trailer(text, line)
            case Junk():
                return "changed", f"it is no line of an export: {line.reason}"
        return None

    def _check_trailer(self, text: bytes, trailer: Trailer) -> Flaw | None:
        digest = self._digest.hexdigest()
        if text != encode(trailer):
            return "changed", "the trailer holds more than its digest and seal"
        if trailer.digest != digest:
            return "changed", "the lines above, the header included, are not those that were exported"
        if self._noted and self._noted != digest:
            return "changed", f"the export's digest is {digest}, and not the one given"
        self._sealed = is_signed(self._keys, seal_of(digest), trailer.signature)
        if trailer.signature and not self._sealed:
            return "signature", "the seal was not made by this key: the export was rewritten, or the key is wrong"
        if self._needs_seal and not self._sealed:
            return "signature", "the export has no seal; if it was made without the key, pass --digest or --unsealed"
        return None

    def _check_entry(self, record: bytes, entry: Entry) -> Iterator[Flaw]:
        self._records += 1
        if misplaced := self._numbering.misplaced(entry):
            yield misplaced
            return
        chain = self._chains.get(entry.uid)
        if chain is None:
            chain = self._chains[entry.uid] = Chain()
            self._tasks += 1
        flaws = [flaw for flaw in (check_record(record, entry, self._keys), chain.follow(entry)) if flaw]
        yield from flaws
        yield from self._numbering.follow(entry)
        if not flaws:
            yield from self._check_rules(entry)
        if flaws or entry.outcome != NOTHING:
            self._conduct.pop(entry.uid, None)  # records that cannot be trusted show nothing about the rules
        if entry.outcome != NOTHING:
            del self._chains[entry.uid]

    def _check_rules(self, entry: Entry) -> Iterator[Flaw]:
        try:
            fact = decode_fact(entry.fact) if entry.fact != NOTHING else None
            if entry.seq == 0 and isinstance(fact, Accepted):
                if absent := [name for name in fact.revisions if name not in self._revisions]:
                    yield "missing", f"the export lacks revision {absent[0]}, so the task's rules cannot be checked"
                    return
                self._conduct[entry.uid] = Conduct(fact, self._revisions)
            elif entry.seq == 0 and (entry.commands or entry.outcome == NOTHING):
                yield "rule", "the task goes on without having been accepted"
            if conduct := self._conduct.get(entry.uid):
                for broken in conduct.follow(entry, fact):
                    yield "rule", broken
        except (*Unreadable, LookupError, TypeError) as error:
            self._conduct.pop(entry.uid, None)
            yield "changed", f"the orchestrator writes no such record: {error!r}"

    def verdict(self) -> Verdict:
        """Ask for it once `check` has run to its end."""
        return Verdict(
            not self._problems, self._records, self._tasks, len(self._chains), self._problems, self._sealed,
            self._digest.hexdigest(), list(self._limits()),
        )  # fmt: skip

    def _limits(self) -> Iterator[str]:
        if not (self._sealed or self._noted):
            yield "that its header is true, or that nothing was cut from its end: it has no seal and no noted digest"
        if self._numbering.is_complete:
            yield (
                f"that the source held the latest decisions of each partition, or no more partitions than "
                f"{self._numbering.partitions}: compare it with the outcomes' history_hash, or with a later export"
            )
        else:
            yield "that no whole task is missing: it is a selection, and only a full export shows a gap"
        if restarts := self._numbering.restarts:
            yield f"that nothing is missing at the {restarts} places where a partition's numbering starts again"
        if unsigned := sum(chain.unsigned for chain in self._chains.values()):
            yield f"that the orchestrator wrote the last {unsigned} records of the open tasks: no signature follows yet"
        if self._header and self._header.skipped:
            yield f"what the {self._header.skipped} values were that the source held and that are no history records"
        yield "that a holder of the private key did not write another history, or that code reported all that it did"
