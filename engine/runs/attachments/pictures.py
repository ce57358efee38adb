"""Images: what one is likely for, whether it is whole, and how a model is shown it."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from ...core.brief import Use
from ...core.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 50_000_000
_ENDINGS = {"PNG": "png", "JPEG": "jpg", "MPO": "jpg", "GIF": "gif", "WEBP": "webp"}
# Providers scale down anything larger.
_LONGEST_SIDE = 1568
_LARGEST_LOGO = 600
_NAMED: dict[Use, str] = {
    "logo": r"logo|icon|brand|emblem",
    "mockup": r"mock|screen|sketch|wirefr|design|layout",
    "picture": r"photo|picture|hero|banner|cover|background",
}


def likely_use(stem: str, data: bytes, *, vector: bool) -> Use:
    """By its name, or else: logos are small or see-through, and screenshots are neither."""
    for use, words in _NAMED.items():
        if re.search(words, stem) and not (vector and use == "mockup"):
            return use
    with suppress(InputError), _opened(data, stem) as image:
        small = max(image.size) <= _LARGEST_LOGO
        return "logo" if small or _has_clear_corner(image) else "mockup"
    return "logo"


def read(data: bytes, name: str, use: Use, *, vector: bool) -> tuple[str, bytes]:
    """Its true ending, and what a model gets: a PNG of a mock-up, and of others their size."""
    if vector:
        _check_svg(data, name)
        return "svg", b""
    with _opened(data, name) as image:
        ending = _ENDINGS[image.format or ""]
        upright = _upright(image)
        size = f"{upright.width} by {upright.height} pixels"
        return ending, _as_png(upright) if use == "mockup" else size.encode()


@contextmanager
def _opened(data: bytes, name: str) -> Iterator["Image"]:
    from PIL import Image

    too_large = InputError(
        f"{name} has over {MAX_PIXELS // 10**6} million pixels. Attach a smaller copy."
    )
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(BytesIO(data), formats=("PNG", "JPEG", "GIF", "WEBP"))
        with image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise InputError(
            f"{name} is damaged, or is not a PNG, JPEG, GIF or WebP image. Save it again as PNG."
        ) from None


def _has_clear_corner(image: "Image") -> bool:
    return (
        image.has_transparency_data and image.crop((0, 0, 1, 1)).convert("RGBA").tobytes()[3] == 0
    )


def _upright(image: "Image") -> "Image":
    """Phones store a photo sideways, with a note of how to turn it."""
    from PIL import ImageOps

    image.load()
    return ImageOps.exif_transpose(image)


def _as_png(image: "Image") -> bytes:
    from PIL import Image

    small = image.convert("RGBA")
    small.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    flat = Image.new("RGB", small.size, "white")
    flat.paste(small, mask=small)
    out = BytesIO()
    flat.save(out, "PNG")
    # Anthropic takes 5 MB of base64 at most, which a noisy photo passes.
    if out.tell() > 3_500_000:
        out = BytesIO()
        flat.quantize().save(out, "PNG")
    return out.getvalue()


def _check_svg(data: bytes, name: str) -> None:
    try:
        # It fetches no outside entity, and expat bounds how far inner ones may grow.
        tag = ElementTree.fromstring(data).tag
    except (ElementTree.ParseError, ValueError, LookupError):
        tag = ""
    if tag != "{http://www.w3.org/2000/svg}svg":
        raise InputError(
            f"{name} is not an SVG image that a browser can show. Export it again, or as PNG."
        )
