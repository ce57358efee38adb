"""Just enough of each language to tell code from strings and comments, even in broken files."""

import re
from pathlib import PurePosixPath

PYTHON_TOKENS = re.compile(
    r"(?P<comment>#[^\n]*)"
    r"|(?P<long>\"\"\"|''')(?:\\.|\\\Z|[^\\])*?(?:(?P<end>(?P=long))|\Z)"
    r"|\"(?:\\.|[^\"\\\n])*\"|'(?:\\.|[^'\\\n])*'",
    re.DOTALL,
)
REASONING = "think|thinking|thought|reasoning|scratchpad"
_LEADING_REASONING = re.compile(rf"\s*<({REASONING})>.*?(</\1>\s*|\Z)", re.DOTALL | re.I)


def suffix(path: str) -> str:
    return PurePosixPath(path).suffix.lower().removeprefix(".")


def is_prose(path: str) -> bool:
    return suffix(path) in ("md", "markdown", "mdx", "rst")


def ends_in_python_string(text: str) -> bool:
    return any(token["long"] and not token["end"] for token in PYTHON_TOKENS.finditer(text))


def plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def without_leading_reasoning(text: str) -> str:
    while match := _LEADING_REASONING.match(text):
        text = text[match.end() :]
    return text


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
