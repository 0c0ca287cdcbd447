"""Rooms are booked nearest first, and never twice."""

import asyncio
import random
from datetime import date, datetime, timedelta
from itertools import combinations
from shutil import copytree

import pytest

from planbus import Step, ToolError
from planbus.backend import VARIABLE
from planbus.core import facts
from planbus.pack.loading import load_pack
from planbus_packs import bundled
from planbus_packs.meetings import agents, tools

NEAREST = "I'm on floor 12, find me a room tomorrow from 3 to 4, as near as possible"
PACK = load_pack(bundled()["meetings"], with_code=False).pack
MONDAY_NOON = int(datetime.fromisoformat("2030-01-07T12:00Z").timestamp() * 1000)
DAY = (date.today() + timedelta(days=30)).isoformat()


def ask(task_id, message, user="mei", kind="quick_meeting", **more):
    return {"task_id": task_id, "task_type": kind, "context": {"message": message, "user": user, **more}}


def read(message, *history):
    turns = [{"message": said, "answer": answer} for said, answer in history]
    step = Step("t", "read", 1, "", {"message": message, "history": turns}, {}, at=MONDAY_NOON, pack=PACK)
    return agents.read(step).output


async def test_twelve_requests_for_one_hour_share_out_the_eight_rooms(on_kafka):
    request = {"action": "book", "day": DAY, "start": "15:00", "end": "16:00", "floor": 12, "invite": ["Omar", "Sam"]}
    script = {"small": {"conclusion": "book", "confidence": 0.4, "reason": "loosely put", "output": request}}
    async with on_kafka("meetings", script) as system:
        ended = await system.run_all([ask(f"t{n}", NEAREST, f"user{n}", "meeting") for n in range(12)])
        booked = system.rows("meetings", "SELECT * FROM bookings")
        guests = system.rows("meetings", "SELECT * FROM invitations")
    assert sorted(task["conclusion"] for task in ended) == ["booked"] * 8 + ["other times"] * 4
    told = {(f"user{task['task_id'][1:]}", task["output"]["room"]) for task in ended if task["conclusion"] == "booked"}
    assert told == {(row["user"], row["room"]) for row in booked}
    assert len({row["room"] for row in booked}) == len(booked) == 8
    assert [guest["user"] for guest in guests] == ["omar"] * 8
    for task in ended:
        if task["conclusion"] == "other times":
            assert [time["start"][-5:] for time in task["output"]["times"]] == ["16:00", "14:00", "16:30"]
            assert task["output"]["cards"][0]["component"] == "table"
        else:
            assert "Sam is not invited: it could be Sam Okafor or Sam Rivera." in task["output"]["text"]
    assert not any("tools" in request.body or "user" in request.input["data"] for request in system.requests)


async def test_a_conversation_books_invites_and_cancels_only_the_users_own(in_process):
    async with in_process("meetings") as system:

        async def say(message, user="mei", **more):
            task = await system.run(ask(f"{user} {message}", message, user, **more))
            return task["conclusion"], task["output"]

        rooms = [(await say(f"Book a room on {DAY} from 3 to 4", user))[1]["room"] for user in ("mei", "omar", "priya")]
        assert rooms == ["Elm", "Fir", "Alder"]
        first = f"I need a room for 20 people on {DAY} from 9 to 9:30"
        conclusion, offer = await say(first)
        assert conclusion == "other times"
        _, taken = await say("11", history=[{"message": first, "answer": offer["text"]}])
        assert (taken["room"], taken["start"], taken["end"]) == ("Oak", f"{DAY}T11:00", f"{DAY}T11:30")
        assert (await say("invite jonas to booking 4"))[1]["invited"] == ["Jonas Berg"]
        assert (await say("Cancel booking 4", "omar"))[0] == "no booking"
        assert (await say("Cancel my room"))[0] == "question"
        assert (await say("Cancel my 11am meeting"))[0] == "cancelled"
        assert [row["booking"] for row in (await say("Show my bookings"))[1]["bookings"]] == [1]
        assert not system.rows("meetings", "SELECT * FROM invitations")
        assert (await say(f"Is Cedar free on {DAY} at 3?"))[0] == "free"
        assert len(system.rows("meetings", "SELECT * FROM bookings")) == 3


