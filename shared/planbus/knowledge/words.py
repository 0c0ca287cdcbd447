"""Cuts Chinese and English text into the words that keyword search counts."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache

import Stemmer

HAN = "\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U0002fa1f"
UNSPACED = f"{HAN}\u3040-\u30ff"
"""The scripts that put no space between words."""

_RUNS = re.compile(rf"([{UNSPACED}]+)|([^\W_{UNSPACED}]+)")
_CHARACTER = re.compile(f"[{UNSPACED}]")
_HUMPS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ENGLISH_STOPS = """
    a about am an and any are as at be been being but by can could d did do does for from had has have he her his how i
    if in into is it its ll m me my of on or our please re s she should so such t than that the their them then there
    these they this those to us ve was we were what when where which who whom why will with would you your"""
_CHINESE_STOPS = """
    的 了 和 与 及 或 是 在 有 我 你 您 他 她 它 们 这 那 吗 呢 吧 啊 么 哪 个 请 把 被 就 都 也
    我们 你们 这个 那个 一个 一下 什么 怎么 怎样 怎么样 如何 为什么 哪些 哪个 哪里 请问 可以 是否"""
STOP_WORDS = frozenset((_ENGLISH_STOPS + _CHINESE_STOPS).split())
_SLIGHT = """
    after again all also before between both doesn don didn down each even ever get give go going got here isn just know
    let like make many may might more most much must need never no nor not now off one only other out over own same see
    some still take tell thank thing through too under until up use very want wasn way while without won yes yet"""
_CHINESE_SLIGHT = """
    不 没 没有 不是 不能 能 会 要 想 还 很 对 给 用 到 去 来 上 下 中 里 从 为 说 做 好 多 几 一 多少 多久 需要 知道
    现在 已经 还是 但是 如果 因为 所以 你好 您好 谢谢 帮 帮我"""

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


def telling(terms: Iterable[str]) -> set[str]:
    """The terms that say what a query is about. The others help to order what these find."""
    whole = {term for term in terms if not _CHARACTER.fullmatch(term)} - _slight()
    return whole | {term[0] for term in whole if term[1:] == " "}  # a word of one character, within a longer one


@cache
def _slight() -> set[str]:
    return {*map(stem, _SLIGHT.split()), *(f"{word} " for word in _CHINESE_SLIGHT.split())}


@lru_cache(maxsize=1 << 17)
def _spaced(word: str) -> tuple[str, ...]:
    """`PayPal` counts whole as well as in its parts, so that `paypal` and `pay` both find it."""
    parts = _HUMPS.findall(word) if word.isascii() else []
    return tuple(stem(part) for part in [word, *parts * (len(parts) > 1)] if part.casefold() not in STOP_WORDS)


def _unspaced(run: str) -> list[str]:
    """Each word with its pairs and characters: a dictionary cuts a name one way in a query, another in a sentence."""
    import rjieba  # its dictionary takes a fifth of a second to load

    cut = [word for word in rjieba.cut(run) if word not in STOP_WORDS]
    within = [word[at : at + 2] for word in cut if len(word) > 2 for at in range(len(word) - 1)]
    return [f"{word} " for word in cut + within] + [character for word in cut for character in word]


def size(text: str) -> int:
    """About how many tokens a model makes of a text."""
    wide = (len(text.encode(errors="replace")) - len(text)) // 2
    return wide + (len(text) - wide + 3) // 4
