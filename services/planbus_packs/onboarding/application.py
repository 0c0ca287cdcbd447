"""What an application must hold, and how names are compared."""

import re
import unicodedata
from datetime import date
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

Text = Annotated[str, Field(min_length=1, max_length=300)]

_SPELLINGS = {"&": "and", "limited": "ltd", "company": "co", "incorporated": "inc", "corporation": "corp"}


def _as_iso(value: Any) -> Any:
    """The year must come first, since 03/04/1980 is two dates, and the wrong one would pass a watch list."""
    if not (parts := re.fullmatch(r"(\d{4})\D(\d\d?)\D(\d\d?)日?", str(value).strip())):
        raise ValueError("write the date as YYYY-MM-DD")
    return date(*map(int, parts.groups()))


def _in_one_script(name: str) -> str:
    """A Cyrillic letter in a Latin word, or a name with no letters, would pass a watch list."""
    scripts = [{unicodedata.name(c, "").partition(" ")[0] for c in word if c.isalpha()} for word in words(name)]
    if not any(scripts) or any("LATIN" in used and used & {"CYRILLIC", "GREEK"} for used in scripts):
        raise ValueError("write the name in letters, with each word in one alphabet")
    return name


class Form(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class Owner(Form):
    name: Annotated[Text, AfterValidator(_in_one_script)]
    born: Annotated[date, BeforeValidator(_as_iso)]
    share: Annotated[float, Field(gt=0, le=100)]


class Application(Form):
    merchant_id: Text
    legal_name: Text
    registration_number: Text
    description: Annotated[str, Field(min_length=1, max_length=5000)]
    products: Annotated[list[Text], Field(min_length=1, max_length=200)]
    owners: Annotated[list[Owner], Field(min_length=1, max_length=50)]
    permits: Annotated[list[Text], Field(max_length=50)] | None = None
    account_holder: Text
    monthly_volume: Annotated[float, Field(ge=0)]


def _is_seen(character: str) -> bool:
    return not unicodedata.combining(character) and unicodedata.category(character) != "Cf"


def words(text: str) -> list[str]:
    """Without case, accents or punctuation. Each Chinese character counts as a word."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if _is_seen(c))
    return [_SPELLINGS.get(word, word) for word in re.findall(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+|&", bare)]


def same_person(one: str, other: str) -> bool:
    """In either order, with or without a middle name, and with initials for all names but one."""
    shorter, longer = sorted((set(words(one)), set(words(other))), key=len)
    return shorter == longer or (len(shorter) > 1 and (_shortens(shorter, longer) or _shortens(longer, shorter)))


def _shortens(name: set[str], full: set[str]) -> bool:
    return bool(name & full) and name <= full | {word[0] for word in full}


def as_number(text: str) -> str:
    """A company's or a permit's, as the register writes it."""
    return "".join(words(text)).upper()
