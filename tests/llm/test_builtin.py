"""The real llama.cpp, with a real model that is downloaded into the shared cache once."""

import asyncio
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx
import psutil
import pytest
from pydantic import BaseModel

from engine.core.errors import Cancelled, ModelError, ReplyError
from engine.llm import Message, transport
from engine.llm.builtin import server
from engine.llm.builtin.slots import SLOTS
from engine.llm.builtin.weights import find_weights
from engine.llm.transport import stream_reply
from engine.llm.wire import Dialect, Request
from tests.llm.conftest import KEY, QUESTION, TOOLS, answered, ask, converse
from tests.llm.test_threads import together

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITAL = [Message(role="user", text="What is the capital of France? Answer in one sentence.")]
WORD = "root ::= [a-z]{12}"
ENDLESS = 'root ::= "la " root'


class Answer(BaseModel):
    yes: bool


@pytest.fixture(autouse=True)
def no_server_left():
    yield
    server.stop_idle_servers()


def servers(parent=None):
    children = psutil.Process(parent).children()
    return [c for c in children if c.status() != "zombie" and "jobs/main.py" in c.cmdline()[-1]]


def test_the_converted_model_answers_freely_and_under_constraints(run):
    with run.open(provider="builtin", model=TINY) as model:
        assert model.profile.grammar
        assert "Paris" in ask(model, CAPITAL, max_tokens=60)
        Answer.model_validate_json(ask(model, CAPITAL, schema=Answer))
        words = [ask(model, grammar=WORD, attempt=attempt) for attempt in range(4)]
        assert all(re.fullmatch("[a-z]{12}", word) for word in words)
        assert len(set(words)) > 1
        with pytest.raises(ReplyError, match="cut off at 8 tokens"):
            ask(model, grammar=ENDLESS, max_tokens=4)
        with pytest.raises(ModelError, match="too long"):
            ask(model, [Message(role="user", text="1234567890" * 1000)])
    assert (run.spent().model, run.spent().cost_usd) == (TINY, 0)
    assert run.spent().input_tokens > 100


@pytest.mark.full
@pytest.mark.parametrize("name", [TINY, f"{TINY}:Q5_0"])
def test_a_fresh_download_converts_to_a_working_model(run, tmp_path, name):
    run.settings = run.settings.model_copy(update={"cache": tmp_path / "cache"})
    with run.open(provider="builtin", model=name) as model:
        assert "Paris" in ask(model, CAPITAL, max_tokens=60)
    assert run.notices == [f"Downloading {TINY} (271 MB). This happens once."]
    assert list(run.settings.cache.rglob("*.safetensors")) == []


def test_the_server_starts_late_is_shared_and_ends_when_idle(run, monkeypatch):
    monkeypatch.setattr(server, "_SPARE_MEMORY", 0)
    with run.open(provider="builtin", model=TINY) as model:
        assert servers() == []
        word = ask(model, grammar=WORD)
        (first,) = servers()
    monkeypatch.setattr(server, "_IDLE_SECONDS", 0.1)
    with run.open(provider="builtin", model=TINY) as model:
        ask(model, grammar=WORD, attempt=1)
        assert servers() == [first]
    first.wait(30)
    with run.open(provider="builtin", model=TINY) as model:
        assert ask(model, grammar=WORD) == word
        assert servers() == []


def test_a_shared_prefix_is_read_once(run):
    prefix = "Remember this list. " + "apple pear plum " * 60
    _, path = find_weights(TINY, run.settings.cache, run.notify, run.cancel)
    with server.shared_server(TINY, path, path.parent) as running:
        address = running.address(run.notify, run.cancel)
        for text in (f"{prefix} First?", "Something else.", f"{prefix} Last?"):
            request = Request(model=TINY, messages=(Message(role="user", text=text),), max_tokens=1)
            reply = asyncio.run(stream_reply(address, request, Dialect(), 60, len))
    assert reply.cached_tokens > 0.9 * reply.input_tokens


def test_a_fixed_prefix_is_kept_on_disk_for_the_next_server(run, tmp_path, monkeypatch):
    _, path = find_weights(TINY, run.settings.cache, run.notify, run.cancel)
    run.settings = run.settings.model_copy(update={"cache": tmp_path / "cache"})
    examples = Message(role="system", text="Remember: " + "apple pear plum " * 30, fixed=True)
    replies = []

    async def noted(*arguments):
        replies.append(await stream_reply(*arguments))
        return replies[-1]

    def in_a_new_server(call, question):
        with run.open(model=str(path)) as model:
            call(model, [examples, Message(role="user", text=question)], grammar=WORD)
        server.stop_idle_servers()
        assert replies[-1].cached_tokens > 0.8 * replies[-1].input_tokens
        (kept,) = (tmp_path / "cache" / "prefixes").glob("*/*")
        return kept, kept.stat().st_ino, kept.read_bytes()

    monkeypatch.setattr(transport, "stream_reply", noted)
    written = in_a_new_server(ask, "A secret?")
    # Loaded, not read and saved again.
    assert in_a_new_server(partial(converse, tools=()), "Another?") == written
    kept, _, data = written
    kept.write_bytes(data[:100])
    assert in_a_new_server(ask, "Something else entirely?")[2] == data  # so no question is in it


def test_turns_are_taken_under_a_grammar_with_tools_in_plain_text(run):
    call = 'root ::= "<function=view><parameter=path>" [a-z]{12} "</parameter></function>"'
    with run.open(provider="builtin", model=TINY) as model:
        turns = [converse(model, tools=TOOLS[:1], grammar=call, attempt=n) for n in range(3)]
        history = answered(QUESTION, turns[0], "Empty.")
        cut = converse(model, history, tools=TOOLS[:1], grammar=ENDLESS, max_tokens=4)
    assert len({turn.message.calls[0].arguments["path"] for turn in turns}) > 1
    assert cut.cut_off
    assert cut.message.text.startswith("la")


