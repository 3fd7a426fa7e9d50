"""Goes from screen to screen, and notes the flaws of each in both themes."""

import json
import re
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.project import TENANT
from tests.support.source import wait_until
from tests.web.sheets import HIDDEN_HEIGHT, Album

SOURCE = Path(__file__).parents[2] / "web" / "src"
FLAWS = Path(__file__).with_name("flaws.js").read_text(encoding="utf-8")
THEMES = ("dark", "light")
AT_REST = """async (answered) => {
    if (!answered) return false;
    let changed = false;
    const watcher = new MutationObserver(() => (changed = true));
    watcher.observe(document.body, { childList: true, subtree: true });
    await new Promise(requestAnimationFrame);
    // It runs only when React has nothing left to draw.
    await scheduler.postTask(() => {}, { priority: "background" });
    await new Promise(requestAnimationFrame);
    watcher.disconnect();
    return !changed && !document.querySelector(".mantine-Loader-root") && document.body.innerText !== "";
}"""
# As the browser's Back does. Loading the app anew for each screen would take several times as long.
GO = """(address) => {
    history.pushState({ key: address }, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
}"""
STILL = "*, ::before, ::after { transition: none !important; animation: none !important }"


def routes():
    return re.findall(r'^  "?([\w/:-]*)"?: \(\) =>\s+import', (SOURCE / "shell" / "routes.tsx").read_text(), re.M)


def unvisited(paths):
    return [route for route in routes() if not any(re.fullmatch(re.sub(r":\w+", r"\\d+", route), p) for p in paths)]


class Walker:
    def __init__(self, user, language, folder=None):
        self.page, self.size = user.page, user.page.viewport_size
        self.words = json.loads((SOURCE / "pt-BR.json").read_text(encoding="utf-8")) if language == "pt-BR" else {}
        self.flaws, self.paths, self.pending, self.themes = [], set(), set(), list(THEMES)
        names = {theme: f"{language}-{self.size['width']}-{theme}" for theme in THEMES}
        self.albums = {theme: Album(Path(folder), name) for theme, name in names.items()} if folder else {}
        self.page.on("request", lambda request: self.pending.add(request))
        for ending in ("requestfinished", "requestfailed"):
            self.page.on(ending, lambda request: self.pending.discard(request))
        self.page.on("load", lambda _page: self.pending.clear())
        self.page.add_style_tag(content=STILL)

    def rest(self):
        wait_until(lambda: self.page.evaluate(AT_REST, not self.pending) and not self.pending)

    def go(self, path):
        self.page.evaluate(GO, f"/t/{TENANT}/{path}")
        self.rest()

    def named(self, roles, text):
        """By its English text, in which `{{name}}` stands for anything. After `_` comes a translation's context."""
        text = self.words.get(text, text.partition("_")[0])
        name = re.compile("^" + ".*".join(map(re.escape, re.split(r"\{\{\w+\}\}", text))) + "$")
        first, *others = (self.page.get_by_role(role, name=name, disabled=False) for role in roles)
        for other in others:
            first = first.or_(other)
        return first.last

    def press(self, text):
        self.named(("button", "menuitem", "checkbox"), text).click()
        self.rest()

    def look(self, title):
        self.paths.add(urlsplit(self.page.url).path.removeprefix(f"/t/{TENANT}/"))
        self.page.mouse.move(0, 0)
        for place, theme in enumerate(self.themes):
            self.page.emulate_media(color_scheme=theme)
            self.page.wait_for_selector(f"[data-mantine-color-scheme={theme}]")
            # Both themes have one layout. On a wide screen a text may end in "…", with the rest in a tooltip.
            layout = place == 0 and self.size["width"] < 768
            self.flaws += [f"{title} ({theme}): {flaw}" for flaw in self.page.evaluate(FLAWS, layout)]
            if self.albums:
                self._shoot(title, self.albums[theme])
        self.themes.reverse()

    def _shoot(self, title, album):
        hidden = min(self.page.evaluate(HIDDEN_HEIGHT), 2400)
        self.page.set_viewport_size(self.size | {"height": self.size["height"] + hidden})
        self.rest()
        album.add(title, self.page)
        self.page.set_viewport_size(self.size)

    def look_at_tabs(self, title):
        """The screen as it opens, and then each tab that it has."""
        self.look(title)
        others = self.page.get_by_role("tab", selected=False)
        for id, name in others.evaluate_all("(tabs) => tabs.map((tab) => [tab.id, tab.innerText])"):
            if (tab := self.page.locator(f'[id="{id}"]')).is_visible():
                tab.click()
                self.rest()
                self.look(f"{title} > {name.splitlines()[0]}")
