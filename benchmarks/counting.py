"""Estimates the tokens of an OpenAI-style request."""

import base64
from collections.abc import Iterator, Mapping
from io import BytesIO

from PIL import Image

from engine.llm import estimate_tokens

# As Anthropic charges for a picture.
_PIXELS_A_TOKEN, _LARGEST_PICTURE = 750, 1_600


def texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from texts(part)


def prompt_tokens(request: Mapping[str, object]) -> int:
    parts = [request.get(key) for key in ("messages", "tools", "response_format")]
    pictures = _pictures(request)
    words = " ".join(text for text in texts(parts) if text not in pictures)
    return estimate_tokens(words) + sum(map(_picture_tokens, pictures))


def reported_prompt(reported: int, request: Mapping[str, object]) -> int:
    """A server that only estimates takes a picture's base64 for text, which is put right."""
    pictures = _pictures(request)
    as_text = sum(len(picture) for picture in pictures) // 4
    if reported < as_text or as_text <= _LARGEST_PICTURE * len(pictures):
        return reported
    return reported - as_text + sum(map(_picture_tokens, pictures))


def _pictures(request: Mapping[str, object]) -> list[str]:
    return [text for text in texts(request.get("messages")) if text.startswith("data:image/")]


def _picture_tokens(url: str) -> int:
    try:
        with Image.open(BytesIO(base64.b64decode(url.partition(",")[2]))) as image:
            return min(image.width * image.height // _PIXELS_A_TOKEN, _LARGEST_PICTURE)
    except (OSError, ValueError):
        return _LARGEST_PICTURE
