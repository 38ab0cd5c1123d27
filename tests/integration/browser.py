"""Drives headless Chromium through the DevTools protocol, over a pair of pipes."""

import json
import os
import select
import subprocess

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--remote-debugging-pipe", "--window-size=1200,700"]
# What the browser needs to act on a key itself.
KEY_DETAILS = {"Enter": {"text": "\r", "windowsVirtualKeyCode": 13},
               "Tab": {"windowsVirtualKeyCode": 9}}


class Browser:
    def __init__(self, chromium, folder, timeout_seconds):
        # It reads commands from descriptor 3 and answers on 4. As root it has no sandbox to offer.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", chromium,
             *FLAGS, f"--user-data-dir={folder}", *(["--no-sandbox"] if os.geteuid() == 0 else [])],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)
        self.timeout_seconds = timeout_seconds
        self.unread = b""
        self.events = []
        self.page = {}
        self.target = {}

    def close(self):
        self.process.terminate()
        self.process.communicate(timeout=self.timeout_seconds)

    def receive(self):
        while b"\0" not in self.unread:
            ready, _, _ = select.select([self.process.stdout], [], [], self.timeout_seconds)
            assert ready, "no answer"
            more = self.process.stdout.read(1 << 16)
            assert more, "Chromium has exited"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def send(self, method, **params):
        command = {"id": 1, "method": method, "params": params, **self.page}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while "id" not in (answer := self.receive()):
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, fragment=""):
        """In a new tab, which replaces the one before."""
        self.page = {}
        if self.target:
            self.send("Target.closeTarget", **self.target)
        self.target = self.send("Target.createTarget", url="about:blank")
        self.page = self.send("Target.attachToTarget", flatten=True, **self.target)
        for domain in ("Page", "Runtime", "Network"):
            self.send(f"{domain}.enable")
        self.events.clear()
        self.send("Page.navigate", url=path.as_uri() + fragment)
        loaded = "location.protocol === 'file:' && document.readyState === 'complete'"
        while not (self.seen("Page.loadEventFired") and self.evaluate(loaded)):
            self.receive()
        self.wait_for_paint()

    def wait_for_paint(self):
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def evaluate(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True,
                           awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def text(self, selector):
        """What the element shows: nothing, if it is hidden."""
        return self.evaluate(f"(e => e.hidden ? '' : e.textContent)"
                             f"(document.querySelector('{selector}'))")

    def hover(self, x, y):
        self.send("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)

    def click(self, x, y):
        for kind in ("mousePressed", "mouseReleased"):
            self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def drag(self, start, end):
        for kind, (x, y) in ("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end):
            self.send("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=1)

    def press(self, *keys):
        for key in keys:
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key, **KEY_DETAILS.get(key, {}))

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".map(element => element.textContent)")

    def focus(self, selector, text=""):
        """Gives the keyboard to the first such element that has this text."""
        self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                      f".find(element => element.textContent.includes({json.dumps(text)})).focus()")

    def set_scheme(self, scheme):
        self.send("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.wait_for_paint()  # which tells the page
        self.wait_for_paint()