def test_calls_from_many_threads_queue_outside_the_time_out(run, monkeypatch):
    flying, counts = [], []

    async def counted(*arguments):
        flying.append(None)
        counts.append(len(flying))
        reply = await stream_reply(*arguments)
        flying.pop()
        return reply

    monkeypatch.setattr(transport, "stream_reply", counted)
    with run.open(provider="builtin", model=TINY) as model:
        words = together(lambda messages: ask(model, messages, grammar='root ::= "ok"'), 8)
        assert len(servers()) == 1
    assert (words, counts) == (["ok"] * 8, [1] * 8)


def test_calls_with_one_opening_run_together_and_read_it_once(run, monkeypatch):
    opening = Message(role="system", text="Remember: " + "apple pear plum " * 30, shared=True)
    _, path = find_weights(TINY, run.settings.cache, run.notify, run.cancel)
    run.settings = run.settings.model_copy(update={"cache": run.settings.home / "cache"})
    left = run.settings.cache / "prefixes" / "other-weights" / "passing-left-by-a-kill"
    left.parent.mkdir(parents=True)
    left.touch()
    os.utime(left, (0, 0))
    all_in, replies = asyncio.Barrier(SLOTS), []

    async def noted(*arguments):
        await asyncio.wait_for(all_in.wait(), 60)
        replies.append(await stream_reply(*arguments))
        return replies[-1]

    def spell(number):
        question = [opening, Message(role="user", text=f"{number}?")]
        return ask(model, question, grammar=f'root ::= "{number} plums"')

    monkeypatch.setattr(transport, "stream_reply", noted)
    with run.open(model=str(path)) as model, ThreadPoolExecutor(SLOTS) as pool:
        assert list(pool.map(spell, range(SLOTS))) == [f"{n} plums" for n in range(SLOTS)]
    assert all(reply.cached_tokens > 0.8 * reply.input_tokens for reply in replies)
    assert list(run.settings.cache.glob("prefixes/*/*")) == []  # it is the user's text


@pytest.mark.full
def test_calls_share_the_window_and_then_one_has_it_all(run, monkeypatch):
    monkeypatch.setattr(server, "WINDOW", 2048)
    # Eight copies would not fit.
    opening = Message(role="system", text="1234567890" * 40, shared=True)
    with run.open(provider="builtin", model=TINY) as model:
        words = together(lambda messages: ask(model, [opening, *messages], grammar=WORD), SLOTS)
        assert [len(word) for word in words] == [12] * SLOTS
        long = [Message(role="user", text="0987654321" * 170)]  # a token for each digit
        assert ask(model, long, grammar='root ::= "ok"') == "ok"
    assert run.notices == []


def test_the_server_is_private_and_is_restarted_after_a_crash(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    _, path = find_weights(TINY, run.settings.cache, run.notify, run.cancel)
    with run.open(model=str(path)) as model:
        ask(model, grammar=WORD)
        (child,) = servers()
        assert KEY not in repr(child.environ())
        ((host, port),) = [c.laddr for c in child.net_connections() if c.status == "LISTEN"]
        assert host == "127.0.0.1"
        url = f"http://{host}:{port}/v1/chat/completions"
        assert httpx.post(url, json={}, trust_env=False).status_code == 401
        child.kill()
        assert re.fullmatch("[a-z]{12}", ask(model, grammar=WORD, attempt=1))
        assert servers() != [child]


def test_cancel_frees_the_server_for_the_next_run(run):
    def cancel_once_it_writes(kind, text, /, **data):
        if data.get("tokens"):
            threading.Thread(target=run.cancel.cancel).start()

    run.notify = cancel_once_it_writes
    following = type(run)(run.settings.model_copy(update={"model_timeout": 60}))
    with run.open(provider="builtin", model=TINY) as model:
        with pytest.raises(Cancelled):
            ask(model, grammar=ENDLESS, max_tokens=8000)
        with following.open(provider="builtin", model=TINY) as same:
            assert ask(same, grammar='root ::= "free"') == "free"
    ((_, reply, usage),) = run.calls
    assert reply is None
    assert usage.output_tokens > 0


def test_the_server_dies_with_a_parent_that_is_killed(run):
    _, path = find_weights(TINY, run.settings.cache, run.notify, run.cancel)
    code = (
        "import pathlib, sys\n"
        "from engine.core.cancel import CancelToken\n"
        "from engine.llm.builtin.server import shared_server\n"
        "with shared_server('tiny', pathlib.Path(sys.argv[1]), pathlib.Path()) as server:\n"
        "    server.address(lambda *_: None, CancelToken())\n"
        "    print('ready', flush=True)\n"
        "    sys.stdin.read()\n"
    )
    with subprocess.Popen(
        [sys.executable, "-c", code, path],
        cwd=Path(__file__).parents[2],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as parent:
        assert parent.stdout.readline() == b"ready\n"
        (child,) = servers(parent.pid)
        parent.kill()
    # Where nothing reaps orphans, a dead one stays as a zombie.
    for _ in range(100):
        if not psutil.wait_procs([child], timeout=0.1)[1] or child.status() == "zombie":
            return
    child.kill()
    pytest.fail("The server outlived its parent.")


def test_a_damaged_file_is_reported(run, tmp_path):
    path = tmp_path / "damaged.gguf"
    path.write_bytes(b"GGUF" + bytes(100))
    with (
        run.open(model=str(path)) as model,
        pytest.raises(ModelError, match=r"Loading damaged\.gguf failed \(.*error loading model"),
    ):
        ask(model)
    assert servers() == []
