"""What a search finds."""

from typing import Any

from msgspec import Struct


class Hit(Struct):
    id: str
    """The chunk's. It stays the same for as long as the chunk does."""
    document: str
    heading: str
    text: str
    score: float
    data: dict[str, Any] = {}

    @property
    def citation(self) -> dict[str, str]:
        return {"id": self.id, "document": self.document, "heading": self.heading, "text": self.text}
