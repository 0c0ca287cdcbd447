"""What a base knows about its own words: synonyms, protected terms and look-alikes.

Each becomes a term beside the ordinary words, in documents and queries alike, so the keyword index needs no more than
terms to honour them.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from planbus.core.codec import fingerprint
from planbus.core.pack.knowledge import Matching
from planbus.knowledge.words import UNSPACED, normal, stem, words

ANALYSIS = 2
"""Raise this with any change to how text becomes terms. Stored terms of another version are made again."""

_UNITS = re.compile(rf"[{UNSPACED}+#]|\d+|[^\W\d_{UNSPACED}]+")
Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Question:
    """A query, as a base understands it."""

    text: str
    """With the other names of what it mentions, for the embedder and the reranker."""
    terms: list[str]
    unless: list[tuple[str, str]]
    """A chunk is kept out if it has the first term and lacks the second."""


class Phrases:
    """Finds phrases whatever their case, spacing or hyphens. Of two that overlap, the longer wins."""

    def __init__(self, phrases: Iterable[str], *, inflected: bool) -> None:
        self._form = stem if inflected else str.casefold
        self._known = set(map(self.key, phrases)) - {()}
        self._lengths: dict[str, list[int]] = {}
        for phrase in sorted(self._known, key=len, reverse=True):
            self._lengths.setdefault(phrase[0], []).append(len(phrase))

    def key(self, phrase: str) -> Phrase:
        return tuple(map(self._form, _UNITS.findall(normal(phrase))))

    def find(self, text: str) -> Iterator[tuple[Phrase, int, int]]:
        if not self._known:
            return
        units = list(_UNITS.finditer(text))
        forms, free = tuple(self._form(unit[0]) for unit in units), 0
        for at, form in enumerate(forms):
            for length in self._lengths.get(form, ()) if at >= free else ():
                if (phrase := forms[at : at + length]) in self._known:
                    free = at + len(phrase)
                    yield phrase, units[at].start(), units[free - 1].end()
                    break


class Vocabulary:
    def __init__(self, matching: Matching) -> None:
        groups = [[term, *others] for term, others in matching.synonyms.items()]
        groups += [[term] for key, others in matching.negative.items() for term in (key, *others)]
        self.fingerprint = fingerprint([ANALYSIS, groups, matching.protected])
        self._protected = Phrases(matching.protected, inflected=False)
        self._phrases = Phrases((term for group in groups for term in group), inflected=True)
        self._names: dict[Phrase, dict[Phrase, str]] = {}
        for group in groups:
            names = {self._phrases.key(term): term for term in group}
            for phrase in list(names):  # groups that share a name are one
                names |= self._names.get(phrase, {})
            self._names |= dict.fromkeys(names, names)
        self._negative = [
            (self._meaning(self._phrases.key(other)), self._meaning(self._phrases.key(term)))
            for term, others in matching.negative.items()
            for other in others
        ]

    def _meaning(self, phrase: Phrase) -> str:
        return "=" + " ".join(min(self._names[phrase]))

    def terms(self, text: str) -> list[str]:
        text = normal(text)
        found, start = [self._meaning(phrase) for phrase, _, _ in self._phrases.find(text)], 0
        for phrase, begin, end in self._protected.find(text):
            found += [*words(text[start:begin]), "!" + " ".join(phrase)]
            start = end
        return found + words(text[start:])

    def question(self, query: str) -> Question:
        text = normal(query)
        mentioned = {phrase: text[begin:end] for phrase, begin, end in self._phrases.find(text)}
        others = {name: None for own in mentioned for key, name in self._names[own].items() if key not in mentioned}
        # A name weighs as much as all its words, so that another name for the thing beats a part of this one.
        terms = self.terms(query) + [self._meaning(phrase) for phrase, name in mentioned.items() for _ in words(name)]
        unless = [(other, term) for other, term in self._negative if term in terms and other not in terms]
        return Question(f"{query} ({', '.join(others)})" if others else query, terms, unless)
