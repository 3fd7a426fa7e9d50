"""Links lead somewhere, and to every page."""

import pytest

from tests.manual.pages import PAGES, README, anchors, links


def dead(page):
    return [
        f"{target.name}#{anchor}".rstrip("#")
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


def reachable(start):
    found, waiting = set(), [start]
    while waiting:
        if (page := waiting.pop()) not in found and page.suffix == ".md" and page.exists():
            found.add(page)
            waiting += [target for target, _anchor in links(page)]
    return found


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_its_links_lead_somewhere(page):
    assert dead(page) == []


def test_the_readme_leads_to_every_page():
    assert sorted(set(PAGES) - reachable(README)) == []


def test_a_dead_link_and_a_lost_page_are_found(tmp_path):
    first, second, lost = (tmp_path / f"{name}.md" for name in ("first", "second", "lost"))
    first.write_text("[a](second.md#the-push-command-1) [b](second.md#pull) [c](#top) ![d](gone.png)")
    second.write_text("## The `push` command\n## The push command?\n```sh\n# pull\n[e](lost.md)\n```")
    lost.write_text("[f](first.md)")
    assert dead(first) == ["second.md#pull", "first.md#top", "gone.png"]
    assert reachable(first) == {first, second}
