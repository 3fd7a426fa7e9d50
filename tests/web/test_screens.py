"""Every screen fits a phone, and can be read in both themes. With SCREENSHOTS=folder, the walk also takes pictures."""

import os

import pytest

from tests.support.project import Project
from tests.support.server import Server
from tests.web.browsing import SCREEN
from tests.web.furnished import BRAKED, DIFFERING, DOUBTED, FAILED, UNDONE, furnish, populate
from tests.web.walker import FLAWS, Walker, routes, unvisited

FOLDER = os.environ.get("SCREENSHOTS")
PHONE, DESK = {"width": 390, "height": 844}, SCREEN["viewport"]
WALKS = [("pt-BR", PHONE), *([("en", PHONE), ("pt-BR", DESK), ("en", DESK)] if FOLDER else [])]

SCREENS = {
    "": [],
    "flows": [["New flow"], ["Choose all {{n}}", "Run"], ["Add to a schedule"], ["Change tags"]],
    "flows/2?tab=settings": [["Run"], ["Publish"], ["More actions", "Versions"]],
    "flows/4?tab=load": [["Edit the key"], ["Configure query"]],
    "flows/2?node=notas": [],
    "runs": [],
    f"runs/{FAILED}": [],
    f"runs/{DOUBTED}": [["Run again"]],
    f"runs/{BRAKED}": [],
    f"runs/{DIFFERING}": [],
    f"runs/{UNDONE}": [],
    "runs/5": [["Undo"]],
    "runs/batches/1": [],
    "schedules": [],
    "schedules/1": [],
    "tables": [],
    "tables/1": [["Export"], ["More actions", "Erase a person's rows"]],
    "tables/2?tab=settings": [],
    "sql?table=2&asOf=2": [["Run"]],
    "connect": [],
    "files": [],
    "credentials": [],
    "credentials/1": [["Discover tables"]],
    "credentials/2": [["Remove"]],
    "variables": [["Edit {{name}}"]],
    "agents": [["New agent"]],
    "users": [["New user"]],
    "account": [["New token"]],
    "nowhere": [],
}
"""By its address, what to press to open each of a screen's dialogs."""
TABBED = {"flows/2?tab=settings", f"runs/{DIFFERING}", "tables/1", "users"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("screens")
    furnish(project := Project(folder / "site"), folder / "copies")
    with Server(project, "--sql-port", 0, "--allow-write", folder / "copies") as server:
        populate(server.api)
        yield server


@pytest.mark.parametrize(("language", "size"), WALKS, ids=[f"{language}-{size['width']}" for language, size in WALKS])
def test_every_screen_can_be_used(server, browser, visit, language, size):
    user = visit(server, viewport=size, locale=language)
    walker = Walker(user, language, FOLDER)
    walker.rest()
    for path, dialogs in SCREENS.items():
        walker.go(path)
        for presses in dialogs:
            for text in presses:
                walker.press(text)
            walker.look(f"/{path} > {presses[-1]}")
            user.page.keyboard.press("Escape")
            walker.rest()
        (walker.look_at_tabs if path in TABBED else walker.look)(f"/{path}")

    if size == PHONE:
        walker.press("Sections")
        walker.look("sections")
        assert walker.named(["button"], "English" if language == "pt-BR" else "Português").is_visible()
    walker.press("Account of {{name}}")
    walker.look("account menu")
    walker.named(["menuitem"], "Log out").click()
    walker.named(["button"], "Log in").wait_for()
    walker.look("login")

    for album in walker.albums.values():
        album.bind(browser, size)
    assert not walker.flaws, "\n".join(walker.flaws)
    assert unvisited(walker.paths) == []


def test_a_route_that_is_not_visited_is_noticed():
    assert {"", "runs/:id", "account"} < set(routes())
    assert set(routes()) - set(unvisited({"runs", "tables/1", "flows/x"})) == {"runs", "tables/:id"}


FLAWED = {
    "<p>Fine</p><button>Press</button><input placeholder='Fine'>": [],
    "<div style='width: 500px; height: 9px'></div>": ["wider than the screen: the page"],
    "<p style='width: 30px; overflow: hidden'>Unabridged</p>": ["cut: Unabridged"],
    "<p style='width: 30px; overflow: auto'>Sideways</p>": ["cut: Sideways"],
    "<p style='height: 4px; overflow: hidden'>Low</p>": ["cut: Low"],
    "<p style='width: 9px; overflow-wrap: anywhere'>Thin</p>": ["squeezed: Thin"],
    "<button>Under</button><div style='position: fixed; inset: 0'></div>": ["out of reach: Under"],
    "<input class='mantine-Input-input' aria-label='Slit' style='width: 20px'>": ["too narrow: Slit"],
    "<p style='background: #0c8599'><b style='color: white'>Pale</b></p>": ["contrast of 4.35: Pale"],
    "<p style='opacity: 0.2'>Faded</p>": ["contrast of 1.61: Faded"],
    "<style>::placeholder { color: #999 }</style><input placeholder='Hint'>": ["contrast of 2.85: Hint"],
}


def test_each_kind_of_flaw_is_noticed(browser):
    with browser.new_context(viewport=PHONE) as context:
        page = context.new_page()
        for html, flaws in FLAWED.items():
            page.set_content(f"<!doctype html>{html}")
            assert page.evaluate(FLAWS, True) == flaws
