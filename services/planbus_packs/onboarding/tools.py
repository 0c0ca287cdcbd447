"""The tools, on the sample back end. Point each at your own system, and keep the shape of its reply."""

import json
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from planbus import Backend

from .application import same_person

Row = dict[str, Any]
DB = Backend("onboarding", Path(__file__).with_name("backend.sql"))


@DB.read
def get_company(db: Connection, number: str) -> Row | None:
    company: Row | None = db.execute("SELECT * FROM companies WHERE number = ?", (number,)).fetchone()
    return company and company | {
        "permits": db.execute("SELECT number, kind, expires_on FROM permits WHERE company = ?", (number,)).fetchall(),
        "shops": db.execute("SELECT merchant_id, closed_for FROM shops WHERE company = ?", (number,)).fetchall(),
    }


@DB.read
def screen_person(db: Connection, name: str, born: str) -> Row:
    listed = db.execute("SELECT * FROM watch_lists WHERE born = ? OR born IS NULL", (born,)).fetchall()
    shops = db.execute("SELECT * FROM shops WHERE owner_born = ? AND closed_for IS NOT NULL", (born,)).fetchall()
    return {
        "lists": [entry["list"] for entry in listed if same_person(name, entry["name"])],
        "closed_shops": [
            {"merchant_id": shop["merchant_id"], "closed_for": shop["closed_for"]}
            for shop in shops
            if same_person(name, shop["owner"])
        ],
    }


@DB.read
def list_categories(db: Connection) -> list[Row]:
    return [row | {"keywords": row["keywords"].split(", ")} for row in db.execute("SELECT * FROM categories")]


@DB.read
def list_rules(db: Connection, groups: list[str]) -> list[Row]:
    rules = db.execute(
        "SELECT * FROM rules WHERE applies_to IN (SELECT value FROM json_each(?))", (json.dumps(groups),)
    )
    return [rule | {"phrases": rule["phrases"].split(", ") if rule["phrases"] else []} for rule in rules]


@DB.write
def open_ticket(db: Connection, merchant_id: str, queue: str, concerns: list[str]) -> Row:
    ticket: Row = db.execute(
        """INSERT INTO tickets (merchant_id, queue, concerns) VALUES (?, ?, ?)
        ON CONFLICT (merchant_id) WHERE state = 'open'
        DO UPDATE SET queue = excluded.queue, concerns = excluded.concerns
        RETURNING ticket_id""",
        (merchant_id, queue, "\n".join(concerns)),
    ).fetchone()
    return ticket
