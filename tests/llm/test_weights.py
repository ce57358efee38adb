"""Downloads, against a stand-in for the hub."""

import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from engine.core.errors import Cancelled, ModelError
from engine.llm.builtin import machine
from engine.llm.builtin.jobs.download import pick_files
from engine.llm.builtin.names import FALLBACK, default_model
from engine.llm.builtin.weights import find_weights
from tests.standins.hub import Hub
from tests.standins.loopback import dead_origin

WEIGHTS = b"GGUF" + bytes(3_000_000)
REPO = {"README.md": b"", "tiny-Q4_K_M.gguf": b"GGUF coarse", "tiny-Q8_0.gguf": WEIGHTS}
DEFAULT = default_model(machine.memory())
DEFAULT_REPO = DEFAULT.partition(":")[0]


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def find(run, cache, monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("HF_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def find(model, origin):
        monkeypatch.setenv("HF_ENDPOINT", origin)
        return find_weights(model, cache, run.notify, run.cancel)

    return find


def large_files(cache):
    return [path for path in cache.rglob("*") if path.is_file() and path.stat().st_size > 1000]


def test_a_model_is_announced_downloaded_once_and_then_works_offline(run, find, cache):
    with Hub({"acme/tiny": REPO}) as hub, ThreadPoolExecutor(2) as pool:
        first, second = pool.map(find, ["acme/tiny"] * 2, [hub.origin] * 2)
    with dead_origin() as origin:
        assert find("acme/tiny", origin) == first == second
    assert first[1].read_bytes() == WEIGHTS
    assert large_files(cache) == [first[1]]
    assert sum(method == "GET" and ".gguf" in path for method, path in hub.requests) == 1
    notice, *progress = [event for event in run.events if "Downloading" in event[1]]
    assert notice[:2] == ("notice", "Downloading acme/tiny (3 MB). This happens once.")
    assert progress[-1][2]["done"] == progress[-1][2]["total"] == len(WEIGHTS)


def test_the_default_runs_where_the_hub_has_it(run, find):
    with Hub({DEFAULT_REPO: REPO, FALLBACK: REPO}) as hub:
        assert find(None, hub.origin)[0] == DEFAULT
    assert FALLBACK not in repr(run.events)


def test_a_refused_default_falls_back_and_is_asked_for_again_only_later(run, find, cache):
    with Hub({FALLBACK: REPO}) as hub:
        assert find(None, hub.origin)[0] == FALLBACK
        hub.requests.clear()
        assert find(None, hub.origin)[0] == FALLBACK
        assert hub.requests == []
        assert sum(f"{FALLBACK} runs instead" in notice for notice in run.notices) == 2
        (marker,) = cache.rglob("*.missed")
        os.utime(marker, (0, 0))
        with dead_origin() as origin:
            assert find(None, origin)[0] == FALLBACK
        os.utime(marker, (0, 0))
        hub.repos[DEFAULT_REPO] = REPO
        assert find(None, hub.origin)[0] == DEFAULT


def test_a_named_model_never_falls_back(find):
    with Hub({FALLBACK: REPO}) as hub, pytest.raises(ModelError, match="refused acme/typo"):
        find("acme/typo", hub.origin)


def test_no_network_and_no_cache_is_said_plainly(find):
    with dead_origin() as origin, pytest.raises(ModelError, match="Check the connection"):
        find(None, origin)


def test_weights_that_cannot_be_converted_are_not_downloaded(find):
    config = json.dumps({"model_type": "bert"}).encode()
    files = {"config.json": config, "tokenizer.json": b"{}", "model.safetensors": WEIGHTS}
    with Hub({"acme/bert": files}) as hub, pytest.raises(ModelError, match="Llama-architecture"):
        find("acme/bert", hub.origin)
    assert not any("safetensors" in path for _, path in hub.requests)


def test_a_cancelled_download_leaves_nothing(run, find, cache):
    def cancel_at_first_progress(kind, text, /, **data):
        if "done" in data:
            threading.Timer(0.2, run.cancel.cancel).start()

    run.notify = cancel_at_first_progress
    with Hub({"acme/tiny": REPO}, stall=3600) as hub:
        with pytest.raises(Cancelled):
            find("acme/tiny", hub.origin)
        assert hub.hung_up.wait(10)
    assert [path.suffix for path in (cache / "models").iterdir()] in ([], [".lock"])


SHARDS = ["m-q4_k_m-00001-of-00002.gguf", "m-q4_k_m-00002-of-00002.gguf"]


@pytest.mark.parametrize(
    ("names", "picked"),
    [
        ([*SHARDS, "m-q4_k_m.gguf"], ["m-q4_k_m.gguf"]),
        ([*SHARDS, "mmproj-Q8_0.gguf", "m-IQ8_0.gguf"], SHARDS),
        (["m.Q4_K_M.gguf", "m.Q8_0.gguf"], ["m.Q8_0.gguf"]),
        (["config.json", "model.safetensors", "x.bin"], ["config.json", "model.safetensors"]),
        (["pytorch_model.bin"], []),
    ],
)
def test_one_model_is_picked_from_a_repository(names, picked):
    assert pick_files(names, ["Q8_0", "Q4_K_M"]) == picked


def test_the_default_suits_the_memory():
    assert "1.5B" in default_model(8 * machine.GIB)
    assert "7B" in default_model(16 * 10**9)
