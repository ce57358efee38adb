"""Twelve independent files from a model of fixed latency: in parallel, and one at a time."""

import argparse
import json
import os
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benchmarks.briefs import build
from benchmarks.product import scratch_home
from benchmarks.results import Panel, add_results_option, bars_of, publish

_PATHS = [f"parts/part{number}.py" for number in range(12)]
_PLAN = {
    "title": "Parts",
    "files": [{"path": path} for path in _PATHS],
    "requirements": [{"text": "It has parts.", "fixed": True}],
    "entry": {"style": "library", "module": "parts"},
}


class _Model(BaseHTTPRequestHandler):
    latency = 0.0

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wanted = re.findall(r"^## (parts/\S+)", request["messages"][-1]["content"], re.MULTILINE)
        files = "".join(f'<file path="{path}">\nSIZE = 1\n</file>\n' for path in wanted)
        choice = {"delta": {"role": "assistant", "content": files or json.dumps(_PLAN)}}
        chunk = json.dumps({"choices": [{**choice, "index": 0, "finish_reason": "stop"}]})
        time.sleep(self.latency)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {chunk}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


def _writing_seconds(port: int) -> float:
    options = ["--kind", "python", "--no-test", "--provider", "compatible", "--model", "fixed"]
    options += ["--base-url", f"http://127.0.0.1:{port}/v1"]
    with scratch_home() as home:
        result = build({"description": "Twelve parts"}, home, options)
    if result["usage"]["calls"] != 1 + len(_PATHS):
        raise SystemExit(f"The run did not make one call a file: {result}")
    return float(result["phases"]["build"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latency", type=float, default=3.0, help="seconds a call")
    add_results_option(parser, "parallel")
    arguments = parser.parse_args()
    _Model.latency = arguments.latency
    os.environ["REPOWRIGHT_SANDBOX"] = "none"
    with ThreadingHTTPServer(("127.0.0.1", 0), _Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        parallel = _writing_seconds(server.server_port)
        os.environ["REPOWRIGHT_PARALLEL_CALLS"] = "1"
        serial = _writing_seconds(server.server_port)
        server.shutdown()
    seconds, ratio = {"parallel": parallel, "serial": serial}, round(parallel / serial, 2)
    results = {"latency": arguments.latency, "seconds": seconds, "ratio": ratio}
    panel = Panel(f"Seconds to write twelve files: a ratio of {ratio}", bars_of(seconds))
    publish(arguments.results, results, "Parallel files", [panel])


if __name__ == "__main__":
    main()
