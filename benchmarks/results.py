"""Writes a benchmark's results: NAME.json, and beside it one chart of bars, NAME.svg."""

import argparse
import json
import os
import secrets
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

# Okabe and Ito's, which people with any kind of colour vision can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
_MARGIN, _ROW, _BAR, _LETTER = 20, 24, 320, 7.5


@dataclass(frozen=True)
class Bar:
    label: str
    value: float | None
    """None draws no bar, so that what was not measured does not look like zero."""
    text: str = ""
    """Shown in place of the bare value."""

    @property
    def shown(self) -> str:
        return self.text or ("not measured" if self.value is None else f"{self.value:,.6g}")


@dataclass(frozen=True)
class Panel:
    title: str
    bars: Sequence[Bar]
    full: float | None = None
    """The value of a bar of full length. By default the largest."""


def bars_of(values: Mapping[str, float | None]) -> list[Bar]:
    return [Bar(label, value) for label, value in values.items()]


def add_results_option(parser: argparse.ArgumentParser, name: str) -> None:
    parser.add_argument(
        "--results",
        type=_json_path,
        default=Path("generated/benchmarks", f"{name}.json"),
        metavar="FILE.json",
        help="the chart goes beside it, as FILE.svg (default: %(default)s)",
    )


def _json_path(text: str) -> Path:
    """Refused at the start, since a bad path would otherwise cost the whole measurement."""
    path = Path(text)
    if path.suffix != ".json" or path.is_dir():
        raise argparse.ArgumentTypeError(f"{text} must name a file that ends in .json")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise argparse.ArgumentTypeError(f"{folder} is not a folder that you can write to")
    return path


def publish(path: Path, results: Mapping[str, object], title: str, panels: Sequence[Panel]) -> None:
    """How a benchmark ends. It prints first, so that a failed write loses no figure."""
    machine = {"cores": os.cpu_count(), "load": round(os.getloadavg()[0], 1)}
    results = {**results, "machine": machine}
    print(json.dumps(results, indent=2, ensure_ascii=False), flush=True)
    picture = write_results(path, results, title, panels)
    print(f"Wrote {path} and {picture}", file=sys.stderr)


def write_json(path: Path, value: object) -> None:
    """Whole or not at all, so that a stopped benchmark leaves no half of a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    partial.write_text(json.dumps(value, indent=1) + "\n", encoding="utf-8")
    partial.replace(path)


def write_results(
    path: Path, results: Mapping[str, object], title: str, panels: Sequence[Panel]
) -> Path:
    """Returns the chart's path."""
    write_json(path, results)
    picture = path.with_suffix(".svg")
    picture.write_text(chart(title, panels), encoding="utf-8")
    return picture


def chart(title: str, panels: Sequence[Panel]) -> str:
    """A label keeps its colour from panel to panel."""
    bars = [bar for panel in panels for bar in panel.bars]
    labels = list(dict.fromkeys(bar.label for bar in bars))
    left = _MARGIN + _width(labels) + 12
    headings = _width([title, *(panel.title for panel in panels)]) * 1.2
    width = max(left + _BAR + 8 + _width([bar.shown for bar in bars]), _MARGIN + headings) + _MARGIN
    y = _MARGIN + 14
    parts = [_text(_MARGIN, y, title, 'font-size="16" font-weight="bold"')]
    for panel in panels:
        y += _ROW + 12
        parts.append(_text(_MARGIN, y, panel.title, 'font-weight="bold"'))
        full = panel.full or max((bar.value or 0 for bar in panel.bars), default=0) or 1
        for bar in panel.bars:
            y += _ROW
            parts.append(_text(_MARGIN, y, bar.label))
            end = left
            if bar.value is not None:
                length = max(1, _BAR * min(bar.value / full, 1))
                colour = _COLOURS[labels.index(bar.label) % len(_COLOURS)]
                parts.append(
                    f'<rect x="{left:.0f}" y="{y - 13}" width="{length:.0f}" height="17" '
                    f'fill="{colour}"/>'
                )
                end += length + 8
            parts.append(_text(end, y, bar.shown))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{y + _MARGIN}" '
        'font-family="sans-serif" font-size="13" fill="#222" role="img">\n'
        f"<title>{escape(title)}</title>\n"
        '<rect width="100%" height="100%" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def _width(texts: Sequence[str]) -> float:
    return _LETTER * max(map(len, texts), default=0)


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" {style}>{escape(text)}</text>'
