"""Run `leakbound review` as a user does, and work its page with real keys and a real mouse."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager

# Where the characters from one UTF-16 offset to another lie, counted from the passage's start.
BOXES = """([start, end]) => {
  const [own, after] = ["text", "after"].map((id) => document.getElementById(id).firstChild);
  const range = new Range();
  range.setStart(...(start < own.length ? [own, start] : [after, start - own.length]));
  range.setEnd(...(end <= own.length ? [own, end] : [after, end - own.length]));
  return [...range.getClientRects()].filter((box) => box.width).map((box) => box.toJSON());
}"""
IS_UNDER_CURSOR = """([x, y]) => [...document.querySelectorAll(".shape.cursor")].some((one) => {
  const box = one.getBoundingClientRect();
  return box.left < x && x < box.right && box.top < y && y < box.bottom;
})"""
SETTLED = """async () => {
  const busy = (id) => document.getElementById(id).ariaBusy;
  while (busy("card") !== "false" || busy("standing") === "true") {
    await new Promise((go) => setTimeout(go, 10));
  }
}"""


class Server:
    def __init__(self, *arguments, cwd=None):
        command = [sys.executable, "-m", "leakbound", "review", *map(str, arguments)]
        self.process = subprocess.Popen(
            [*command, "--no-browser", "--port", "0"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            cwd=cwd,
        )
        self.printed = ""
        while not (found := re.search(r"http://\S+", self.printed)):
            line = self.process.stdout.readline()
            assert line, self.printed
            self.printed += line
        self.address = found[0]

    def stop(self, how=signal.SIGINT):
        """Returns the exit status."""
        if self.process.returncode is None:
            self.process.send_signal(how)
            with self.process.stdout as rest:
                self.printed += rest.read()
        return self.process.wait(30)


@contextmanager
def served(*arguments, cwd=None):
    server = Server(*arguments, cwd=cwd)
    try:
        yield server
    finally:
        server.stop(signal.SIGKILL)


class Reviewer:
    """One person at the page. Offsets count code points in the document, as the server's do."""

    def __init__(self, browser, address, **options):
        options.setdefault("viewport", {"width": 1280, "height": 760})
        self.page = browser.new_context(**options).new_page()
        self.page.set_default_timeout(20_000)
        self.complaints, self.requested, self._views = [], [], []
        self.page.on("console", lambda message: self.complaints.append(message.text))
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))
        self.page.on("request", lambda request: self.requested.append(request.url))
        self.page.on("response", self._keep_view)
        self.page.goto(address)
        self.page.wait_for_selector("#welcome[open]")

    def _keep_view(self, response):
        if response.ok and re.search("/api/(open|answer|reply|skip)$", response.url):
            self._views.append(response)

    def start(self, name=""):
        self.page.keyboard.type(name)
        self.press("Enter")
        return self

    @property
    def passage(self):
        return self._views[-1].json()["passage"]

    @property
    def step(self):
        return self.page.get_attribute("body", "data-step")

    @property
    def verdict(self):
        return self.page.get_attribute("body", "data-verdict")

    def read(self, id):
        return self.page.text_content(f"#{id}")

    def settle(self):
        self.page.evaluate(SETTLED)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def click(self, name):
        self.page.get_by_role("button", name=name).click()
        self.settle()

    def place_of(self, value):
        passage = self.passage
        start = passage["start"] + (passage["text"] + passage["after"]).index(value)
        return start, start + len(value)

    def boxes(self, start, end):
        passage = self.passage
        text = passage["text"] + passage["after"]
        units = [len(text[: at - passage["start"]].encode("utf-16-le")) // 2 for at in (start, end)]
        return self.page.evaluate(BOXES, units)

    def middle(self, offset):
        box = self.boxes(offset, offset + 1)[0]
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(self, start, end):
        """From the middle of the first character to the middle of the last."""
        self.drag_between(self.middle(start), self.middle(end - 1))

    def drag_between(self, first, last):
        self.page.mouse.move(*first)
        self.page.mouse.down()
        self.page.mouse.move(*last, steps=2)
        self.page.mouse.up()

    def reach(self, offset, key="ArrowRight"):
        """Press a key until the cursor covers this character."""
        point = self.middle(offset)
        for _ in range(400):
            if self.page.evaluate(IS_UNDER_CURSOR, point):
                return
            self.page.keyboard.press(key)
        raise AssertionError(f"the cursor never reached {offset}")

    def select(self, start, end):
        self.page.keyboard.press("Home")
        self.reach(start)
        self.reach(end - 1, "Shift+ArrowRight")
