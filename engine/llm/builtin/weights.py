"""Getting a model's GGUF file into the cache, once."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from ...core.cancel import CancelToken
from ...core.errors import ModelError
from ...core.events import Notify
from ...core.settings import environment
from . import machine
from .child import Child
from .names import FALLBACK, checked_model, default_model, is_file, quantisation_of

_ASK_AGAIN_SECONDS = 24 * 3600
_WRITABLE_QUANTISATIONS = ("Q8_0", "Q5_1", "Q5_0", "Q4_1", "Q4_0")
_NETWORK_VARIABLES = ("HF_", "SSL_CERT_", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")


class _Refused(ModelError):
    """The hub does not give this model to this machine."""


class _Unreachable(ModelError):
    """The hub gave no answer, or broke off."""


def find_weights(
    model: str | None, cache: Path, notify: Notify, cancel: CancelToken
) -> tuple[str, Path]:
    """The name and the file of `model`, or of the best default that can be had."""
    if model and is_file(model):
        return Path(model).name, Path(checked_model(model))
    try:
        if model:
            return model, _fetch(model, cache, notify, cancel)
        return _find_default(cache, notify, cancel)
    except OSError as error:
        raise ModelError(
            f"The model cannot be stored in {cache} ({error.strerror}). "
            "Set REPOWRIGHT_CACHE to a writable folder with room."
        ) from None


def downloaded(model: str | None, cache: Path) -> str | None:
    """`model`, or else the default or its fallback, if that runs with nothing to fetch."""
    names = [model] if model else [default_model(machine.memory()), FALLBACK]
    return next((name for name in names if is_file(name) or _cached(name, cache)), None)


def _find_default(cache: Path, notify: Notify, cancel: CancelToken) -> tuple[str, Path]:
    model = default_model(machine.memory())
    folder = _folder(model, cache)
    missed = folder.with_name(f"{folder.name}.missed")
    has_fallback = _cached(FALLBACK, cache) is not None
    missed_lately = missed.exists() and time.time() - missed.stat().st_mtime < _ASK_AGAIN_SECONDS
    if _cached(model, cache) or not (missed_lately and has_fallback):
        try:
            return model, _fetch(model, cache, notify, cancel)
        except _Refused:
            missed.touch()
        except _Unreachable:
            if not has_fallback:
                raise
            missed.touch()
    notify("notice", f"Hugging Face did not provide {model}, so {FALLBACK} runs instead.")
    return FALLBACK, _fetch(FALLBACK, cache, notify, cancel)


def _folder(model: str, cache: Path) -> Path:
    repo = model.partition(":")[0]
    return cache / "models" / f"{repo.replace('/', '--')}--{quantisation_of(model)}"


def _cached(model: str, cache: Path) -> Path | None:
    """Of a model in several files, llama.cpp wants the first."""
    return min(_folder(model, cache).glob("*.gguf"), default=None)


def _fetch(model: str, cache: Path, notify: Notify, cancel: CancelToken) -> Path:
    if path := _cached(model, cache):
        return path
    folder = _folder(model, cache)
    with _workshop(folder, notify, cancel) as work:
        if not _cached(model, cache):
            source, ready = work / "source", work / "ready"
            source.mkdir()
            ready.mkdir()
            files = _download(model, source, notify, cancel)
            if is_file(files[0].name):
                for file in files:
                    file.rename(ready / file.name)
            else:
                _convert(model, source, ready / "model.gguf", notify, cancel)
            shutil.rmtree(folder, ignore_errors=True)
            ready.rename(folder)
    return min(folder.glob("*.gguf"))


@contextmanager
def _workshop(folder: Path, notify: Notify, cancel: CancelToken) -> Iterator[Path]:
    """An empty folder beside `folder`, held by one run at a time in all processes."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_name(f"{folder.name}.lock"))
    waiting = False
    while not lock.is_locked:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if not waiting:
                notify("activity", "Waiting for another run to download the model")
            waiting = True
            cancel.sleep(0.2)
    work = folder.with_name(f"{folder.name}.partial")
    try:
        shutil.rmtree(work, ignore_errors=True)  # left by a process that was killed
        work.mkdir()
        yield work
    finally:
        shutil.rmtree(work, ignore_errors=True)
        lock.release()


def _download(model: str, folder: Path, notify: Notify, cancel: CancelToken) -> list[Path]:
    repo, _, tag = model.partition(":")
    variables = {
        name: value
        for name, value in environment().items()
        if name.upper().startswith(_NETWORK_VARIABLES)
    }
    child = Child(
        "download",
        {
            "repo": repo,
            "quantisations": [tag] if tag else ["Q8_0", "Q4_K_M", "Q4_0", "F16"],
            "convertible": quantisation_of(model) in _WRITABLE_QUANTISATIONS,
            "folder": str(folder),
        },
        {**variables, "HF_HUB_DISABLE_PROGRESS_BARS": "1", "HF_HUB_DISABLE_TELEMETRY": "1"},
    )
    total = 0
    files: list[Path] = []
    try:
        for report in child.reports(f"Downloading {repo}", cancel):
            match report:
                case {"total": total}:
                    notify("notice", f"Downloading {repo} ({_size(total)}). This happens once.")
                case {"done": done}:
                    notify("activity", f"Downloading {repo}", done=done, total=total, unit="bytes")
                    files = [Path(file) for file in report.get("files", ())]
                case {"refused": status}:
                    raise _Refused(
                        f"Hugging Face refused {repo} (HTTP {status}). Check the name, "
                        "or set HF_TOKEN if the model is private or gated."
                    )
                case {"unreachable": cause}:
                    raise _Unreachable(
                        f"{repo} could not be downloaded from Hugging Face ({cause}). "
                        "Check the connection, or give a .gguf file as the model."
                    )
                case {"unusable": reason}:
                    raise _Refused(f"{model} cannot be run: {reason}. Name a GGUF repository.")
                case {"needed": needed}:
                    raise ModelError(
                        f"{repo} needs {_size(needed)} of free disk space. "
                        "Make room, or set REPOWRIGHT_CACHE to a folder on another disk."
                    )
    finally:
        child.stop()
    return files


def _convert(model: str, source: Path, target: Path, notify: Notify, cancel: CancelToken) -> None:
    repo, quantisation = model.partition(":")[0], quantisation_of(model)
    child = Child(
        "convert", {"source": str(source), "target": str(target), "quantisation": quantisation}
    )
    try:
        for report in child.reports(f"Converting {repo}", cancel):
            notify("activity", f"Preparing {repo} for this machine", **report)
    finally:
        child.stop()


def _size(count: int) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{max(count / 1e6, 1):.0f} MB"
