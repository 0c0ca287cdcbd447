"""Files of queries, with or without labels."""

from pathlib import Path
from typing import Any, NamedTuple

from planbus.errors import PlanbusError
from planbus.knowledge.readers.records import fields_of
from planbus.text import read_json_values


class Query(NamedTuple):
    id: str | int
    text: str
    gold: dict[str, float] | None = None
    """The grade of each relevant document. It is empty for a query that nothing answers."""


def read(path: Path, *, labelled: bool = False) -> list[Query]:
    queries = []
    for place, value in read_json_values(path):
        try:
            fields = fields_of(value)
            if not isinstance(fields.get("text"), str):
                raise ValueError("it needs a `text` that is text")
            queries.append(Query(fields["id"], fields["text"], _gold(fields.get("gold")) if labelled else None))
        except ValueError as error:
            raise PlanbusError(f"{place}: {error}") from None
    if not queries:
        raise PlanbusError(f'{path}: it has no query; write one a line, as {{"id": "q1", "text": "..."}}')
    return queries


def _gold(given: Any) -> dict[str, float]:
    names = [given] if isinstance(given, str | int) else given
    if isinstance(names, list) and all(type(name) in (str, int) for name in names):
        return dict.fromkeys(map(str, names), 1)
    if isinstance(given, dict) and all(type(grade) in (int, float) for grade in given.values()):
        return {name: grade for name, grade in given.items() if grade > 0}
    raise ValueError('it needs a `gold`: the relevant documents, as ["a", "b"] or with grades, as {"a": 2, "b": 1}')
