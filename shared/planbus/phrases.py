"""What planbus and a pack say to a visitor, in the language of their message."""

import re
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from planbus.core.pack import Pack

Language = Literal["en", "zh"]

_HAN, _WORD = re.compile(r"[\u4e00-\u9fff]"), re.compile(r"[a-zA-Z]+")
_PHRASES = {
    "unknown": (
        "I could not find an answer to that, so I have passed it to a person.",
        "我没有找到相关的答案，已为您转人工。",
    ),
    "handover": ("I have passed this to a person, who will answer here.", "已为您转人工，稍后会在这里回复您。"),
    "failed": ("Sorry, I could not finish that.", "抱歉，这次没能完成。"),
}


def language_of(message: object) -> Language:
    """By weight, since a name in either language may stand in a sentence of the other."""
    text = message[:1000] if isinstance(message, str) else ""
    return "zh" if len(_HAN.findall(text)) >= max(len(_WORD.findall(text)), 1) else "en"


def translated(text: str, message: object, pack: "Pack") -> str:
    return pack.translations.get(language_of(message), {}).get(text, text)


def phrase(name: str, message: str, pack: "Pack") -> str:
    own = pack.chat.handover if pack.chat and name != "failed" else ""
    return translated(own, message, pack) if own else _PHRASES[name][language_of(message) == "zh"]
