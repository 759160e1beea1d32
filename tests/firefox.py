"""A stock Firefox, driven over WebDriver BiDi. Playwright needs a patched build of its own."""

import json
import re
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from itertools import count

from websockets.sync.client import connect

ENTER, CONTROL = "\ue007", "\ue009"


class Tab:
    def __init__(self, connection):
        self._connection, self._ids, self.errors = connection, count(1), []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.create", type="tab")["context"]
        phone = {"width": 360, "height": 700}
        self._send("browsingContext.setViewport", context=self._context, viewport=phone)

    def open(self, url):
        self._send("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def wait_for(self, expression):
        """The value of the JavaScript, once the page has loaded and that is true."""
        ready = f"document.readyState === 'complete' && ({expression})"
        target, deadline = {"context": self._context}, time.monotonic() + 20
        while time.monotonic() < deadline:
            found = self._send(
                "script.evaluate", expression=ready, target=target, awaitPromise=True
            )
            if value := found.get("result", {}).get("value"):
                return value
            time.sleep(0.05)
        raise AssertionError(expression)

    def shows(self, selector, text):
        element = f"document.querySelector({json.dumps(selector)})"
        return self.wait_for(f"{element}?.textContent.includes({json.dumps(text)})")

    def focus(self, selector):
        element = f"document.querySelector({json.dumps(selector)})"
        self.wait_for(f"{element}?.focus(), document.activeElement === {element}")

    def type(self, keys, holding=""):
        steps = [(kind, key) for key in keys for kind in ("keyDown", "keyUp")]
        steps = [("keyDown", holding), *steps, ("keyUp", holding)]
        actions = [{"type": kind, "value": key} for kind, key in steps if key]
        keyboard = {"type": "key", "id": "keyboard", "actions": actions}
        self._send("input.performActions", context=self._context, actions=[keyboard])

    def _send(self, method, **params):
        number = next(self._ids)
        self._connection.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self._connection.recv(60))).get("id") != number:
            if reply["params"].get("level") == "error":
                self.errors.append(reply["params"]["text"])
        # A script may meet a page that is just being left.
        assert "result" in reply or method == "script.evaluate", reply
        return reply.get("result", {})


@contextmanager
def firefox_tab(program, profile):
    with ExitStack() as stack:
        # Firefox's own requests go to a proxy that does not listen. Loopback is never proxied.
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        port, settings = closed.getsockname()[1], {"type": 1, "failover_direct": False}
        for scheme in ("http", "ssl"):
            settings |= {scheme: "127.0.0.1", f"{scheme}_port": port}
        lines = (f'user_pref("network.proxy.{k}", {json.dumps(v)});\n' for k, v in settings.items())
        (profile / "user.js").write_text("".join(lines))

        command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
        log = stack.enter_context((profile / "log").open("w"))
        process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
        stack.callback(process.terminate)
        while not (address := re.search(r"(ws://\S+)\n", (profile / "log").read_text())):
            assert process.poll() is None, (profile / "log").read_text()
            time.sleep(0.05)
        yield Tab(stack.enter_context(connect(f"{address[1]}/session", proxy=None)))
