"""The manual's pages, and the code and links in them."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
README, README_PT, TUTORIAL = ROOT / "README.md", ROOT / "README.pt-BR.md", ROOT / "docs" / "tutorial.md"
CODE = re.compile(r'(?:code=|warn\(\s*|failing\(|\), |where, )"([a-z]+(?:-[a-z]+)+)",')
"""Finds the codes of warnings and findings in the source."""
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md"), ROOT / "examples" / "README.md"])


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    language: str
    text: str
    marker: str | None = None
    """The X of a `<!-- yaml: X -->` just above it."""

    def __str__(self):
        return f"{self.page.name}:{self.line}"


@cache
def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def _inline(page, *types):
    return [child for token in _tokens(page) for child in token.children or () if child.type in types]


def blocks(page, *languages):
    found, marker = [], None
    for token in _tokens(page):
        if token.type == "fence" and token.info in languages:
            found.append(Block(page, token.map[0] + 1, token.info, token.content, marker))
        marked = token.type == "html_block" and re.search(r"<!-- yaml: (\S+) -->", token.content)
        marker = marked[1] if marked else None
    return found


def all_blocks(*languages):
    return [block for page in PAGES for block in blocks(page, *languages)]


def spans(page):
    """What stands between backticks."""
    return [token.content for token in _inline(page, "code_inline")]


def links(page):
    """Each as (file, anchor), but for those that leave the repository."""
    targets = [token.attrs.get("href") or token.attrs["src"] for token in _inline(page, "link_open", "image")]
    local = [unquote(target).partition("#") for target in targets if not re.match(r"\w+:", target)]
    return [((page.parent / path).resolve() if path else page, anchor) for path, _hash, anchor in local]


def anchors(page):
    """Those that GitHub gives to the headings."""
    found = []
    for opening, heading in pairwise(_tokens(page)):
        if opening.type == "heading_open":
            text = "".join(child.content for child in heading.children)
            found.append(re.sub(r"[^\w\- ]", "", text.lower()).replace(" ", "-"))
    return {f"{name}-{seen}" if (seen := found[:place].count(name)) else name for place, name in enumerate(found)}
