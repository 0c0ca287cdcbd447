"""The tools, on the sample back end. Point each at your own system, and keep the shape of its reply."""

import json
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from planbus import Backend

from .matching import similarity, use_of

Row = dict[str, Any]
DB = Backend("listings", Path(__file__).with_name("backend.sql"))

LEAST_SIMILARITY = 0.3
MOST_SIMILAR = 5


@DB.read
def similar_listings(db: Connection, text: str, seller_id: str | int) -> list[Row]:
    rows = db.execute(
        "SELECT listing_id, text, price, fate, seller_id = trim(?) AS same_seller FROM listings", (seller_id,)
    )
    found = [
        row | {"similarity": similarity(text, row["text"]), "same_seller": bool(row["same_seller"])} for row in rows
    ]
    close = [row for row in found if row["similarity"] >= LEAST_SIMILARITY]
    return sorted(close, key=lambda row: -row["similarity"])[:MOST_SIMILAR]


def _brands_in(db: Connection, text: str) -> list[Row]:
    found = []
    for brand in db.execute("SELECT * FROM brands").fetchall():
        uses = {use_of(name, text) for name in (brand["name"], brand["other_name"]) if name}
        if use := next((use for use in ("named", "imitated", "fitted") if use in uses), None):
            found.append(brand | {"use": use})
    return found


def _authorised_by(db: Connection, seller_id: str | int) -> list[str]:
    return [row["brand"] for row in db.execute("SELECT brand FROM dealers WHERE seller_id = trim(?)", (seller_id,))]


@DB.read
def find_brands(db: Connection, text: str, seller_id: str | int) -> list[Row]:
    products = "SELECT code, name, list_price FROM products WHERE brand = ?"
    return [
        {
            "brand": brand["name"],
            "use": brand["use"],
            "seller_is_authorised": brand["name"] in _authorised_by(db, seller_id),
            "products": db.execute(products, (brand["name"],)).fetchall(),
        }
        for brand in _brands_in(db, text)
    ]


@DB.read
def brand_marks(db: Connection, brand: str) -> list[Row]:
    return [{"brand": found["name"], "marks": found["marks"]} for found in _brands_in(db, brand)]


@DB.read
def find_photos(db: Connection, fingerprints: list[str]) -> list[Row]:
    return db.execute(
        """SELECT fingerprint, listing_id FROM photos JOIN listings USING (listing_id)
        WHERE fate = 'removed as counterfeit' AND fingerprint IN (SELECT value FROM json_each(?))""",
        (json.dumps(fingerprints),),
    ).fetchall()


@DB.read
def seller_record(db: Connection, seller_id: str | int) -> Row:
    counts: Row = db.execute(
        """SELECT count(*) FILTER (WHERE fate = 'kept') AS kept,
        count(*) FILTER (WHERE fate = 'removed as counterfeit') AS removed FROM listings WHERE seller_id = trim(?)""",
        (seller_id,),
    ).fetchone()
    return counts | {"authorised_by": _authorised_by(db, seller_id)}
