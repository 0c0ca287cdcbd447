"""The sample calendar. A real one must also test and book in one step: that is what keeps two requests apart."""

from datetime import datetime, time, timedelta
from itertools import islice
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from planbus import Backend, ToolError

Row = dict[str, Any]

CALENDAR = Backend("meetings", Path(__file__).with_name("backend.sql"))

OPENS, CLOSES = time(8), time(20)
STEP, REACH = timedelta(minutes=30), timedelta(days=3)
MOST_ROOMS, MOST_TIMES, MOST_BOOKINGS = 50, 3, 100


def _fitting(
    db: Connection,
    user: str,
    floor: int | None = None,
    seats: int = 1,
    room: str = "",
    equipment: list[str] | None = None,
) -> list[Row]:
    """Nearest first and, among those as near, the smallest, which leaves large rooms for large meetings."""
    if floor is None:
        floor = (db.execute("SELECT floor FROM people WHERE user = ?", (user,)).fetchone() or {}).get("floor")
    if floor is None and not room:
        raise ToolError("I do not know where you sit. Which floor are you on?")
    rooms = db.execute(
        "SELECT * FROM rooms WHERE seats >= ? AND (? = '' OR room = ?) ORDER BY abs(floor - ?), seats, room",
        (seats, room, room, floor),
    )
    if found := [row for row in rooms if set(equipment or ()) <= set(row["equipment"].split(", "))]:
        return found
    needs = [f"the name {room}"] * bool(room) + [f"{seats} seats"] * (seats > 1) + (equipment or [])
    raise ToolError(f"No room has {' and '.join(needs)}.")


def _is_free(db: Connection, room: str, start: str, end: str) -> bool:
    clash = db.execute(
        """SELECT 1 FROM bookings WHERE room = :room AND end > :start AND start < :end
           UNION ALL SELECT 1 FROM daily_holds
           WHERE room = :room AND date(:start) || 'T' || end > :start AND date(:start) || 'T' || start < :end""",
        {"room": room, "start": start, "end": end},
    )
    return clash.fetchone() is None


@CALENDAR.read
def find_rooms(db: Connection, user: str, start: str, end: str, **need: Any) -> list[Row]:
    free = (row for row in _fitting(db, user, **need) if _is_free(db, row["room"], start, end))
    return list(islice(free, MOST_ROOMS))


@CALENDAR.read
def find_times(db: Connection, user: str, start: str, end: str, now: str, **need: Any) -> list[Row]:
    rooms, wanted = _fitting(db, user, **need), [datetime.fromisoformat(start), datetime.fromisoformat(end)]
    found: list[Row] = []
    for shift in (sign * count * STEP for count in range(1, REACH // STEP) for sign in (1, -1)):
        begins, ends = (moment + shift for moment in wanted)
        start, end = begins.isoformat(timespec="minutes"), ends.isoformat(timespec="minutes")
        if start >= now and begins.time() >= OPENS and ends <= datetime.combine(begins, CLOSES):
            free = (row for row in rooms if _is_free(db, row["room"], start, end))
            found += [{"start": start, "end": end, **row} for row in islice(free, 1)]
        if len(found) == MOST_TIMES:
            break
    return found


@CALENDAR.write
def book_room(db: Connection, user: str, room: str, start: str, end: str, title: str = "") -> Row:
    """A write has the database to itself, so nobody can take the room between the test and the booking."""
    if not db.execute("SELECT 1 FROM rooms WHERE room = ?", (room,)).fetchone():
        raise ToolError(f"There is no room {room}.")
    if start >= end or start[:10] != end[:10]:
        raise ToolError("A booking ends after it starts, on the same day.")
    if not _is_free(db, room, start, end):
        raise ToolError(f"{room} is taken.")
    made = db.execute(
        "INSERT INTO bookings SELECT NULL, room, ?, ?, ?, ? FROM rooms WHERE room = ?", (start, end, user, title, room)
    )
    return {"booking": made.lastrowid}


@CALENDAR.read
def list_bookings(db: Connection, user: str, now: str) -> list[Row]:
    return db.execute(
        """SELECT booking, start, end, room, floor, title FROM bookings JOIN rooms USING (room)
           WHERE user = ? AND end > ? ORDER BY start LIMIT ?""",
        (user, now, MOST_BOOKINGS),
    ).fetchall()


def _must_own(db: Connection, user: str, booking: int) -> None:
    if not db.execute("SELECT 1 FROM bookings WHERE booking = ? AND user = ?", (booking, user)).fetchone():
        raise ToolError(f"You have no booking {booking}.")


@CALENDAR.write
def cancel_booking(db: Connection, user: str, booking: int) -> Row:
    _must_own(db, user, booking)
    db.execute("DELETE FROM bookings WHERE booking = ?", (booking,))
    return {"cancelled": booking}


@CALENDAR.write
def invite_people(db: Connection, user: str, booking: int, names: list[str]) -> Row:
    _must_own(db, user, booking)
    people, invited, unclear = db.execute("SELECT * FROM people ORDER BY name").fetchall(), {}, {}
    for name in names:
        meant = [person for person in people if name.casefold() in _names_of(person)]
        if len(meant) == 1:
            invited[meant[0]["user"]] = meant[0]["name"]
        else:
            unclear[name] = [person["name"] for person in meant]
    db.executemany("INSERT OR IGNORE INTO invitations VALUES (?, ?)", [(booking, guest) for guest in invited])
    return {"invited": list(invited.values()), "unclear": unclear}


def _names_of(person: Row) -> set[str]:
    return {name.casefold() for name in (person["user"], person["email"], person["name"], *person["name"].split())}
