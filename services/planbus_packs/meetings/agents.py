"""What follows once a request is read. Whichever step runs last answers the user."""

from datetime import date, datetime, time, timedelta
from itertools import takewhile
from typing import Any

from planbus import PlanbusError, Result, Step, ToolError

from .wording import Request, read_request

MESSAGE_CHARS = 2000
USUAL_MINUTES, MOST_DAYS_AHEAD = 60, 365
HELP = (
    "I can book one room for one day, list or cancel your bookings, and invite people. "
    'Try "a room for 4 tomorrow from 3 to 4, and invite Omar".'
)


def _say(conclusion: str, text: str, **more: Any) -> Result:
    return Result(conclusion, 1, output={"text": text, **more})


def _iso(moment: datetime) -> str:
    return moment.replace(tzinfo=None).isoformat(timespec="minutes")


def _period(period: dict[str, Any]) -> str:
    start = datetime.fromisoformat(period["start"])
    return f"on {start:%a} {start.day} {start:%b} from {period['start'][-5:]} to {period['end'][-5:]}"


def _request(step: Step) -> Request:
    return {key: value for key, value in step.inputs["read"].output.items() if value not in (None, "", [])}


def read(step: Step) -> Result:
    """A reply to a question, such as "at 4, then", completes the request before it."""
    message = step.data.get("message")
    if not isinstance(message, str) or not 0 < len(message.strip()) <= MESSAGE_CHARS:
        raise PlanbusError(f"the context needs `message`, a text of at most {MESSAGE_CHARS} characters")
    request: Request = {}
    question = ""
    for turn in [*_open_turns(step.data.get("history") or []), {"message": message, "answer": ""}]:
        said = read_request(_in_full(turn["message"][:MESSAGE_CHARS], question), step.dates)
        request, question = _completed(request, said) if said else {}, turn["answer"]
    request.setdefault("action", "other")
    return Result(request["action"], 1, output=request)


def _open_turns(history: list[dict[str, str]]) -> list[dict[str, str]]:
    """The last turns, as far back as each was answered with a question."""
    return list(takewhile(lambda turn: turn["answer"].endswith("?"), reversed(history)))[::-1]


def _in_full(reply: str, question: str) -> str:
    """A bare number is whatever was asked for."""
    if not question or not reply.strip().isdecimal():
        return reply
    return f"{next((word for word in ('floor', 'booking') if word in question), 'at')} {reply}"


def _completed(earlier: Request, later: Request) -> Request:
    """A new start keeps the meeting's length, and not its end."""
    if later.keys() & {"start", "minutes"} and "end" in earlier:
        start, end = (int(clock[:2]) * 60 + int(clock[3:]) for clock in (earlier["start"], earlier.pop("end")))
        earlier |= {"minutes": end - start} if end > start else {}
    return earlier | later


def _when(request: Request, now: datetime) -> dict[str, str]:
    """ToolError asks the user for what is missing. With no day, it is the next time that the hours come round."""
    if "start" not in request:
        raise ToolError("From when to when do you need the room?")
    try:
        day = date.fromisoformat(request.get("day", now.date().isoformat()))
        start = datetime.combine(day, time.fromisoformat(request["start"].replace("now", f"{now:%H:%M}")))
        end = start + timedelta(minutes=request.get("minutes", USUAL_MINUTES))
        end = datetime.combine(day, time.fromisoformat(request["end"])) if "end" in request else end
    except (ValueError, OverflowError):
        raise ToolError("There is no such day or time. When do you need the room?") from None
    if end <= start or end.date() != day:
        raise ToolError("A meeting ends after it starts, on the same day. From when to when is it?")
    if end <= now and "day" not in request:
        start, end = start + timedelta(days=1), end + timedelta(days=1)
    if end <= now or (end - now).days > MOST_DAYS_AHEAD:
        raise ToolError("That time has passed, or is more than a year away. When do you need the room?")
    return {"start": _iso(start), "end": _iso(end)}


