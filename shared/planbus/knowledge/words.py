"""Cuts Chinese and English text into the words that keyword search counts."""

import re
import threading
import unicodedata
from functools import lru_cache

import Stemmer

HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0002fa1f"
UNSPACED = f"{HAN}\u3040-\u30ff"
"""The scripts that put no space between words."""

_RUNS = re.compile(rf"([{UNSPACED}]+)|([^\W_{UNSPACED}]+)")
_HUMPS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ENGLISH_STOPS = """
    a about am an and any are as at be been being but by can could d did do does for from had has have he her his how i
    if in into is it its ll m me my of on or our please re s she should so such t than that the their them then there
    these they this those to us ve was we were what when where which who whom why will with would you your"""
_CHINESE_STOPS = """
    的 了 和 与 及 或 是 在 有 我 你 您 他 她 它 们 这 那 吗 呢 吧 啊 么 哪 个 请 把 被 就 都 也
    我们 你们 这个 那个 一个 一下 什么 怎么 怎样 怎么样 如何 为什么 哪些 哪个 哪里 请问 可以 是否"""
STOP_WORDS = frozenset((_ENGLISH_STOPS + _CHINESE_STOPS).split())

_stemmer, _stemming = Stemmer.Stemmer("english", 0), threading.Lock()


def normal(text: str) -> str:
    """Full-width letters and digits become plain ones."""
    return unicodedata.normalize("NFKC", text)


def words(text: str) -> list[str]:
    found: list[str] = []
    for unspaced, spaced in _RUNS.findall(text):
        found += _spaced(spaced) if spaced else _unspaced(unspaced)
    return found


@lru_cache(maxsize=1 << 17)
def stem(word: str) -> str:
    with _stemming:
        return str(_stemmer.stemWord(word.casefold()))


@lru_cache(maxsize=1 << 17)
def _spaced(word: str) -> tuple[str, ...]:
    """`PayPal` counts whole as well as in its parts, so that `paypal` and `pay` both find it."""
    parts = _HUMPS.findall(word) if word.isascii() else []
    return tuple(stem(part) for part in [word, *parts * (len(parts) > 1)] if part.casefold() not in STOP_WORDS)


def _unspaced(run: str) -> list[str]:
    """Each word and each of its characters: a dictionary cuts a name one way in a query, and another in a sentence."""
    import rjieba  # its dictionary takes a fifth of a second to load

    cut = [word for word in rjieba.cut(run) if word not in STOP_WORDS]
    return [f"{word} " for word in cut] + [character for word in cut for character in word]


def size(text: str) -> int:
    """About how many tokens a model makes of a text."""
    wide = (len(text.encode(errors="replace")) - len(text)) // 2
    return wide + (len(text) - wide + 3) // 4
