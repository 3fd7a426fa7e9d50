"""The longest task on the browser's main thread, while a large flow is dragged and long lists are scrolled."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import httpx
from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.bed import comporta
from benchmarks.measuring import require_equal
from benchmarks.serving import admin_token, running
from comporta.catalog.runs.records import Runs
from comporta.catalog.site import Site
from scripts.servers import QUIET_CHROMIUM, chromium

FLOWS, NODES, LINES = 1000, 100, 50_000
_WATCH = """() => {
    window.longest = 0;
    window.watch ??= new PerformanceObserver(list => list.getEntries().forEach(
        task => window.longest = Math.max(window.longest, task.duration)));
    window.watch.observe({ type: "longtask" });
}"""


def run(root: Path, repeats: int) -> None:
    comporta(root, "init", "1", "--timezone", "America/Sao_Paulo")
    headers = {"Authorization": f"Bearer {admin_token(root)}"}
    with running(root, "serve", "--port", "0") as server, sync_playwright() as playwright:
        with httpx.Client(base_url=f"{server['url']}/api/v1/tenants/1", headers=headers, timeout=600) as api:
            _fill(api, root)
        browser = playwright.chromium.launch(executable_path=chromium(), args=QUIET_CHROMIUM)
        page = browser.new_page(viewport={"width": 1920, "height": 1080}, locale="en-US", extra_http_headers=headers)
        page.goto(f"{server['url']}/t/1/")
        page.evaluate(_WATCH)
        page.evaluate("setTimeout(() => { for (const end = Date.now() + 250; Date.now() < end; ); })")
        page.wait_for_timeout(1000)
        require_equal("whether a task of 250 ms is seen", page.evaluate("window.longest") >= 240, True)
        print(f"\nChromium {browser.version}, with no GPU. It reports no task under 50 ms.\n")
        print(f"| | longest task of {repeats} rounds, ms |\n|---|--:|")
        for name, path, text, act in _TRIALS:
            longest = 0.0
            for _round in range(repeats):
                page.goto(f"{server['url']}/t/1/{path}")
                expect(page.get_by_text(text).first).to_be_attached(timeout=60_000)
                page.wait_for_timeout(2000)
                page.evaluate(_WATCH)
                before = page.screenshot()
                act(page)
                page.wait_for_timeout(1000)
                longest = max(longest, page.evaluate("window.longest"))
                require_equal(f"whether the page moved in '{name}'", page.screenshot() != before, True)
            print(f"| {name} | {f'{longest:.0f}' if longest else 'under 50'} |", flush=True)


def _flow(id: int, sources: int) -> dict[str, Any]:
    nodes: list[dict[str, Any]] = []
    for number in range(sources):
        step = {"kind": "SQLProcessor", "inputs": [f"s{number}"], "options": {"SQL": "SELECT * FROM input"}}
        nodes.append({"internalId": f"s{number}", "kind": "ExtractStaticCSV", "options": {"Content": "id\n1\n"}})
        nodes.append({"internalId": f"t{number}", "description": "Shapes the rows of one source", **step})
    nodes.append({"internalId": "all", "kind": "Union", "inputs": [f"t{number}" for number in range(sources)]})
    nodes.append({"internalId": "sink", "kind": "InsertDatawarehouse", "inputs": ["all"], "options": {"TableID": id}})
    edges = [{"from": name, "to": node["internalId"]} for node in nodes for name in node.get("inputs", ())]
    return {"nome": f"flow {id}", "load_type": "Total", "nodes": {"Processors": nodes, "Connections": edges}}


def _fill(api: httpx.Client, root: Path) -> None:
    changes = [
        {"ref": [kind, id], "body": body, "baseVersion": None}
        for id in range(1, FLOWS + 1)
        for kind, body in (("flow", _flow(id, NODES // 2 - 1 if id == 1 else 2)), ("table", {"nome": f"table_{id}"}))
    ]
    api.post("changes", json={"changes": changes}).raise_for_status()
    api.post("runs", json={"flowId": 2}).raise_for_status()
    require_equal("the run", api.get("runs/1", params={"wait": 30}).json()["record"]["status"], "succeeded")
    with closing(Site(root / ".lumo")) as site:
        Runs(site.database, 1, site.notifier).log(1, *(f"Page {number} gave 100 rows." for number in range(LINES)))


def _drag(page: Page) -> None:
    page.mouse.down()
    for step in range(60):
        page.mouse.move(700 + 5 * step, 500 + step)
        page.wait_for_timeout(16)
    page.mouse.up()


def _drag_a_node(page: Page) -> None:
    page.get_by_role("group", name="t24", exact=True).hover()
    _drag(page)
    expect(page.get_by_text("Unsaved changes")).to_be_visible()
    # Its lint, too.
    page.wait_for_timeout(1000)


def _pan(page: Page) -> None:
    page.mouse.move(500, 400)
    _drag(page)
    _scroll(page, -30)


def _scroll(page: Page, pixels: int) -> None:
    for _step in range(60):
        page.mouse.wheel(0, pixels)
        page.wait_for_timeout(16)


def _scroll_flows(page: Page) -> None:
    page.get_by_role("link", name="flow 1", exact=True).hover()
    _scroll(page, 800)


def _scroll_the_log(page: Page) -> None:
    page.get_by_role("region", name="Lines of the log").hover()
    _scroll(page, -15_000)


_TRIALS: list[tuple[str, str, str, Callable[[Page], None]]] = [
    (f"dragging a node, in a flow of {NODES}", "flows/1", "t48", _drag_a_node),
    ("panning and zooming that flow", "flows/1", "t48", _pan),
    (f"scrolling {FLOWS:,} flows", "flows", "table_1", _scroll_flows),
    (f"scrolling a log of {LINES:,} lines", "runs/1", f"Page {LINES - 1} gave", _scroll_the_log),
]
