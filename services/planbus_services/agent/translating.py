"""Puts a result's cards into the language of the visitor's message, by the pack's `translations`."""

from typing import Any

from planbus.core.pack import Pack
from planbus.phrases import language_of

Json = dict[str, Any]


def translate_cards(output: Json, message: object, pack: Pack) -> None:
    """A value is data, and is translated only where its field lists it among the `choices`."""
    words, cards = pack.translations.get(language_of(message)), output.get("cards")
    if not words or not isinstance(cards, list):
        return
    for card in cards:
        tool = pack.tools.get(str(card.get("tool"))) if isinstance(card, dict) else None
        if not tool or not tool.component or not card.keys() >= {"options", "data"}:
            continue  # a function agent may draw cards of its own
        options = card["options"]
        if output.get("text") == options["title"]:
            output["text"] = words.get(options["title"], options["title"])
        for part in (options, *options["fields"]):
            part |= {key: words.get(part[key], part[key]) for key in ("title", "submit", "label") if key in part}
            if "choices" in part:
                part["choices"] = [words.get(choice, choice) for choice in part["choices"]]
        for field in tool.component.fields:
            for row in card["data"] if field.choices else ():
                if (value := row.get(field.key)) in field.choices:
                    row[field.key] = words.get(value, value)
