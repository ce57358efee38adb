"""llama.cpp's server, on a free loopback port."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import xllamacpp

_WARNINGS_ONLY = 2


def run(
    report: Callable[..., None],
    path: str,
    key: str,
    window: int,
    slots: int,
    threads: int,
    cache_mib: int,
    prefixes: str,
) -> None:
    params = xllamacpp.CommonParams()
    params.model.path = path
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [key]
    params.ui = False
    params.endpoint_slots = False
    params.verbosity = _WARNINGS_ONLY
    params.warmup = False
    params.n_ctx = window
    # The slots draw on one window. Idle, they keep what they have read until the room is needed.
    params.n_parallel = slots
    params.kv_unified = True
    params.cache_idle_slots = False
    # A cancel is noticed only between batches, so a long prompt is read in small ones.
    params.n_batch = params.n_ubatch = 64
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    if _has_only_a_processor():
        # There flash attention writes a fifth slower after 400 tokens, and worse after more.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.cache_prompt = True
    params.cache_ram_mib = cache_mib
    # Below this likeness to the last prompt, earlier ones are searched. The default is so low
    # that the chat template alone can pass it.
    params.slot_prompt_similarity = 0.8
    with suppress(OSError):  # then prompts are only read more slowly
        Path(prefixes).mkdir(parents=True, exist_ok=True)
        params.slot_save_path = f"{prefixes}/"
    server = xllamacpp.Server(params)
    report(url=server.listening_address)
    threading.Event().wait()


def _has_only_a_processor() -> bool:
    processor = xllamacpp.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_CPU
    return all(device["type"] == processor for device in xllamacpp.get_device_info())
