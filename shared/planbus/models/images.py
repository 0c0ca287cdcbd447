"""Lifts images out of data, so that a vision model sees them as pictures and not as text."""

import re
from typing import Any

_IMAGE = re.compile(
    r"data:image/[\w.+-]+;base64,|https?://[^\s?#]+\.(?:png|jpe?g|gif|webp)(?:[?#]\S*)?$", re.IGNORECASE
)


def may_hold_images(text: str) -> bool:
    return "://" in text or "data:image/" in text


def lift_images(value: Any, images: list[str], *, vision: bool) -> Any:
    """The value with a marker in place of each image, which is added to `images` if the model can see."""
    if isinstance(value, dict):
        return {key: lift_images(item, images, vision=vision) for key, item in value.items()}
    if isinstance(value, list):
        return [lift_images(item, images, vision=vision) for item in value]
    if not isinstance(value, str) or not _IMAGE.match(value):
        return value
    if not vision:
        return "[an image that you cannot see]" if value[:5].lower() == "data:" else value
    images.append(value)
    return f"[image {len(images)}]" if value[:5].lower() == "data:" else f"[image {len(images)}] {value}"
