"""Repowright turns a description into a repository that runs. See `engine/public.py`."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

# A wheel puts this file beside engine/. An editable install leaves it in scripts/package/.
if not Path(__file__).with_name("engine").is_dir():
    __path__ = [str(Path(__file__).parents[3])]

if TYPE_CHECKING:
    from .engine.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """Loads the engine on first use, so that `repowright --help` does not wait for it."""
        public = import_module(".engine.public", __name__)
        if name == "__all__" or name in public.__all__:
            return getattr(public, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
