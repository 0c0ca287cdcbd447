"""Checks that records are as the orchestrator wrote them, and that none between them is gone."""

from collections.abc import Iterator, Sequence

from planbus.audit.findings import Flaw
from planbus.audit.lines import place_of
from planbus.core.calls import NOTHING
from planbus.core.history import Entry, hash_of
from planbus.signing import is_signed_by


def is_signed(keys: Sequence[str], message: str, signature: str) -> bool:
    """Hex can be spelt in several ways, and only one is the signature as it was written."""
    return (
        signature == signature.lower()
        and len(signature) == 128
        and any(is_signed_by(key, message, signature) for key in keys)
    )


def check_record(record: bytes, entry: Entry, keys: Sequence[str]) -> Flaw | None:
    """One record by itself."""
    # The hash covers nothing after it, so the end must be exact: a key repeated there would overrule the first.
    end = f',"hash":"{entry.hash}"' + (f',"signature":"{entry.signature}"}}' if entry.signature else "}")
    if hash_of(record) != entry.hash or not record.endswith(end.encode()):
        return "changed", "the record does not have the hash that it carries"
    if entry.signature and not is_signed(keys, entry.hash, entry.signature):
        return (
            "signature",
            "it was not made by this key: the task's records were rewritten, or the key is the wrong one",
        )
    if not entry.signature and (entry.blocked or entry.outcome != NOTHING):
        return "signature", "the task ends or waits for a person here, and the record is not signed"
    return None


class Chain:
    """One task's records."""

    def __init__(self) -> None:
        self.seq, self.hash = 0, ""
        self.unsigned = 0
        """How many records follow its last signature."""

    def follow(self, entry: Entry) -> Flaw | None:
        seq, before = self.seq, self.hash
        if entry.seq < seq:
            return "added", f"the task already has a record {entry.seq}"
        self.seq, self.hash = entry.seq + 1, entry.hash
        self.unsigned = 0 if entry.signature else self.unsigned + 1
        if entry.seq > seq:
            gone = f"record {seq}" if entry.seq == seq + 1 else f"records {seq} to {entry.seq - 1}"
            return "missing", f"the task's {gone} should come before this one"
        if entry.prev != before:
            return "changed", "it does not follow from the task's record before it, so one of the two was rewritten"
        return None


class Numbering:
    """The order of all records. Each decision names the one before it in its partition, whichever task that was for."""

    def __init__(self) -> None:
        self.is_complete = False
        """Whether the export claims to hold every task."""
        self.partitions = self.restarts = 0
        self._last = (-1, -1, -1)

    def misplaced(self, entry: Entry) -> Flaw | None:
        place = place_of(entry)
        if place == self._last:
            return "added", "the record above it has the same place in the partition"
        if place < self._last:
            return "reordered", f"it belongs further up, at offset {place[1]} of partition {place[0]}, or is a copy"
        return None

    def follow(self, entry: Entry) -> Iterator[Flaw]:
        (was_in, last, _), self._last = self._last, place_of(entry)
        partition = self._last[0]
        if partition != was_in:
            self.partitions, last = self.partitions + 1, -1
        if not self.is_complete or entry.after == last or (entry.offset == last and entry.fact == NOTHING):
            return
        if entry.after == -1:
            self.restarts += 1
        elif entry.after > last:
            yield (
                "missing",
                f"the decision at offset {entry.after} of partition {partition} should come before this one",
            )
        else:
            yield "added", f"partition {partition} had no decision between offsets {entry.after} and {entry.offset}"
