"""Lists of tasks, with what each reader may see of them."""

from collections.abc import Iterator
from typing import Any

from planbus.audit.masking import Mask
from planbus.core.facts import Accepted, Submitted
from planbus.core.limits import clip
from planbus.core.views import iso_time
from planbus.trail.reading import Listed, Trail
from planbus.trail.searching import Filter, Place, page
from planbus.trail.words import short_values, words_of

COLUMNS = ("task_id", "task_type", "state", "conclusion", "confidence", "reason", "usage")
MOST_PASSED, LATER_LOOK = 2000, 250


def list_page(trail: Trail, wanted: Filter, after: Place | None, limit: int, reveal: bool) -> dict[str, Any]:
    """Tasks that match only by a hidden value are passed over, and `next` does not betray them either."""
    found: list[tuple[Listed, str, Mask]] = []
    size, looked = limit + 1, 0
    while len(found) <= limit and looked - len(found) < MOST_PASSED:
        listed = page(trail, wanted, after, size)
        found += _seen(trail, listed, wanted, reveal)
        if len(listed) < size:
            after = None
            break
        after, looked, size = _place(listed[-1]), looked + size, LATER_LOOK
    if len(found) > limit:
        found, after = found[:limit], _place(found[limit - 1][0])
    views = trail.views([item for item, *_ in found])
    rows = [_row(*shown, view) for shown, view in zip(found, views, strict=True)]
    return {"items": rows, "next": after and f"{after[0]}.{after[1]}"}


def _place(item: Listed) -> Place:
    return item.accepted_at, item.uid


def _seen(trail: Trail, listed: list[Listed], wanted: Filter, reveal: bool) -> Iterator[tuple[Listed, str, Mask]]:
    openings = trail.openings([item.uid for item in listed])
    for item in listed:
        if first := openings.get(item.uid):
            mask = Mask() if reveal else trail.mask_for(first)
            if _is_seen_to_match(first, mask, wanted):
                yield item, _title(first, mask), mask


def _is_seen_to_match(first: Submitted, mask: Mask, wanted: Filter) -> bool:
    """A search must not tell a reader which task holds a value that is hidden from them."""
    if not wanted.words or not mask.hides or not isinstance(first, Accepted):
        return True
    values = [mask.text(first.goal), *mask.data(short_values(first.context)).values()]
    words = " ".join(words_of(first.task_id, first.task_type, [value]) for value in values)
    return all(word in words for word in wanted.words)


def _title(first: Submitted, mask: Mask) -> str:
    """The goal, a chat's message, or else what tells this task from the others of its type."""
    if not isinstance(first, Accepted):
        return ""
    values = short_values(first.context)
    if isinstance(title := first.goal or values.get("message"), str) and title:
        return clip(mask.text(title), 200)
    plain = [(name, value) for name, value in values.items() if type(value) in (str, int, float)][:3]
    return clip(", ".join(f"{name}: {value}" for name, value in mask.data(dict(plain)).items()), 200)


def _row(item: Listed, title: str, mask: Mask, view: dict[str, Any]) -> dict[str, Any]:
    row = {key: view[key] for key in COLUMNS} | {"tickets": view.get("tickets", [])}
    times = {"accepted_at": iso_time(item.accepted_at), "updated_at": iso_time(item.updated_at)}
    return {**mask.over(row), "title": title, **times}
