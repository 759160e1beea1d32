"""The review page, with a real server and a real browser."""

import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest
import urllib3
from playwright.sync_api import expect, sync_playwright

import kgneg
from kgneg.curation import serving
from kgneg.store.folder import State

pytestmark = pytest.mark.services
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def store(file):
    table = kgneg.sample("countries").read_text("utf-8").replace("Switzerland", MARKUP)
    kgneg.infer(file("countries.tsv", table), store="kb", completeness=0.9)
    return kgneg.Store("kb")


@contextmanager
def review():
    command = [sys.executable, "-m", "kgneg", "review", "kb", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"Serving (\S+)", process.stderr.readline())[1], process
        finally:
            process.kill()


@pytest.fixture
def page():
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        page, faults = playwright.chromium.launch(executable_path=path).new_page(), []
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("pageerror", faults.append)
        yield page
    assert not faults


def test_thirty_verdicts_by_keyboard_outlast_a_kill_a_refresh_and_an_export(store, page):
    asked = store.candidates()[:32]

    def press(keys, then):
        page.keyboard.type(keys)
        expect(page.locator("#card h1")).to_have_text(asked[then].negation, timeout=30_000)

    with review() as (url, process):
        page.goto(url)
        press("", then=0)
        expect(page.locator("#card .why")).to_contain_text("complete for")
        expect(page.locator("#card .wide .things a").first).to_be_visible()
        with page.expect_popup() as opened:
            page.keyboard.press("o")
        expect(opened.value.locator("h1")).to_contain_text(asked[0].entity)
        page.bring_to_front()

        press("r", then=1)
        press("u", then=0)
        assert not store.verdicts
        press("s", then=1)
        press("ncurious\nc", then=2)
        press("r" + "cr" * 14, then=31)  # faster than the cards come
        page.reload()
        press("", then=0)
        expect(page.locator("#tally")).to_contain_text("15 confirmed · 15 refuted")
        process.kill()
        process.wait()
        press("c", then=0)
        expect(page.locator("#status")).to_contain_text("does not answer")

    given = [
        (row.entity, row.value, "confirmed" if at % 2 else "refuted")
        for at, row in enumerate(asked)
    ][1:31]
    assert MARKUP in {entity for entity, _, _ in given}
    store.refresh()
    store.export("verdicts.csv", verdicts=True)
    store.export("negations.csv")
    assert pl.read_csv("verdicts.csv")["entity", "value", "verdict"].rows() == given
    assert store.verdicts[0].note == "curious"
    served = {
        (e, v): mark
        for e, v, mark in pl.read_csv("negations.csv")["entity", "value", "verdict"].rows()
    }
    assert all(served.get((e, v), "refuted") == verdict for e, v, verdict in given)


def test_only_the_page_itself_can_give_a_verdict_and_stopping_publishes_it(store):
    with review() as (url, process):
        shown = urllib3.request("GET", url)
        assert shown.headers["X-Frame-Options"] == "DENY"
        own = {"X-Review-Token": re.search(r'"token": "([^"]+)"', shown.data.decode())[1]}

        def status(headers, path="0/refuted", method="POST", body=None):
            answer = urllib3.request(method, f"{url}candidates/{path}", headers=headers, body=body)
            assert "Access-Control-Allow-Origin" not in answer.headers
            return answer.status

        assert status({}) == status({"X-Review-Token": "guess"}) == 403
        assert status(own | {"Origin": "http://localhost:1"}) == 403
        assert status(own | {"Host": "elsewhere.test"}) == 403
        assert status(own, method="GET") == 404 and status(own, method="OPTIONS") == 405
        assert (status(own, "9999/refuted"), status(own, "0/maybe")) == (404, 400)
        assert status(own, body="x" * 9_000) == 413
        assert not Path("kb/verdicts.jsonl").exists()
        assert status(own) == 204
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("Kept 1 new verdict.\n", 0)
    assert not State.open(store.folder).lacks_verdicts


def test_a_pause_publishes_the_verdicts(store, monkeypatch):
    first = store.candidates()[0]
    with monkeypatch.context() as patched:
        patched.setattr(kgneg.Store, "publish_verdicts", lambda _: [])
        store.add_verdict(first.entity, first.property, first.value, "refuted")
    monkeypatch.setattr(serving, "PAUSE", 0)
    publisher, deadline = serving.Publisher(store), time.monotonic() + 60
    publisher.postpone()
    while State.open(store.folder).lacks_verdicts:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert publisher.finish() == []
