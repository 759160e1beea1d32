"""Real servers on loopback, for the tests."""

import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import kgneg

BASE = "https://example.org/"
MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>"
AWKWARD = ["AC/DC", "AC", "a_b", "a b", "..", "index.html", "x.ttl", "x", ".htaccess", "é" * 200]
CASES = ["entity/ac", "entity/X/y", "Assets/site.css", "entity/x/index-2.html"]
"""Paths that a disk which ignores letter case, or the site, would take for others."""


@contextmanager
def kgneg_serve(*arguments):
    """Yields the server's URL and its process."""
    command = [sys.executable, "-m", "kgneg", "serve", *map(str, arguments), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while "Serving" not in said:
                said += (line := process.stderr.readline())
                assert line, said
            yield re.search(r"Serving (\S+)", said)[1].replace("localhost", "127.0.0.1"), process
        finally:
            process.terminate()
            rest = process.stderr.read()
    assert "Traceback" not in rest, rest


@contextmanager
def local_server(handler):
    """Yields the URL of a server that answers with this handler."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def awkward_store(folder, base=BASE, with_site=True):
    """A store of physicists and awkward names, with its static site beside it in `public`."""
    names = [MARKUP, *AWKWARD]
    (folder / "odd.tsv").write_text("name\tfield\n" + "".join(f"{n}\ttheory\n" for n in names))
    (folder / "odd.nt").write_text(
        f"<javascript:alert(3)> <{base}property/field> <{base}entity/theory> .\n"
        '<javascript:alert(3)> <http://www.w3.org/2000/01/rdf-schema#label> "Mallory" .\n'
        + "".join(
            f"<{base}{path}> <{base}property/field> <{base}entity/theory> .\n" for path in CASES
        )
    )
    sources = ["sample:physicists", folder / "odd.tsv", folder / "odd.nt"]
    kgneg.infer(sources, store=folder / "kb", base_iri=base, min_confidence=0, k=3)
    store = kgneg.Store(folder / "kb")
    if with_site:
        store.export(site=folder / "public")
    return store