def search(step: Step) -> Result:
    request = _request(step)
    need: Request = {key: request[key] for key in ("floor", "room", "equipment") if key in request}
    need["seats"] = max(request.get("seats", 1), 1 + len(request.get("invite", ())))
    try:
        need |= _when(request, step.now.replace(tzinfo=None))
        rooms = step.call_tool("find_rooms", **need)
    except ToolError as error:
        return _say("question" if str(error).endswith("?") else "no such room", str(error))
    if not rooms:
        return Result("taken", 1, output={"need": need})
    nearest = f"{rooms[0]['room']}, on floor {rooms[0]['floor']}"
    return _say("free", f"The nearest free room {_period(need)} is {nearest}.", need=need, rooms=rooms)


def book(step: Step) -> Result:
    """The search may be stale by now. The calendar refuses a room that has just gone, and the next is tried."""
    found = step.inputs["search"].output
    booking = {"start": found["need"]["start"], "end": found["need"]["end"], "title": _request(step).get("title", "")}
    refusals = []
    for room in found["rooms"]:
        try:
            made = step.call_tool("book_room", room=room["room"], **booking)
        except ToolError as error:
            if error.rejected:
                return _say("not booked", "Nothing is booked.")
            refusals.append(str(error))
            continue
        text = f"Booked {room['room']} on floor {room['floor']} {_period(booking)}. It is booking {made['booking']}."
        return Result("booked", 1, refusals, output={"text": text, **booking, **room, **made})
    return Result("taken", 1, refusals)


def suggest(step: Step) -> Result:
    need = step.inputs["search"].output["need"]
    times = step.call_tool("find_times", **need, now=_iso(step.now))
    none = f"No room that fits is free {_period(need)}"
    if not times:
        return _say("taken", f"{none}, or in the days around it.", cards=[])
    offers = "; ".join(f"{other['room']} {_period(other)}" for other in times)
    return _say("other times", f"{none}. These are: {offers}. Which time shall I book?", times=times)


def manage(step: Step) -> Result:
    request = _request(step)
    action = request["action"]
    if action == "other" or (action == "invite" and "invite" not in request):
        return _say("help", HELP)
    bookings = step.call_tool("list_bookings", now=_iso(step.now))
    meant = [booking for booking in bookings if _fits(booking, request)]
    if not meant:
        return _say("no booking", "You have no such booking to come.", **({} if bookings else {"cards": []}))
    if action == "list":
        return _say("listed", "\n".join(f"{b['booking']}: {b['room']} {_period(b)}" for b in meant), bookings=meant)
    if len(meant) > 1:
        return _say("question", 'Several bookings fit. Which one, such as "booking 3", do you mean?')
    (booking,) = meant
    told = f"booking {booking['booking']}, {booking['room']} {_period(booking)}."
    if action == "invite":
        return _say("found", f"That is {told}", **booking)
    try:
        step.call_tool("cancel_booking", booking=booking["booking"])
    except ToolError as error:
        return _say("not cancelled", "It stays booked." if error.rejected else str(error))
    return _say("cancelled", f"Cancelled {told}", **booking, cards=[])


def _fits(booking: dict[str, Any], request: Request) -> bool:
    day, start = booking["start"].split("T")
    known = {"booking": booking["booking"], "room": booking["room"], "day": day, "start": start}
    return all(str(request.get(key, value)).casefold() == str(value).casefold() for key, value in known.items())


def invite(step: Step) -> Result:
    held = step.inputs.get("book") or step.inputs["manage"]
    try:
        reply = step.call_tool("invite_people", booking=held.output["booking"], names=_request(step)["invite"])
    except ToolError:  # the booking stands, so the user must still hear of it
        reply = {"invited": [], "unclear": {}}
    lines = [held.output["text"], f"Invited: {', '.join(reply['invited']) or 'nobody'}."]
    for name, choices in reply["unclear"].items():
        why = f"it could be {' or '.join(choices)}" if choices else "I know nobody of that name"
        lines.append(f"{name} is not invited: {why}.")
    conclusion = "booked" if "book" in step.inputs else "invited" if reply["invited"] else "nobody invited"
    return Result(conclusion, 1, output=held.output | reply | {"text": " ".join(lines), "cards": []})
