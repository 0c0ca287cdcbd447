"""The sample shop. Point these three tools at your own. None can change an order or a price."""

from pathlib import Path
from sqlite3 import Connection
from typing import Any

from planbus import Backend, ToolError

SHOP = Backend("disputes", Path(__file__).with_name("backend.sql"))


def _order(db: Connection, order_id: str) -> dict[str, Any]:
    refunded = "SELECT round(total(amount), 2) FROM refunds WHERE order_id = id"
    order: dict[str, Any] | None = db.execute(
        f"SELECT *, ({refunded}) AS refunded FROM orders WHERE id = ?", (order_id,)
    ).fetchone()
    if order is None:
        raise ToolError(f"the shop has no order {order_id}")
    return order


@SHOP.read
def get_order(db: Connection, order_id: str) -> dict[str, Any]:
    order = _order(db, order_id)
    return {
        "ordered": {name: order[name] for name in ("sku", "quantity", "price", "shipping")},
        "packed": {"sku": order["packed_sku"], "quantity": order["packed_quantity"]},
        "charged": order["charged"],
        "refunded": order["refunded"],
    }


@SHOP.read
def read_chat(db: Connection, order_id: str) -> list[dict[str, Any]]:
    return db.execute("SELECT party, text FROM chats WHERE order_id = ? ORDER BY rowid", (order_id,)).fetchall()


@SHOP.write
def refund(db: Connection, order_id: str, amount: float, payer: str) -> dict[str, Any]:
    order = _order(db, order_id)
    if amount > (left := round(order["charged"] - order["refunded"], 2)):
        raise ToolError(f"only {left:.2f} of order {order_id} is left to refund")
    return {"refund_id": db.execute("INSERT INTO refunds VALUES (?, ?, ?)", (order_id, amount, payer)).lastrowid}
