"""What stands in for reading where there is no model. It finds listed words, and understands nothing."""

from collections.abc import Iterable
from functools import lru_cache

from planbus import Result, Step

from .application import words


@lru_cache(maxsize=4096)
def _spelt(text: str) -> str:
    """Whole words only, singular or plural."""
    return f" {' '.join(word.removesuffix('s') for word in words(text))} "


def _holds(texts: Iterable[object], phrases: list[str]) -> list[str]:
    spelt = "|".join(_spelt(str(text)) for text in texts)
    return [phrase for phrase in phrases if _spelt(phrase) in spelt]


def match_categories(step: Step) -> Result:
    """A product that no keyword covers could be anything, so it makes the category unclear."""
    categories, products = step.call_tool("list_categories"), step.data["products"]
    codes = [c["code"] for c in categories if _holds([step.data["description"], *products], c["keywords"])]
    keywords = [keyword for category in categories for keyword in category["keywords"]]
    unknown = [f'no keyword covers "{product}"' for product in products if not _holds([product], keywords)]
    return Result("unclear" if unknown else "identified", 1, unknown[:3] or codes, output={"categories": codes})


async def match_phrases(step: Step) -> Result:
    if found := _holds([step.data["description"], *step.data["products"]], step.item["phrases"]):
        return Result("unclear", 1, [f'it says "{phrase}"' for phrase in found])
    return Result("no phrase found", 1)
