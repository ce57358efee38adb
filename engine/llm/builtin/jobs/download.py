"""Picks a hub repository's files and downloads them."""

import contextlib
import errno
import json
import re
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from huggingface_hub import HfApi, get_hf_file_metadata, hf_hub_download, hf_hub_url
from huggingface_hub.errors import HfHubHTTPError

_ANSWER_SECONDS = 10
_REFUSALS = (401, 403, 404, 451)
_SHARD = re.compile(r"-\d{5}-of-\d{5}\.gguf$")
_WEIGHTS = re.compile(r"model(-\d+-of-\d+)?\.safetensors")
_UNCONVERTED_FEATURES = ("rope_scaling", "attention_bias", "mlp_bias", "quantization_config")
_DESCRIPTIONS = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")


def pick_files(names: list[str], quantisations: list[str]) -> list[str]:
    """One GGUF model, in the first of `quantisations` that there is; else what converts to one."""
    ggufs = sorted(name for name in names if name.endswith(".gguf") and "mmproj" not in name)
    for quantisation in quantisations:
        tag = re.compile(rf"(^|[-./]){re.escape(quantisation)}[-./]", re.IGNORECASE)
        if matches := [name for name in ggufs if tag.search(name)]:
            first = min(matches, key=len)
            stem = _SHARD.sub("", first)
            return [name for name in matches if _SHARD.sub("", name) == stem]
    if weights := [name for name in names if _WEIGHTS.fullmatch(name)]:
        return [name for name in _DESCRIPTIONS if name in names] + sorted(weights)
    return []


def _bytes_in(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(FileNotFoundError):  # renamed as it completed
            total += path.stat().st_size if path.is_file() else 0
    return total


def _download(
    report: Callable[..., None],
    repo: str,
    quantisations: list[str],
    convertible: bool,
    folder: Path,
) -> None:
    info = HfApi().model_info(repo, timeout=_ANSWER_SECONDS)
    names = pick_files([file.rfilename for file in info.siblings or ()], quantisations)
    converts = not any(name.endswith(".gguf") for name in names)
    if not names or (converts and not convertible):
        report(unusable=f"it has no {quantisations[0]} GGUF file, nor weights that convert to one")
        return

    def fetch(name: str) -> str:
        return hf_hub_download(repo, name, revision=info.sha, local_dir=folder)

    if converts and (reason := _unconvertible(names, fetch)):
        report(unusable=reason)
        return
    urls = [hf_hub_url(repo, name, revision=info.sha) for name in names]
    total = sum(get_hf_file_metadata(url, timeout=_ANSWER_SECONDS).size or 0 for url in urls)
    needed = int(total * 1.6) if converts else total
    if needed > shutil.disk_usage(folder).free:
        report(needed=needed)
        return
    report(total=total)
    with ThreadPoolExecutor(1) as pool:
        download = pool.submit(lambda: [fetch(name) for name in names])
        # Bytes on disk measure progress alike for each of the hub's ways to transfer a file.
        while not wait([download], timeout=1).done:
            report(done=min(_bytes_in(folder), total))
    report(done=total, files=download.result())


def _unconvertible(names: list[str], fetch: Callable[[str], str]) -> str | None:
    """Judged from the small files, before gigabytes are spent."""
    if not {"config.json", "tokenizer.json"} <= set(names):
        return "it lacks config.json or tokenizer.json"
    config = json.loads(Path(fetch("config.json")).read_bytes())
    if config.get("model_type") != "llama" or any(map(config.get, _UNCONVERTED_FEATURES)):
        return "only plain Llama-architecture weights can be converted"
    splitter = json.loads(Path(fetch("tokenizer.json")).read_bytes()).get("pre_tokenizer") or {}
    if [step["type"] for step in splitter.get("pretokenizers", ())] != ["Digits", "ByteLevel"]:
        return "only weights with SmolLM's kind of tokenizer can be converted"
    return None


def run(
    report: Callable[..., None], repo: str, quantisations: list[str], convertible: bool, folder: str
) -> None:
    try:
        _download(report, repo, quantisations, convertible, Path(folder))
    except Exception as error:
        # The hub's client wraps some failures, and their texts may hold signed addresses.
        cause = error if isinstance(error, HfHubHTTPError) else error.__cause__
        if isinstance(cause, HfHubHTTPError) and cause.response.status_code in _REFUSALS:
            report(refused=cause.response.status_code)
        elif isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        else:
            report(unreachable=type(error).__name__)
