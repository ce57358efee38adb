import json
import sys
from contextlib import contextmanager
from xml.etree import ElementTree

from benchmarks.product import scratch_home
from benchmarks.scale import growth
from benchmarks.scale.__main__ import main
from engine.core.settings import load_settings


def test_the_ratio_is_of_the_timed_work_alone(monkeypatch):
    clock = [0]
    monkeypatch.setattr(growth, "perf_counter", lambda: clock[0])

    @contextmanager
    def stage(size):
        def one_round():
            for job, seconds in ((None, 500), ("flat", 1), ("square", size**2)):
                clock[0] += seconds
                yield job

        yield one_round

    found = growth.growth(stage, 2, repeats=3)
    assert {job: it["ratio"] for job, it in found.items()} == {"flat": 1, "square": 100}
    assert found["square"]["ms"] == (4_000, 400_000)


def test_it_prints_and_writes_its_figures_with_a_chart(monkeypatch, tmp_path, capsys):
    path = tmp_path / "new" / "scale.json"
    monkeypatch.setattr("os.environ", {"REPOWRIGHT_CACHE": str(tmp_path / "cache")})
    monkeypatch.setattr(sys, "argv", ["scale", "--part=events", "--repeats=1", f"--results={path}"])
    main()
    results = json.loads(path.read_bytes())
    assert results == json.loads(capsys.readouterr().out)
    assert results["events"]["one tick"]["sizes"] == [500, 5000]
    assert set(results["events"]) <= set(
        ElementTree.parse(path.with_suffix(".svg")).getroot().itertext()
    )


def test_a_benchmark_stays_out_of_the_users_store(monkeypatch, tmp_path):
    (tmp_path / ".env").write_text(f"REPOWRIGHT_DATABASE_URL=sqlite:///{tmp_path}/own.sqlite3\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.environ", {})
    assert load_settings().database_url
    with scratch_home() as home:
        assert (load_settings().home, load_settings().database_url) == (home, None)
