"""A benchmark takes minutes, so its documented command is followed only until it is parsed."""

import re
import runpy
import shlex
import sys
from argparse import ArgumentParser

import pytest
from typer.main import get_command

from engine.cli.commands import app
from tests.driving import ROOT
from tests.manual.pages import code_in_the_manual

# Other tests have imported some benchmarks already, which runpy remarks on.
pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules:RuntimeWarning")

CALLS = sorted(set(re.findall(r"-m (benchmarks\..*)", "\n".join(code_in_the_manual()))))
BUILD_FLAGS = {flag for option in get_command(app).commands["build"].params for flag in option.opts}


class Parsed(BaseException):
    """No benchmark catches it."""


@pytest.fixture
def parsed(monkeypatch):
    """Gives what a command's parser made of its arguments, and those that it passes on."""
    parse = ArgumentParser.parse_known_args

    def stop(parser, arguments=None):
        raise Parsed(*parse(parser, arguments))

    def strictly(parser, arguments=None):
        given, rest = parse(parser, arguments)
        if rest:
            parser.error(f"unknown arguments: {rest}")
        raise Parsed(given, rest)

    def follow(call):
        module, *arguments = shlex.split(re.sub(r"[][]", "", call), comments=True)
        monkeypatch.setattr(sys, "argv", [module, *arguments])
        with pytest.raises(Parsed) as stopped:
            runpy.run_module(module, run_name="__main__")
        return stopped.value.args

    monkeypatch.setattr(ArgumentParser, "parse_known_args", stop)
    monkeypatch.setattr(ArgumentParser, "parse_args", strictly)
    monkeypatch.chdir(ROOT)
    return follow


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.split()[0])
def test_a_documented_command_parses(call, parsed):
    _, passed_on = parsed(call)
    assert {word for word in passed_on if word.startswith("--")} <= BUILD_FLAGS
    named = re.findall(r"(?<!\S)(?:tests|benchmarks)/\S+", call)
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_every_benchmark_is_documented():
    folder = ROOT / "benchmarks"
    commands = {path.parent.name for path in folder.glob("*/__main__.py")}
    commands |= {p.stem for p in folder.glob("*.py") if b"ArgumentParser(" in p.read_bytes()}
    assert commands <= {call.split()[0].split(".")[1] for call in CALLS}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("--size 3", "unknown arguments"),
        ("--repeats 0", "not a whole number above 0"),
        ("--results chart.svg", "must name a file that ends in .json"),
        ("--results README.md/scale.json", "README.md is not a folder that you can write to"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(arguments, said, parsed, capsys):
    with pytest.raises(SystemExit):
        parsed(f"benchmarks.scale {arguments}")
    assert said in capsys.readouterr().err
