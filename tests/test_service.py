"""HTTP requests: compression, limits and proxies, against servers on loopback."""

import gzip
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import pytest
from serving import local_server

import kgneg
from kgneg.sources import service


@contextmanager
def answering(body, delay=0, **headers):
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self)
            self.rfile.read(int(self.headers["Content-Length"]))
            time.sleep(delay)
            self.send_response(200)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with local_server(Handler) as url:
        yield url, requests


def ask(url):
    return service.Service(url, None).ask("query", bytes)


def test_gzip_is_decoded_and_the_limit_is_on_the_decoded_size(monkeypatch):
    with answering(gzip.compress(b"a" * 5_000), Content_Encoding="gzip") as (url, _):
        assert ask(url) == b"a" * 5_000
        monkeypatch.setattr(service, "_MAX_BYTES", 1_000)
        with pytest.raises(service.TooMuchError, match="is over"):
            ask(url)


def test_a_time_out_is_not_retried(monkeypatch):
    monkeypatch.setattr(service, "TIMEOUT", 0.05)
    with answering(b"", 0.2) as (url, _), pytest.raises(service.TooMuchError, match="no answer"):
        ask(url)


def test_the_environments_proxy_is_used_except_for_loopback(monkeypatch):
    with answering(b"proxy") as (proxy, requests), answering(b"direct") as (url, _):
        monkeypatch.setenv("no_proxy", "other.invalid")
        monkeypatch.setenv("http_proxy", proxy.replace("//", "//me:p%40ss@"))
        assert ask(url) == b"direct"
        monkeypatch.setattr(service, "_LOOPBACK", ())
        assert ask(url) == b"proxy"
        assert (requests[0].path, requests[0].headers["Proxy-Authorization"]) == (
            url,
            "Basic bWU6cEBzcw==",
        )
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert ask(url) == b"direct"
        monkeypatch.setenv("no_proxy", "other.invalid")
        monkeypatch.setenv("http_proxy", proxy.replace("http", "socks5"))
        with pytest.raises(kgneg.UsageError, match="Set http_proxy"):
            ask(url)
