"""Downloads, against a mirror on loopback."""

import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import PurePosixPath

import pytest

import kgneg
from kgneg import datasets


@pytest.fixture
def mirror(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            if self.path not in server.files:
                self.send_error(404)
                return
            self.send_response(200)
            self.end_headers()
            self.wfile.write(server.files[self.path])

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


TINY = datasets.PublicDataset(
    "", "", "me/repo", "abc", {"x/t.tsv": hashlib.sha256(b"right").hexdigest()}
)


def test_a_file_is_fetched_once_and_again_if_damaged(mirror, tmp_path):
    mirror.files["/me/repo/abc/x/t.tsv"] = b"right"
    path = datasets.download(TINY, tmp_path, mirror.url)
    assert datasets.download(TINY, tmp_path, mirror.url) == path
    assert len(mirror.requests) == 1
    path.write_text("damaged")
    assert datasets.download(TINY, tmp_path, mirror.url).read_bytes() == b"right"


@pytest.mark.parametrize(
    ("files", "complaint"), [({"/me/repo/abc/x/t.tsv": b"rig"}, "checksum"), ({}, "404")]
)
def test_a_bad_download_leaves_nothing(mirror, tmp_path, files, complaint):
    mirror.files.update(files)
    with pytest.raises(kgneg.SourceError, match=complaint):
        datasets.download(TINY, tmp_path, mirror.url)
    assert list(tmp_path.iterdir()) == []


def test_the_command_checks_what_a_mirror_sends(mirror, cli):
    turing = datasets.catalogue()["turing"]
    mirror.files[f"/{turing.repository}/{turing.commit}/{next(iter(turing.files))}"] = b"other"
    done = cli("fetch", "turing", "--mirror", mirror.url, "--cache", "cache")
    assert (done.returncode, "fails its checksum" in done.stderr) == (1, True)
    assert "Did you mean 'turing'" in cli("fetch", "turring", "--mirror", mirror.url).stderr


def test_every_checksum_matches_the_public_file(mirror, public_data):
    contents = (
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for path in public_data.rglob("*")
        if path.is_file()
    )
    by_checksum = {hashlib.sha256(content).hexdigest(): content for content in contents}
    for name, dataset in datasets.catalogue().items():
        for path, checksum in dataset.files.items():
            mirror.files[f"/{dataset.repository}/{dataset.commit}/{path}"] = by_checksum[checksum]
        fetched = kgneg.fetch(name, cache="cache", mirror=mirror.url)
        files = list(fetched.iterdir()) if fetched.is_dir() else [fetched]
        assert {file.name for file in files} == {PurePosixPath(p).name for p in dataset.files}
