"""A stock Firefox, driven by its Marionette protocol, with the part of Playwright's page that tests need.

Playwright drives only its own build of Firefox.
"""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

PREFERENCES = {
    "marionette.port": 0,  # any free one, which Firefox writes to the profile
    "network.dns.disabled": True,  # so that it reaches nothing but the test server
    "network.captive-portal-service.enabled": False,
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
}
# WebDriver's code points for the keys that type nothing.
KEYS = {
    "Backspace": "\ue003",
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Shift": "\ue008",
    "Control": "\ue009",
    "Alt": "\ue00a",
    "Escape": "\ue00c",
    "ArrowLeft": "\ue012",
    "ArrowUp": "\ue013",
    "ArrowRight": "\ue014",
    "ArrowDown": "\ue015",
    "Delete": "\ue017",
}


class Firefox:
    @classmethod
    @contextmanager
    def launch(cls, program, profile):
        lines = (
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in PREFERENCES.items()
        )
        (profile / "user.js").write_text("".join(lines))
        command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                port, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
                while not (port.exists() and port.read_text()):
                    assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
                    time.sleep(0.05)
                with socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as connection:
                    yield cls(connection.makefile("rwb"))
            finally:
                process.kill()

    def __init__(self, stream):
        self._stream = stream
        self.keyboard, self.mouse = Keyboard(self), Mouse(self)
        self._receive()  # its greeting
        self.send("WebDriver:NewSession")

    def goto(self, address):
        self.send("WebDriver:Navigate", url=address)

    def evaluate(self, function, argument=None):
        script = f"return ({function})(arguments[0])"
        return self.send("WebDriver:ExecuteScript", script=script, args=[argument])["value"]

    def perform(self, device, *actions):
        self.send("WebDriver:PerformActions", actions=[{"type": device, "id": device, "actions": actions}])

    def send(self, command, **parameters):
        message = json.dumps([0, 0, command, parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result

    def _receive(self):
        """A message is its length, a colon and JSON."""
        length = b""
        while (byte := self._stream.read(1)).isdigit():
            length += byte
        return json.loads(self._stream.read(int(length)))


class Keyboard:
    def __init__(self, page):
        self._page = page

    def down(self, key):
        self._page.perform("key", _stroke("keyDown", key))

    def up(self, key):
        self._page.perform("key", _stroke("keyUp", key))

    def press(self, chord):
        keys = chord.split("+")
        downs, ups = (_stroke("keyDown", key) for key in keys), (_stroke("keyUp", key) for key in keys[::-1])
        self._page.perform("key", *downs, *ups)

    def insert_text(self, text):
        self._page.perform("key", *(_stroke(kind, key) for key in text for kind in ("keyDown", "keyUp")))


class Mouse:
    def __init__(self, page):
        self._page = page

    def move(self, x, y):
        self._page.perform("pointer", {"type": "pointerMove", "x": round(x), "y": round(y)})

    def down(self):
        self._page.perform("pointer", {"type": "pointerDown", "button": 0})

    def up(self):
        self._page.perform("pointer", {"type": "pointerUp", "button": 0})


def _stroke(kind, key):
    return {"type": kind, "value": KEYS.get(key, key)}
