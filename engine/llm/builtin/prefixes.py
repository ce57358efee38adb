"""Spares the model from reading a prompt's start twice. Those of every run are kept on disk.

On a small machine, reading a prompt's worked examples takes ten seconds, and loading the result
a tenth of one. Nothing of a user's is ever part of a kept prefix.
"""

import hashlib
import json
import os
import secrets
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import httpx2

from ..protocol import Message
from ..wire import Address
from .slots import SLOTS

_KEPT = 12
_SHORT_CALL = 512
"""Tokens of a question and its answer, after a shared opening."""
_PASSING = "passing-"
_PASSING_SECONDS = 60
_FAULTS = (httpx2.HTTPError, OSError, ValueError, KeyError)
"""These only cost time. The last two are of a reply without its count of tokens."""


def folder_for(cache: Path, weights: Path) -> Path:
    """What was read holds only for these weights and this build of llama.cpp."""
    status = weights.stat()
    identity = [str(weights), status.st_size, status.st_mtime_ns, version("xllamacpp")]
    return cache / "prefixes" / _short_hash(identity)


def name_of(messages: Sequence[Message]) -> str:
    return _short_hash([[message.role, message.text] for message in messages])


async def load(address: Address, folder: Path, messages: Sequence[Message]) -> None:
    """Leaves the server having read `messages`. If that fails, the next call reads them itself."""
    name = name_of(messages)
    async with _client(address) as http:
        with suppress(*_FAULTS):
            if (folder / name).is_file() and await _slot(http, 0, "restore", name):
                (folder / name).touch()
                return
            await _read(http, messages)
            partial = f"{name}-{secrets.token_hex(4)}"
            if await _slot(http, 0, "save", partial):
                (folder / partial).replace(folder / name)
            for stale in sorted(folder.iterdir(), key=lambda path: -path.stat().st_mtime)[_KEPT:]:
                stale.unlink()


async def spread(address: Address, folder: Path, messages: Sequence[Message], window: int) -> int:
    """Reads `messages` in the first slot, and copies that to others. Gives how many then have it.

    The server copies only by way of a file. This one holds the user's text, so it goes at once.
    """
    ready = 1
    async with _client(address) as http:
        with suppress(*_FAULTS):
            room = min(SLOTS, window // (await _read(http, messages) + _SHORT_CALL))
            handle, name = tempfile.mkstemp(prefix=_PASSING, dir=folder)
            os.close(handle)
            file = Path(name)
            try:
                if await _slot(http, 0, "save", file.name):
                    while ready < room and await _slot(http, ready, "restore", file.name):
                        ready += 1
            finally:
                file.unlink()
    return ready


def sweep(cache: Path) -> None:
    """Deletes what `spread` left in a process that was killed."""
    for file in cache.glob(f"prefixes/*/{_PASSING}*"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > _PASSING_SECONDS:
                file.unlink()


def _client(address: Address) -> httpx2.AsyncClient:
    assert address.key
    return httpx2.AsyncClient(
        base_url=address.url.removesuffix("/v1"),
        headers={"Authorization": f"Bearer {address.key.get_secret_value()}"},
        trust_env=False,
        timeout=None,
    )


async def _slot(http: httpx2.AsyncClient, slot: int, action: str, file: str) -> bool:
    reply = await http.post(f"/slots/{slot}?action={action}", json={"filename": file})
    return reply.is_success


async def _read(http: httpx2.AsyncClient, messages: Sequence[Message]) -> int:
    """In the first slot. Gives the number of tokens."""
    said = [{"role": message.role, "content": message.text} for message in messages]
    question = {"messages": [*said, {"role": "user", "content": ""}], "max_tokens": 1, "id_slot": 0}
    reply = (await http.post("/v1/chat/completions", json=question)).raise_for_status()
    return int(reply.json()["usage"]["prompt_tokens"])


def _short_hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:24]
