"""A user of the web app, in Chromium."""

import re
import uuid

from tests.support.project import TENANT

PASSWORD = "a long enough password"
# Without motion, no click waits for a dialog or a menu to stand still.
SCREEN = {"viewport": {"width": 1280, "height": 800}, "locale": "en-US", "reduced_motion": "reduce"}


def by_key(key):
    """Matches the name of an option, which is its label and then its key."""
    return re.compile(rf"\({re.escape(key)}\)$".replace("/", r"\/"))


class Visitor:
    """`leave` fails if the page threw, logged an error of its own, or asked for anything beyond the server."""

    def __init__(self, browser, server, role, **options):
        self.server, self.faults = server, []
        self.context = browser.new_context(**SCREEN | options)
        self.context.set_default_timeout(60_000)
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", self._logged)
        self.page.on("request", self._asked)
        if role:
            self.name = f"{role}-{uuid.uuid4().hex[:6]}"
            server.api.post("users", json={"name": self.name, "role": role, "password": PASSWORD}).raise_for_status()
            login = {"name": self.name, "password": PASSWORD, "cookie": True}
            reply = self.context.request.post(
                f"{server.url}/api/v1/auth/login", data=login, headers={"X-Comporta": "1", "Origin": server.url}
            )
            assert reply.ok, reply.text()

    def _logged(self, message):
        # The browser also logs each refusal of the server's.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def _asked(self, request):
        if not request.url.startswith((f"{self.server.url}/", "data:", "blob:")):
            self.faults.append(f"asked for {request.url}")

    def go(self, path):
        self.page.goto(f"{self.server.url}/t/{TENANT}/{path}")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def confirm(self, name):
        self.page.get_by_role("dialog").get_by_role("button", name=name, exact=True).click()

    def settle(self, clash, side):
        """Answers one question of a save that met someone else's."""
        self.page.get_by_role("radiogroup", name=clash).get_by_role("radio", name=side).click()

    def card(self, name):
        """A node or a connection on the canvas, or any other group."""
        return self.page.get_by_role("group", name=name, exact=True)

    def connect(self, source, target):
        self.card(source).locator(".source").drag_to(self.card(target), steps=3)

    def field(self, label):
        """By its label or, for an option of a node or a credential, by its key."""
        named = self.page.get_by_label(label, exact=True).or_(self.page.get_by_label(by_key(label)))
        return named.and_(self.page.locator("input, textarea, [contenteditable]"))

    def write(self, label, code):
        """Replaces a code editor's text. `fill` selects before the editor has the focus, which may undo that."""
        self.field(label).press("ControlOrMeta+a")
        self.page.keyboard.insert_text(code)

    def choose(self, label, option):
        self.field(label).click()
        self.page.get_by_role("option", name=option).first.click()

    def leave(self):
        self.context.close()
        assert self.faults == []
