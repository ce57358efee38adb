"""Keeps on disk what the model has read of the prompts that every run starts with.

On a small machine, reading a prompt's worked examples takes ten seconds, and loading the result
a tenth of one. Nothing of a user's is ever part of a kept prefix.
"""

import hashlib
import json
import secrets
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import httpx2

from ..protocol import Message
from ..wire import Address

_KEPT = 12


def folder_for(cache: Path, weights: Path) -> Path:
    """What was read holds only for these weights and this build of llama.cpp."""
    status = weights.stat()
    identity = [str(weights), status.st_size, status.st_mtime_ns, version("xllamacpp")]
    return cache / "prefixes" / _short_hash(identity)


def name_of(messages: Sequence[Message]) -> str:
    return _short_hash([[message.role, message.text] for message in messages])


async def load(address: Address, folder: Path, messages: Sequence[Message]) -> None:
    """Leaves the server having read `messages`. If that fails, the next call reads them itself."""
    assert address.key
    name, root = name_of(messages), address.url.removesuffix("/v1")
    headers = {"Authorization": f"Bearer {address.key.get_secret_value()}"}
    async with httpx2.AsyncClient(headers=headers, trust_env=False, timeout=None) as http:

        async def slot(action: str, file: str) -> bool:
            reply = await http.post(f"{root}/slots/0?action={action}", json={"filename": file})
            return reply.is_success

        with suppress(httpx2.HTTPError, OSError):
            if (folder / name).is_file() and await slot("restore", name):
                (folder / name).touch()
                return
            said = [{"role": message.role, "content": message.text} for message in messages]
            question = {"messages": [*said, {"role": "user", "content": ""}], "max_tokens": 1}
            (await http.post(f"{address.url}/chat/completions", json=question)).raise_for_status()
            partial = f"{name}-{secrets.token_hex(4)}"
            if await slot("save", partial):
                (folder / partial).replace(folder / name)
            for stale in sorted(folder.iterdir(), key=lambda path: -path.stat().st_mtime)[_KEPT:]:
                stale.unlink()


def _short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]
