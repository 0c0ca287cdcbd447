"""How texts, brand names and photos are compared."""

import hashlib
import re
import unicodedata
from base64 import b64decode
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

Use = Literal["named", "imitated", "fitted"]

# Letters that pass for each other, in Latin, Cyrillic and digits, are read as one.
_LOOKALIKES = str.maketrans("01i3457аеорсхуікт", "olleastaeopcxylkt")
_FITS = re.compile(r"(?:\b(?:for|fits|compatible with)(?: the)?|适用于?|兼容) ?$")
_LIKENESS = 0.85
_CLAUSE_END = re.compile(r"[.,;!?\n。，；！？]")
_DENIAL = re.compile(
    r"\b(?:no|not|never|non|t|beware|avoid|unlike|without)\b"
    r"|(?:[非无]|不是|不卖|拒绝|杜绝|谨防)(?=.{0,2}[仿复山]| a 货|$)"
)
_ADMITS = re.compile(r"\b(?:replicas?|knock ?offs?|mirror quality|a 货)\b|高仿|精仿|仿品")
_HINTS = re.compile(r"\b(?:fakes?|dupes?|copy|copies|imitation|counterfeit|1 1|aaa)\b|复刻|山寨|原单")
_DISOWNS = re.compile(r"\bnot (?:original|genuine|authentic)\b|非正品|不是正品")
_CHEAPENS = re.compile(
    r"\b(?:used|pre owned|second hand|refurbished|broken|parts?|spare|replacement|only|cover|case|strap|tips|cable"
    r"|sticker|manual)\b|二手|配件|保护[套壳]|表带|耳塞|[单左右]耳"
)


class Wording(NamedTuple):
    admits: str
    """The words that call it a copy."""
    hints: str
    """Those that may: honest sellers say "fake" too."""
    cheapens: str
    """Those by which it may be used, or only a part of the product."""


def plain(text: str) -> str:
    bare = "".join(
        c for c in unicodedata.normalize("NFKD", text.casefold()) if unicodedata.category(c) not in ("Mn", "Cf")
    )
    return " ".join(re.findall(r"[\u3400-\u9fff]+|[^\W_\u3400-\u9fff]+", bare))


def similarity(one: str, other: str) -> float:
    """The share of three-letter runs in common, which needs no spaces between words and forgives small edits."""
    ours, theirs = ({text[at : at + 3] for at in range(len(text) - 2)} for text in map(plain, (one, other)))
    return round(2 * len(ours & theirs) / (len(ours) + len(theirs) or 1), 2)


def use_of(brand: str, text: str) -> Use | None:
    """How a text uses a brand's name. `fitted` is for an accessory, which only says what it is for."""
    name, text = plain(brand), plain(text)
    whole = rf"\b{re.escape(name)}\b" if name.isascii() else re.escape(name)
    if named := list(re.finditer(whole, text)):
        return "fitted" if all(_FITS.search(text[max(m.start() - 24, 0) : m.start()]) for m in named) else "named"
    shape, shapes = name.replace(" ", "").translate(_LOOKALIKES), text.translate(_LOOKALIKES).split()
    for start, word in enumerate(text.split()):
        joined = {"".join(shapes[start:end]) for end in range(start + 1, start + len(shape) + 1)}  # as in N.o.r-vale
        if shape in joined or (len(name) > 5 and SequenceMatcher(None, name, word).ratio() >= _LIKENESS):
            return "imitated"
    return None


def wording_of(title: str, description: str) -> Wording:
    """What follows a denial in its clause, as in "never a replica", does not count."""
    text = f"{title}\n{description}"
    stated = " | ".join(_DENIAL.split(plain(clause), maxsplit=1)[0] for clause in _CLAUSE_END.split(text))
    found = (
        _ADMITS.search(stated),
        _HINTS.search(stated) or _DISOWNS.search(plain(text)),
        _CHEAPENS.search(plain(title)),
    )
    return Wording(*(match[0] if match else "" for match in found))


def fingerprint(image: str) -> str:
    """Of its bytes or else its address, which is never fetched: a seller chose it."""
    if image.startswith("data:"):
        return hashlib.sha256(b64decode(image.partition(",")[2])).hexdigest()
    return hashlib.sha256(image.encode()).hexdigest()
