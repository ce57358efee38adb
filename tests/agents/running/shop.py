"""The project on which the tools work: a module, a server and a page."""

from engine.core.tree import File

SERVER = """
import os, time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from shop.cart import RATE

class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if self.path == "/die":
            print("out of luck")
            os._exit(3)
        if self.path == "/stall":
            time.sleep(60)
        if self.path == "/tamper":
            open("tests/test_acceptance.py", "w").close()
            open("shop.db", "w").close()
        self.send_response(500 if self.path == "/broken" else 200)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        if self.path == "/broken":
            print("KeyError: 'price'")
        while self.path == "/events":
            self.wfile.write(b"tick\\n")
            time.sleep(0.1)
        seen = [self.headers[name] for name in ("Content-Type", "X-Key")]
        self.wfile.write(f"{RATE} {self.command} {self.path} {seen} {body}".encode())
    do_POST = do_GET

ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
PAGE = """<!doctype html><title>Jobs</title><h1>Jobs</h1>
<form><label>Job <input></label>
<label>Size <select><option>Small<option value=l>Large</select></label><button>Add</button></form>
<ul></ul><output aria-label=Keys></output><a href=other.html>Next page</a>
<button id=crash onclick="missing()">Crash</button><button disabled>Locked</button>
<button onclick="for (;;);">Freeze</button><script src=app.js></script>
"""
SCRIPT = """console.log("first version");
const find = (selector) => document.querySelector(selector);
find("form").onsubmit = (event) => {
  event.preventDefault();
  const item = find("ul").appendChild(document.createElement("li"));
  item.innerHTML = `${find("input").value} ${find("select").value} <button>Delete</button>`;
  item.lastChild.onclick = () => confirm("Sure?") && item.remove();
};
onkeydown = ({ key }) => void (key.startsWith("Arrow") && find("output").append(key[5]));
"""
ACCEPTANCE = "tests/test_acceptance.py"
TREE = {
    "shop/__init__.py": File(b""),
    "shop/cart.py": File(b"RATE = 1\n"),
    "shop/logo.png": File(b"\x89PNG\0\xff"),
    "shop/prices.json": File(b'{"tea": 2}\n'),
    "server.py": File(SERVER.encode()),
    "index.html": File(PAGE.encode()),
    "app.js": File(SCRIPT.encode()),
    "other.html": File(b"<title>Other</title><p>Hello</p><script src=gone.js></script>"),
    "scripts/test": File(b"#!/bin/sh\necho tested\n", executable=True),
    ACCEPTANCE: File(b"def test_r1():\n    assert False\n"),
}
