"""The sample ad platform behind the tools. `account` is bound from the context, so no model chooses it."""

from datetime import date
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from planbus import Backend, ToolError

Row = dict[str, Any]

DB = Backend("ads", Path(__file__).with_name("backend.sql"))
SAMPLE = ""
USUAL_BID = 1.0
CAMPAIGN = "id, name, product_line, status, daily_budget, bid"
GROUPS = {"campaign": "name AS campaign, product_line", "product_line": "product_line", "day": "day"}
TODAY = "'now', '+8 hours'"


def _owner(db: Connection, account: str) -> str:
    return account if db.execute("SELECT 1 FROM accounts WHERE account = ?", (account,)).fetchone() else SAMPLE


def _open_account(db: Connection, account: str) -> None:
    if _owner(db, account) == SAMPLE:
        db.execute("INSERT INTO accounts SELECT ?, cash, bonus FROM accounts WHERE account = ''", (account,))
        db.execute(f"INSERT INTO campaigns SELECT ?, {CAMPAIGN} FROM campaigns WHERE account = ''", (account,))


def _campaigns(db: Connection, account: str) -> list[Row]:
    return db.execute(f"SELECT {CAMPAIGN} FROM campaigns WHERE account = ?", (_owner(db, account),)).fetchall()


def _find(db: Connection, account: str, campaign: str) -> Row:
    campaigns, wanted = _campaigns(db, account), campaign.strip().casefold()
    for row in campaigns:
        if wanted in (row["name"].casefold(), str(row["id"])):
            return row
    raise ToolError(f"there is no campaign {campaign!r}; there are: {', '.join(row['name'] for row in campaigns)}")


def _totals(
    db: Connection, account: str, start: str, end: str, by: str, campaign: str = "", product_line: str = ""
) -> list[Row]:
    try:
        if date.fromisoformat(start) > date.fromisoformat(end):
            raise ToolError("`start` is after `end`")
    except ValueError as error:
        raise ToolError(f"{start} to {end} is no period: {error}") from None
    query = f"""
        SELECT {GROUPS[by]}, round(sum(spend), 2) AS spend, round(sum(revenue), 2) AS revenue, sum(clicks) AS clicks,
            round(sum(revenue) / sum(spend), 2) AS roi
        FROM campaigns JOIN daily USING (id)
        WHERE account = ? AND day BETWEEN ? AND ? AND ? IN (0, id) AND ? IN ('', product_line)
        GROUP BY 1 ORDER BY 1"""
    only = _find(db, account, campaign)["id"] if campaign else 0
    return db.execute(query, (_owner(db, account), start, end, only, product_line)).fetchall()


@DB.read
def report(
    db: Connection, filters: list[Row] | None = None, sort: str = "spend", ascending: bool = False, limit: int = 500,
    by: str = "campaign", **scope: str,
) -> list[Row]:  # fmt: skip
    def passes(row: Row, test: Row) -> bool:
        value, bound = row[test["metric"]], test["value"]
        return bool({">": value > bound, ">=": value >= bound, "<": value < bound, "<=": value <= bound}[test["op"]])

    rows = [row for row in _totals(db, by=by, **scope) if all(passes(row, test) for test in filters or ())]
    return sorted(rows, key=lambda row: row[sort], reverse=not ascending)[: int(limit)]


@DB.read
def trend(db: Connection, **scope: str) -> list[Row]:
    return _totals(db, by="day", **scope)


@DB.read
def list_campaigns(db: Connection, account: str) -> list[Row]:
    return _campaigns(db, account)


def _balance(db: Connection, account: str) -> Row:
    money = db.execute("SELECT cash, bonus FROM accounts WHERE account = ?", (_owner(db, account),)).fetchone()
    held = [row["daily_budget"] for row in _campaigns(db, account) if row["status"] == "running"]
    available = round(money["cash"] + money["bonus"] - sum(held), 2)
    return {**money, "frozen": round(sum(held), 2), "available": available, "running_campaigns": len(held)}


@DB.read
def balance(db: Connection, account: str) -> Row:
    return _balance(db, account)


@DB.read
def coupons(db: Connection, account: str, code: str = "", campaign: str = "") -> list[Row]:
    """The platform gives the verdict, so that no model has to work one out from the rules."""
    query = f"""
        SELECT code, amount, product_line, min_spend, date({TODAY}) AS today,
            date({TODAY}, starts_in_days || ' days') AS starts, date({TODAY}, ends_in_days || ' days') AS ends,
            date({TODAY}, -used_days_ago || ' days') AS used_on,
            date({TODAY}, '-7 days') AS first_day, date({TODAY}, '-1 day') AS last_day
        FROM coupons WHERE ? IN ('', code) OR code = ?"""
    rows = db.execute(query, (code, code.strip())).fetchall()
    if not rows:
        raise ToolError("this account has no such coupon")
    line = _find(db, account, campaign)["product_line"] if campaign else None
    for row in rows:
        days = row.pop("first_day"), row.pop("last_day")
        totals = _totals(db, account, *days, "product_line", product_line=row["product_line"] or "")
        row["spent"] = round(sum(total["spend"] for total in totals), 2)
        row["verdict"] = _verdict(row, row.pop("today"), line)
    return rows


def _verdict(coupon: Row, today: str, line: str | None) -> str:
    faults = {
        "already used": coupon["used_on"],
        "expired": coupon["ends"] < today,
        "not started": coupon["starts"] > today,
        "other product line": line and coupon["product_line"] not in (None, line),
        "spend too low": coupon["spent"] < coupon["min_spend"],
    }
    return next((fault for fault, holds in faults.items() if holds), "usable")


def campaign_form(**known: Any) -> Row:
    return {"bid": USUAL_BID} | known


@DB.write
def create_campaign(db: Connection, account: str, bid: float = USUAL_BID, **given: Any) -> Row:
    _open_account(db, account)
    number = max(row["id"] for row in _campaigns(db, account)) + 1
    return _save(db, account, {"id": number, "status": "running", "bid": bid, **given})


@DB.write
def edit_campaign(db: Connection, account: str, campaign: str, **changes: Any) -> Row:
    if not changes:
        raise ToolError("say what to change: name, daily_budget, bid or status")
    _open_account(db, account)
    return _save(db, account, _find(db, account, campaign) | changes)


def _save(db: Connection, account: str, row: Row) -> Row:
    """A ToolError undoes the whole write."""
    name = " ".join(row["name"].split())
    taken = {other["name"].casefold() for other in _campaigns(db, account) if other["id"] != row["id"]}
    if not name or name.isdigit() or name.casefold() in taken:
        raise ToolError("a name must be new, and more than a number")
    values = ":account, :id, :name, :product_line, :status, :daily_budget, :bid"
    db.execute(f"REPLACE INTO campaigns VALUES ({values})", row | {"account": account, "name": name})
    if _balance(db, account)["available"] < 0:
        raise ToolError("the available balance does not cover that budget")
    return _find(db, account, name)
