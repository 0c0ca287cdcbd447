"""A back end for tau-bench's retail tools, written from its policy. The data's files lie beside it."""

import ast
import json
import operator
from collections.abc import Callable
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from planbus import Backend, ToolError

Row = dict[str, Any]

KINDS = ("user", "order", "product")
OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
}  # fmt: skip


def _put(db: Connection, kind: str, record: Row) -> Row:
    db.execute("REPLACE INTO records VALUES (?, ?, ?)", (kind, record[f"{kind}_id"], json.dumps(record)))
    return record


def _seed(db: Connection) -> None:
    for kind in KINDS:
        for line in Path(__file__).with_name(f"{kind}s.jsonl").read_bytes().splitlines():
            _put(db, kind, json.loads(line))


SHOP = Backend("retail", Path(__file__).with_name("backend.sql"), _seed)


def _all(db: Connection, kind: str) -> list[Row]:
    return [json.loads(row["body"]) for row in db.execute("SELECT body FROM records WHERE kind = ?", (kind,))]


def _find(db: Connection, kind: str, fits: Callable[[Row], bool]) -> Row:
    for record in filter(fits, _all(db, kind)):
        return record
    raise ToolError(f"there is no such {kind}")


def _get(db: Connection, kind: str, name: str) -> Row:
    return _find(db, kind, lambda record: record[f"{kind}_id"] == name)


@SHOP.read
def find_user_id_by_email(db: Connection, email: str) -> Any:
    return _find(db, "user", lambda user: user["email"].casefold() == email.casefold())["user_id"]


@SHOP.read
def find_user_id_by_name_zip(db: Connection, first_name: str, last_name: str, zip: str) -> Any:  # noqa: A002
    name = {"first_name": first_name, "last_name": last_name}
    return _find(db, "user", lambda user: (user["name"], user["address"]["zip"]) == (name, zip))["user_id"]


@SHOP.read
def get_user_details(db: Connection, user_id: str) -> Row:
    return _get(db, "user", user_id)


@SHOP.read
def get_order_details(db: Connection, order_id: str) -> Row:
    return _get(db, "order", order_id)


@SHOP.read
def get_product_details(db: Connection, product_id: str) -> Row:
    return _get(db, "product", product_id)


@SHOP.read
def get_item_details(db: Connection, item_id: str) -> Any:
    return _find(db, "product", lambda product: item_id in product["variants"])["variants"][item_id]


@SHOP.read
def list_all_product_types(db: Connection) -> Row:
    return {product["name"]: product["product_id"] for product in _all(db, "product")}


def think(thought: str) -> str:
    return thought


def calculate(expression: str) -> float:
    def value(node: ast.expr) -> float:
        if isinstance(node, ast.BinOp):
            return OPERATORS[type(node.op)](value(node.left), value(node.right))
        return float(ast.unparse(node))

    try:
        return round(value(ast.parse(expression.strip(), mode="eval").body), 2)
    except (SyntaxError, KeyError, ValueError, ZeroDivisionError):
        raise ToolError("write numbers, + - * / and brackets") from None


def _order(db: Connection, order_id: str, *states: str) -> Row:
    order = _get(db, "order", order_id)
    if order["status"] not in states:
        raise ToolError(f"the order is {order['status']}, and not {states[0]}")
    return order


def _pay(db: Connection, order: Row, method_id: str, amount: float) -> None:
    """A negative amount is a refund."""
    user = _get(db, "user", order["user_id"])
    if (method := user["payment_methods"].get(method_id)) is None:
        raise ToolError("the user has no such payment method")
    if "balance" in method:
        if method["balance"] < amount:
            raise ToolError("the gift card does not cover it")
        method["balance"] = round(method["balance"] - amount, 2)
        _put(db, "user", user)
    entry = {"transaction_type": "payment" if amount > 0 else "refund", "amount": round(abs(amount), 2)}
    order["payment_history"].append(entry | {"payment_method_id": method_id})


def _lines(order: Row, item_ids: list[str]) -> list[Row]:
    left, lines = list(order["items"]), []
    for item_id in item_ids:
        if item_id not in (ids := [line["item_id"] for line in left]):
            raise ToolError(f"the order does not hold {item_id} that many times")
        lines.append(left.pop(ids.index(item_id)))
    return lines


def _swap(db: Connection, order: Row, item_ids: list[str], new_item_ids: list[str], payment_method_id: str) -> Row:
    if len(item_ids) != len(new_item_ids):
        raise ToolError("give one new item for each old one")
    difference = 0.0
    for line, new_id in zip(_lines(order, item_ids), new_item_ids, strict=True):
        new = _get(db, "product", line["product_id"])["variants"].get(new_id)
        if not new or not new["available"]:
            raise ToolError(f"{new_id} is no available variant of {line['name']}")
        difference += new["price"] - line["price"]
        line |= {key: new[key] for key in ("item_id", "price", "options")}
    _pay(db, order, payment_method_id, difference)
    return order


@SHOP.write
def cancel_pending_order(db: Connection, order_id: str, reason: str) -> Row:
    order = _order(db, order_id, "pending")
    for entry in list(order["payment_history"]):
        sign = -1 if entry["transaction_type"] == "payment" else 1
        _pay(db, order, entry["payment_method_id"], sign * entry["amount"])
    return _put(db, "order", order | {"status": "cancelled", "cancel_reason": reason})


@SHOP.write
def modify_pending_order_items(db: Connection, order_id: str, **swap: Any) -> Row:
    return _put(db, "order", _swap(db, _order(db, order_id, "pending"), **swap) | {"status": "pending (item modified)"})


@SHOP.write
def exchange_delivered_order_items(db: Connection, order_id: str, **swap: Any) -> Row:
    return _put(db, "order", _swap(db, _order(db, order_id, "delivered"), **swap) | {"status": "exchange requested"})


@SHOP.write
def modify_pending_order_address(db: Connection, order_id: str, **address: str) -> Row:
    return _put(db, "order", _order(db, order_id, "pending", "pending (item modified)") | {"address": address})


@SHOP.write
def modify_pending_order_payment(db: Connection, order_id: str, payment_method_id: str) -> Row:
    order = _order(db, order_id, "pending")
    paid, *later = order["payment_history"]
    if later or paid["payment_method_id"] == payment_method_id:
        raise ToolError("the payment can move once, and to another method")
    _pay(db, order, payment_method_id, paid["amount"])
    _pay(db, order, paid["payment_method_id"], -paid["amount"])
    return _put(db, "order", order)


@SHOP.write
def return_delivered_order_items(db: Connection, order_id: str, item_ids: list[str], payment_method_id: str) -> Row:
    order = _order(db, order_id, "delivered")
    methods = _get(db, "user", order["user_id"])["payment_methods"]
    allowed = {order["payment_history"][0]["payment_method_id"], *(m for m in methods if "balance" in methods[m])}
    if payment_method_id not in allowed:
        raise ToolError("a refund goes to the original method, or to a gift card")
    returned = {"return_items": _lines(order, item_ids), "return_payment_method_id": payment_method_id}
    return _put(db, "order", order | returned | {"status": "return requested"})


@SHOP.write
def modify_user_address(db: Connection, user_id: str, **address: str) -> Row:
    return _put(db, "user", _get(db, "user", user_id) | {"address": address})


@SHOP.write
def transfer_to_human_agents(db: Connection, summary: str) -> Row:
    return _put(db, "transfer", {"transfer_id": len(_all(db, "transfer")) + 1, "summary": summary})
