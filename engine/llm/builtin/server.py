"""One llama.cpp server per model file, shared by this process's runs and kept warm a while."""

import atexit
import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from itertools import takewhile
from pathlib import Path

import psutil
from pydantic import SecretStr

from ...core.cancel import CancelToken
from ...core.events import Notify
from ..protocol import Message
from ..waiting import client_loop, holding, wait_for
from ..wire import Address
from . import machine
from .child import Child
from .slots import SLOTS, Slots

WINDOW = 8192
_IDLE_SECONDS = 300
_SPARE_MEMORY = 2 * machine.GIB
# By default a thread spins for milliseconds while it waits for the others. On a busy machine
# that takes the core which they need, and makes the model about eight times slower.
_THREAD_SETTINGS = {"GOMP_SPINCOUNT": "1000"}
# With huge pages, the weights load in half the time.
_MEMORY_SETTINGS = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}


class Server:
    def __init__(self, name: str, path: Path, cache: Path) -> None:
        self.users = 0
        self.timer: threading.Timer | None = None
        self._name, self._path, self._cache = name, path, cache
        self._read: set[str] = set()
        self._slots = Slots()
        self._starting = threading.Lock()
        self._running: tuple[Child, Address] | None = None

    def address(self, notify: Notify, cancel: CancelToken) -> Address:
        """Starts the server if it is not running, also after a crash."""
        with holding(self._starting, cancel):
            if not (self._running and self._running[0].alive):
                self.stop()
                notify("activity", f"Loading {self._name}")
                self._running = self._start(cancel)
            return self._running[1]

    @contextmanager
    def ready(
        self, messages: Sequence[Message], purpose: str, notify: Notify, cancel: CancelToken
    ) -> Iterator[Address]:
        """For the length of one call: a slot that has read what it can of `messages`."""
        from . import prefixes

        fixed = list(takewhile(lambda message: message.fixed, messages))
        shared = list(takewhile(lambda message: message.shared, messages))
        opening = prefixes.name_of(shared) if shared else None
        with self._slots.taking(opening, cancel) as (slot, is_alone):
            cancel.check()
            address = self.address(notify, cancel)
            if is_alone and (fixed or shared):
                notify("activity", purpose, tokens=0)
            if is_alone and fixed:
                self._prime(address, fixed, cancel)
            if is_alone and opening:
                folder = prefixes.folder_for(self._cache, self._path)
                count = wait_for(lambda: prefixes.spread(address, folder, shared, WINDOW), cancel)
                self._slots.open_to(opening, count)
            yield address.model_copy(update={"slot": slot})

    def _prime(self, address: Address, messages: Sequence[Message], cancel: CancelToken) -> None:
        """Have the server read `messages`, which start a prompt in every run, from the cache."""
        from . import prefixes

        name = prefixes.name_of(messages)
        if name not in self._read:
            folder = prefixes.folder_for(self._cache, self._path)
            wait_for(lambda: prefixes.load(address, folder, messages), cancel)
            self._read.add(name)

    def stop(self) -> None:
        self._read.clear()
        running, self._running = self._running, None
        if running:
            running[0].stop()

    def _start(self, cancel: CancelToken) -> tuple[Child, Address]:
        from . import prefixes

        prefixes.sweep(self._cache)
        key = secrets.token_urlsafe(32)
        child = Child(
            "serve",
            {
                "path": str(self._path),
                "key": key,
                "window": WINDOW,
                "slots": SLOTS,
                "threads": machine.cores(),
                "cache_mib": min(2048, machine.memory() // 10 // 2**20),
                "prefixes": str(prefixes.folder_for(self._cache, self._path)),
            },
            _THREAD_SETTINGS | _MEMORY_SETTINGS,
        )
        # Importing the client takes about as long as loading the model, and the other core.
        client_loop().call_soon_threadsafe(import_module, "langchain_openai")
        try:
            url = next(child.reports(f"Loading {self._name}", cancel))["url"]
        except BaseException:
            child.stop()
            raise
        return child, Address(provider="builtin", url=f"{url}/v1", key=SecretStr(key))


_lock = threading.RLock()
_servers: dict[Path, Server] = {}


@contextmanager
def shared_server(name: str, path: Path, cache: Path) -> Iterator[Server]:
    with _lock:
        server = _servers.setdefault(path, Server(name, path, cache))
        server.users += 1
        if server.timer:
            server.timer.cancel()
        stop_idle_servers()  # their memory is needed now
    try:
        yield server
    finally:
        with _lock:
            server.users -= 1
            if not server.users:
                # The sandbox comes next, and needs memory more than the next run needs speed.
                roomy = psutil.virtual_memory().available >= _SPARE_MEMORY
                server.timer = threading.Timer(_IDLE_SECONDS if roomy else 0, stop_idle_servers)
                server.timer.daemon = True
                server.timer.start()


@atexit.register
def stop_idle_servers() -> None:
    with _lock:
        for path, server in list(_servers.items()):
            if not server.users:
                if server.timer:
                    server.timer.cancel()
                _servers.pop(path).stop()
