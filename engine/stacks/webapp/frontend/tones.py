"""The type, corners and weight of each of the theme's tones. No font is fetched."""

from dataclasses import dataclass

_INTER = '"Inter Variable", ui-sans-serif, system-ui, sans-serif'


@dataclass(frozen=True)
class Tone:
    display: str = _INTER
    """The font of headings."""
    radius: float = 0.5
    """Of an input, in rem. The other corners follow from it."""
    pills: bool = False
    semibold: int = 600
    bold: int = 700
    tracking: str = "-0.025em"
    border: int = 1
    """Of a card, in pixels."""


TONES = {
    "neutral": Tone(),
    "playful": Tone(
        display=f'ui-rounded, "Arial Rounded MT Bold", {_INTER}',
        radius=0.75,
        pills=True,
        semibold=700,
        bold=800,
        tracking="-0.015em",
        border=2,
    ),
    "elegant": Tone(
        display='"Iowan Old Style", "Palatino Linotype", Palatino, Georgia, ui-serif, serif',
        radius=0.3125,
        bold=600,
        tracking="-0.01em",
    ),
    "bold": Tone(radius=0.25, semibold=750, bold=900, tracking="-0.04em", border=2),
    "technical": Tone(
        display='ui-monospace, "SF Mono", "Cascadia Code", Menlo, Consolas, monospace',
        radius=0.1875,
        tracking="-0.03em",
    ),
}
