"""Translations. The English text is the key, and `one|many` chooses by the value `n`."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path

from starlette.requests import Request

GATEWAY = Path(__file__).parents[1]
LANGUAGES = {"en": "English", "zh": "中文"}


@cache
def catalogue(language: str) -> dict[str, str]:
    files = [*GATEWAY.glob(f"designer/{language}.json"), *GATEWAY.glob(f"console/static/{language}.json")]
    return {key: text for file in files for key, text in json.loads(file.read_bytes()).items()}


def translator(language: str) -> Callable[..., str]:
    texts = catalogue(language)

    def translate(text: str, /, **values: object) -> str:
        forms = texts.get(text, text).split("|")
        form = forms[0 if values.get("n") == 1 else -1]
        return form.format_map(values) if values else form

    return translate


def language_of(request: Request) -> str:
    """The person's choice, or else the first of the browser's languages that we have."""
    accepted = (item.strip()[:2].lower() for item in request.headers.get("accept-language", "").split(","))
    return next((name for name in (request.cookies.get("planbus_language"), *accepted) if name in LANGUAGES), "en")
