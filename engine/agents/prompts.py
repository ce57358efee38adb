"""Fills in the templates of `prompts/`."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_JINJA = Environment(
    loader=FileSystemLoader(Path(__file__).parents[2] / "prompts"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def prompt(template: str, /, **context: object) -> str:
    """`prompts/<template>.j2`, rendered. A variable that is missing is an error."""
    return _JINJA.get_template(f"{template}.j2").render(context).strip()
