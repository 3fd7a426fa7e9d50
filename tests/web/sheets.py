"""Screenshots, and contact sheets that join a few at a size that can be read."""

import re
import struct
from base64 import b64encode
from html import escape

HIDDEN_HEIGHT = """() => {
    const dialog = [...document.querySelectorAll("[role=dialog]")].at(-1);
    const frames = dialog ? [dialog] : [document.documentElement, ...document.querySelectorAll("[role=tabpanel]")];
    return Math.max(...frames.map((each) => each.scrollHeight - each.clientHeight));
}"""
STYLE = """body { margin: 0; background: #777; color: white; font: bold 16px/26px sans-serif }
    main { display: inline-grid; gap: 0 12px } p { margin: 0; overflow: hidden; white-space: nowrap }"""


class Album:
    """The screens of one language, width and theme. `name`/ holds each of them, and `name`-NN.png are the sheets."""

    def __init__(self, folder, name):
        self.folder, self.shots = folder / name, []
        self.folder.mkdir(parents=True, exist_ok=True)
        for old in [*self.folder.glob("*.png"), *folder.glob(f"{name}-*.png")]:
            old.unlink()

    def add(self, title, page):
        name = f"{len(self.shots) + 1:02}-" + re.sub(r"\W+", "-", title).strip("-")
        self.shots.append((name, page.screenshot(path=self.folder / f"{name}.png")))

    def _pieces(self, tall):
        """A long screen goes on in the next place."""
        for name, png in self.shots:
            width, height = struct.unpack(">II", png[16:24])
            for top in range(0, max(height - 40, 1), tall):
                image = f"url(data:image/png;base64,{b64encode(png).decode()}) 0 -{top}px no-repeat"
                title = f"<p>{escape(name)}{' (continued)' * bool(top)}</p>"
                piece = f'<div style="height: {tall}px; background: {image}"></div>'
                yield f'<div style="width: {width}px">{title}{piece}</div>'

    def bind(self, browser, size):
        columns, count = (5, 5) if size["width"] < 768 else (2, 4)
        pieces = list(self._pieces(1100 if size["width"] < 768 else size["height"]))
        with browser.new_context(viewport={"width": 2600, "height": 1700}) as context:
            page = context.new_page()
            for start in range(0, len(pieces), count):
                cells = "".join(pieces[start : start + count])
                grid = f"grid-template-columns: repeat({columns}, auto)"
                page.set_content(f'<style>{STYLE}</style><main style="{grid}">{cells}</main>')
                page.locator("main").screenshot(path=f"{self.folder}-{start // count + 1:02}.png")
