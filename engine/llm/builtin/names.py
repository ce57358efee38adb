"""What the built-in provider's `model` may say, and which model it defaults to."""

import re
from pathlib import Path

from ...core.errors import InputError
from .machine import GIB

FALLBACK = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_HUB_NAME = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}(:\w{1,20})?", re.ASCII)


def default_model(memory: int) -> str:
    """Both are Apache-2.0. The 3B model between them is not, so it is passed over."""
    if memory >= 14 * GIB:
        return "Qwen/Qwen2.5-Coder-7B-Instruct-GGUF:Q4_K_M"
    return "Qwen/Qwen2.5-Coder-1.5B-Instruct-GGUF"


def quantisation_of(model: str) -> str:
    """The one that the name's tag gives, or else the default."""
    repo, _, tag = model.partition(":")
    # The fallback is for plain processors, where it writes half again as fast at Q4_0.
    return tag.upper() or ("Q4_0" if repo == FALLBACK else "Q8_0")


def is_file(model: str) -> bool:
    return model.lower().endswith(".gguf")


def checked_model(model: str) -> str:
    """A hub name as given, or a file's absolute path, so that a run resumes from any folder."""
    if not is_file(model):
        if not _HUB_NAME.fullmatch(model) or "--" in model or ".." in model:
            raise InputError(
                f"The built-in provider cannot run {model!r}. Give a Hugging Face name such as "
                f"{FALLBACK}, or a .gguf file; for a hosted model, name its provider."
            )
        return model
    try:
        path = Path(model).expanduser().absolute()
        magic = b""
        if path.is_file():
            with path.open("rb") as file:
                magic = file.read(4)
    except (OSError, RuntimeError):
        magic = b""
    if magic != b"GGUF":
        raise InputError(f"There is no readable GGUF model at {model}. Check the path.")
    return str(path)