async def test_a_room_that_goes_while_the_user_confirms_gives_way_to_the_next(in_process, tmp_path):
    copy = copytree(bundled()["meetings"], tmp_path / "copy")
    (copy / "pack.yaml").write_text((copy / "pack.yaml").read_text().replace("approval: never", "approval: each_write"))
    async with in_process(copy) as system:
        await system.run_all([ask(user, f"Book a room on {DAY} at 3", user) for user in ("mei", "omar", "priya")])
        assert (await system.answer(facts.Rejected, "priya"))["conclusion"] == "not booked"
        assert (await system.answer(facts.Approved, "omar"))["output"]["room"] == "Elm"
        assert (await system.answer(facts.Approved, "mei"))["state"] == "WAITING_APPROVAL"
        task = await system.answer(facts.Approved, "mei")
    assert (task["output"]["room"], task["evidence"]) == ("Fir", ["Elm is taken."])


async def test_no_two_bookings_overlap_however_they_race(tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(tmp_path))
    chance = random.Random(7)

    async def book(room, start, hours):
        try:
            await tools.book_room(user="mei", room=room, start=f"{DAY}T{start}:00", end=f"{DAY}T{start + hours}:00")
        except ToolError:
            return None
        return room.title(), set(range(start, start + hours))

    wishes = [(chance.choice(["Elm", "elm", "Larch"]), chance.randint(10, 18), chance.randint(1, 3)) for _ in range(40)]
    answers = await asyncio.gather(*(book(*wish) for wish in wishes))
    held = [("Larch", {13}), *filter(None, answers)]
    assert not any(a[0] == b[0] and a[1] & b[1] for a, b in combinations(held, 2))
    for (room, start, hours), answer in zip(wishes, answers, strict=True):
        assert answer or any(
            other == room.title() and taken & set(range(start, start + hours)) for other, taken in held
        )


WORDINGS = {
    "I'm on floor 12, find me a room from 3 to 4, as near as possible": {"floor": 12, "start": "15:00", "end": "16:00"},
    "book a room on the 9th floor, 11-1": {"floor": 9, "start": "11:00", "end": "13:00"},
    "Need a room for six between 8 and 9 pm": {"seats": 6, "start": "20:00", "end": "21:00"},
    "a room for 3 tomorrow 7 to 9am": {"seats": 3, "day": "2030-01-08", "start": "07:00", "end": "09:00"},
    "Book Cedar Friday at noon for an hour and a half": {
        "room": "Cedar", "day": "2030-01-11", "start": "12:00", "minutes": 90,
    },
    "Reserve a room 2030-02-03 14:30": {"day": "2030-02-03", "start": "14:30"},
    "get me a room now for 30 min with a projector": {"start": "now", "minutes": 30, "equipment": ["screen"]},
    'Book "Q3, not 4" at 10.30 with Mei Lin, Omar and a@b.example': {
        "title": "Q3, not 4", "start": "10:30", "invite": ["Mei Lin", "Omar", "a@b.example"],
    },
    "book a room at 2 and invite omar, priya.": {"start": "14:00", "invite": ["omar", "priya"]},
}  # fmt: skip


@pytest.mark.parametrize("message", WORDINGS)
def test_the_usual_wordings_are_read(message):
    assert read(message) == {"action": "book"} | WORDINGS[message]


@pytest.mark.parametrize(
    "message",
    [
        "Don't book a room at 3",
        "Book a room next week at 3",
        "Book a room at 3 every day",
        "Book a room at 3 or at 5",
        "The room was cold at 3",
        "Book 2 rooms from 3 to 4",
    ],
)
def test_what_patterns_cannot_be_sure_of_books_nothing(message):
    assert read(message)["action"] == "other"


def test_a_reply_completes_only_an_open_request():
    asked = [("Book a room for 5 tomorrow", "From when to when?"), ("3 to 3:30", "Which floor are you on?")]
    wanted = {"action": "book", "seats": 5, "day": "2030-01-08", "start": "15:00", "end": "15:30", "floor": 9}
    assert read("9", ("Book Oak at 2", "Booked."), *asked) == wanted
    assert read("no thanks", *asked) == {"action": "other"}
    assert read("at 4", ("Book Oak at 2", "Booked."))["action"] == "other"


@pytest.mark.parametrize(
    ("request_", "start"),
    [({"start": "11:00", "end": "12:00"}, "2030-01-08T11:00"), ({"start": "11:30"}, "2030-01-07T11:30")],
)
def test_hours_with_no_day_are_the_next_that_have_not_ended(request_, start):
    assert agents._when(request_, datetime(2030, 1, 7, 12))["start"] == start
