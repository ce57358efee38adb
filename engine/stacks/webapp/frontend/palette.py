"""Derives every colour of the app from the theme's two, so that text is always readable."""

from dataclasses import asdict, dataclass

from ..blueprint import Theme

_READABLE = 4.5  # WCAG AA for body text
_BLACK, _WHITE = "#000000", "#ffffff"
_INK, _PAPER = "#0f172a", "#f8fafc"


@dataclass(frozen=True)
class Palette:
    dark: bool
    primary: str
    primary_hover: str
    on_primary: str
    background: str
    surface: str
    """Cards and inputs."""
    subtle: str
    """Table heads and hovered rows."""
    tint: str
    """A wash of the primary colour."""
    line: str
    line_strong: str
    ink: str
    muted: str
    accent: str
    """The primary colour, made fit for text."""
    danger: str

    def colours(self) -> dict[str, str]:
        """By their names in CSS."""
        return {
            key.replace("_", "-"): value for key, value in asdict(self).items() if key != "dark"
        }


def make_palette(theme: Theme) -> Palette:
    primary, background = theme.primary, theme.background
    dark = _takes_white_text(background)
    pole = _WHITE if dark else _BLACK
    # Cards are on the page's side of grey, so one set of text colours serves both.
    if not dark:
        surface = _WHITE
    elif contrast(background, _WHITE) > 12:
        surface = _mix(background, _WHITE, 0.06)
    else:
        surface = _mix(background, _BLACK, 0.45)
    ink = _PAPER if dark else _INK
    # Washes lean to a pale page's own colour, so that cream stays warm.
    base = _mix(surface, background, 0.6) if contrast(background, _WHITE) < 1.2 else surface
    subtle = _mix(base, ink, 0.03 if base == surface else 0.015)
    tint = _mix(base, primary, 0.16 if dark else 0.1)
    grounds = (background, surface, subtle, tint)
    white_on_primary = _takes_white_text(primary)
    return Palette(
        dark=dark,
        primary=primary,
        # Away from its text, so that hovering never costs contrast.
        primary_hover=_mix(primary, _BLACK if white_on_primary else _WHITE, 0.18),
        on_primary=_WHITE if white_on_primary else _readable(_INK, _BLACK, (primary,)),
        background=background,
        surface=surface,
        subtle=subtle,
        tint=tint,
        line=_mix(surface, ink, 0.1),
        line_strong=_mix(surface, ink, 0.2),
        ink=_readable(ink, pole, grounds),
        muted=_readable(_mix(surface, ink, 0.62), pole, grounds),
        accent=_readable(primary, pole, grounds),
        danger=_readable("#f87171" if dark else "#dc2626", pole, (surface, subtle)),
    )


def contrast(one: str, other: str) -> float:
    """WCAG's contrast ratio, from 1 to 21."""
    low, high = sorted((_luminance(one), _luminance(other)))
    return (high + 0.05) / (low + 0.05)


def _takes_white_text(ground: str) -> bool:
    # Where white falls short, black never does.
    return contrast(ground, _WHITE) >= _READABLE


def _readable(colour: str, pole: str, grounds: tuple[str, ...]) -> str:
    """`colour`, moved towards `pole` no further than it takes to read on every ground."""
    steps = (_mix(colour, pole, step / 50) for step in range(50))
    return next((c for c in steps if all(contrast(c, g) >= _READABLE for g in grounds)), pole)


def _mix(one: str, other: str, share: float) -> str:
    pairs = zip(_channels(one), _channels(other), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


def _luminance(colour: str) -> float:
    red, green, blue = (
        c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4
        for c in (channel / 255 for channel in _channels(colour))
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _channels(colour: str) -> bytes:
    return bytes.fromhex(colour[1:])
