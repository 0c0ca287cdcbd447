"""The few things that planbus itself says to a visitor, in the language of their message."""

import re

from planbus.core.pack import Pack

_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_PHRASES = {
    "unknown": (
        "I could not find an answer to that, so I have passed it to a person.",
        "我没有找到相关的答案，已为您转人工。",
    ),
    "handover": ("I have passed this to a person, who will answer here.", "已为您转人工，稍后会在这里回复您。"),
    "failed": ("Sorry, I could not finish that.", "抱歉，这次没能完成。"),
}


def phrase(name: str, message: str, pack: Pack) -> str:
    own = pack.chat.handover if pack.chat and name != "failed" else ""
    return own or _PHRASES[name][bool(_CHINESE.search(message))]
