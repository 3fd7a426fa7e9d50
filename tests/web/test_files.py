"""Files from the user's computer: a drop on the canvas, the picker, and the Files page."""

from playwright.sync_api import expect

from tests.support.project import sink
from tests.support.server import serving

NAME = "Metas {FlowId} #1 março.csv"
PATH = "upload://Metas [{]FlowId} #1 março.csv"


def drop(user, target, *paths):
    """As from a file manager, which only the browser's own protocol can play."""
    box, browser = target.bounding_box(), user.context.new_cdp_session(user.page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    at = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] * 0.7}
    for step in ("dragEnter", "dragOver", "drop"):
        browser.send("Input.dispatchDragEvent", {"type": step, "data": data, **at})


def pick(user, button, path):
    with user.page.expect_file_chooser() as chooser:
        user.button(button).press("Enter")
    chooser.value.set_files(path)


def test_a_dropped_file_is_loaded_and_then_replaced(offline, monkeypatch, visit, tmp_path):
    january, february, large, notes = (tmp_path / name for name in (NAME, "fev.txt", "large.csv", "notas.json"))
    january.write_text("id;loja\n1;Matriz\n2;Centro\n", encoding="utf-8")
    february.write_text("id;loja\n3;Praça\n", encoding="utf-8")
    large.write_text("id\n" * 400)
    notes.write_text("[{}]")
    offline.table()
    offline.save(
        "flow", 1, nome="Metas", load_type="Total", nodes={"Processors": [sink("") | {"inputs": []}], "Connections": []}
    )
    offline("push")
    with serving(offline, monkeypatch, env={"COMPORTA_UPLOAD_LIMIT": "1kB"}) as server:
        user = visit(server, "editor", "flows/1")
        page, canvas = user.page, user.page.get_by_label("Canvas")
        sent = []
        page.on("request", lambda request: request.method == "PUT" and sent.append(request.url))
        expect(user.button("Add from a file")).to_be_enabled()
        for target, path, answer in (
            (page.get_by_role("navigation"), january, "drop it on a flow's canvas"),
            (canvas, offline.root, "A folder cannot be uploaded."),
            (canvas, large, "large.csv is larger than the limit of 1 kB."),
        ):
            drop(user, target, path)
            expect(page.get_by_text(answer)).to_be_visible()
            page.get_by_role("alert").filter(has_text=answer).get_by_role("button").click()
        assert sent == []

        drop(user, canvas, notes, january)
        expect(user.field("Path")).to_have_value(PATH)
        expect(user.card("notas_1")).to_be_attached()
        user.button("Undo").click()
        expect(user.button("Undo")).to_be_disabled()
        pick(user, "Add from a file", january)
        user.confirm("Keep the old one")
        expect(user.field("Path")).to_have_value(PATH)
        user.button("Close the panel").click()
        user.button("Arrange").click()
        user.connect(source := "metas_flowid_1_marco_1", "sink")
        user.button("Save").click()
        expect(page.get_by_text("All saved")).to_be_visible()
        offline("pull")

        user.card(source).press("Enter")
        pick(user, "Replace the file", february)
        expect(page.get_by_role("dialog")).to_contain_text("from their next run: Metas.")
        user.confirm("Replace it")
        expect(page.get_by_text(f"{NAME} was replaced.")).to_be_visible()
        offline.run()
        assert offline.rows("ID", "LOJA") == [(3, "Praça")]

        page.get_by_role("link", name="Files").click()
        row = page.get_by_role("row").filter(has_text=NAME)
        expect(row).to_contain_text(user.name)
        expect(row.get_by_role("link")).to_have_text("Metas")
        with page.expect_download() as download:
            user.button(f"Download {NAME}").click()
        assert (download.value.suggested_filename, download.value.path().read_bytes()) == (NAME, february.read_bytes())
        user.button("Remove notas.json").click()
        user.confirm("Remove")
        expect(page.get_by_role("row")).to_have_count(2)
        assert [file["name"] for file in server.api.get("files").json()["files"]] == [NAME]
