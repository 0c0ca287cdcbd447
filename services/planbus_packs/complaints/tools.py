"""The sample help desk, and the systems that the diagnostics read."""

from pathlib import Path
from sqlite3 import Connection
from typing import Any

from planbus import Backend, ToolError

Row = dict[str, Any]

DESK = Backend("complaints", Path(__file__).with_name("backend.sql"))


@DESK.read
def get_owner(db: Connection, category: str) -> Row:
    """A category that the table lacks has a queue of its own name."""
    known = db.execute("SELECT owner, kind, diagnostic FROM categories WHERE category = ?", (category,)).fetchone()
    return known or {"owner": category, "kind": "other", "diagnostic": None}


@DESK.write
def file_ticket(db: Connection, complaint: str, category: str, owner: str, routed_by: str) -> Row:
    filed = db.execute("INSERT INTO tickets VALUES (NULL, ?, ?, ?, ?)", (complaint, category, owner, routed_by))
    return {"ticket": filed.lastrowid}


@DESK.write
def add_comment(db: Connection, ticket: int, body: str) -> Row:
    added = db.execute("INSERT INTO comments SELECT ticket, ? FROM tickets WHERE ticket = ?", (body, ticket))
    if not added.rowcount:
        raise ToolError(f"There is no ticket {ticket}.")
    return {"ticket": ticket}


def _known(db: Connection, query: str, kind: str, value: str) -> list[Row]:
    if rows := db.execute(query, (value,)).fetchall():
        return rows
    raise ToolError(f"There is no {kind} {value}.")


@DESK.read
def trace_payout(db: Connection, payout: str) -> Row:
    return _known(db, "SELECT * FROM payouts WHERE payout = ?", "payout", payout)[0]


@DESK.read
def check_payment(db: Connection, order: str) -> list[Row]:
    return _known(db, 'SELECT * FROM payments WHERE "order" = ? ORDER BY attempt', "payment for order", order)


@DESK.read
def check_domain(db: Connection, domain: str) -> Row:
    return _known(db, "SELECT * FROM domains WHERE domain = ?", "shop at", domain.lower().removeprefix("www."))[0]
