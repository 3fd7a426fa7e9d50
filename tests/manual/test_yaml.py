"""Every block of YAML in the manual passes `comporta lint`.

A fragment is first set into the smallest resource that can hold it. Its keys tell which; where they cannot,
`<!-- yaml: X -->` above the block names a kind of resource or of node, or `other` for a file that is not Comporta's.
"""

import json
import re
from functools import cache
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from comporta.nodes.registry import node_kinds
from tests.manual.pages import Block, all_blocks
from tests.support.project import invoke

# tests/sources/test_plugins_page.py lints the plug-in page's, with its plug-in installed.
BLOCKS = [block for block in all_blocks("yaml", "yml") if block.page.name != "plugins.md"]
SMALLEST = {
    "flow": {
        "nome": "x",
        "load_type": "Incremental",
        "load_type_column": "X",
        "nodes": {"Processors": [], "Connections": []},
    },
    "table": {"nome": "x"},
    "credential": {"nome": "x", "key": "x", "type": "postgresql"},
    "schedule": {"nome": "x"},
    "variables": {},
    "agent": {"nome": "x"},
    "dw-desk": {"nome": "x"},
}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("linted")
    assert invoke("init", 1, folder, "--timezone", "UTC")[0] == 0
    return folder


@cache
def keys_of(kind):
    return set(json.loads(invoke("schema", kind)[1])["properties"])


def flow_of(nodes):
    """With a stand-in for each input that is not among them."""
    edges = [{"from": name, "to": node["internalId"]} for node in nodes for name in node.get("inputs", ())]
    absent = {edge["from"] for edge in edges} - {node["internalId"] for node in nodes}
    stand_ins = [{"internalId": name, "kind": "ExtractStaticCSV", "options": {"Content": "A\n1"}} for name in absent]
    return {"nodes": {"Processors": stand_ins + nodes, "Connections": edges}}


def resource(block):
    """Its kind and body, or None for another program's file."""
    *headers, content = YAML(typ="safe", pure=True).load_all(block.text)
    if block.marker == "other" or re.match(r"# \S+\.yml\n", block.text):
        return None
    if headers:
        return headers[0]["kind"], content
    if isinstance(content, list) or "internalId" in content:
        content = flow_of(content if isinstance(content, list) else [content])
    elif (kind := block.marker or block.page.stem) in node_kinds() and all(key[0].isupper() for key in content):
        content = flow_of([{"internalId": "x", "kind": kind, "options": content}])
    kind = block.marker if block.marker in SMALLEST else max(SMALLEST, key=lambda kind: len(keys_of(kind) & {*content}))
    return kind, SMALLEST[kind] | content


def faults(block, workspace):
    if (found := resource(block)) is None:
        return []
    kind, body = found
    file = workspace / "flows" / "block.yaml"
    if re.search(r"(?m)^---$", block.text):
        file.write_text(re.sub(r"tenantId: \d+", "tenantId: 1", block.text), encoding="utf-8")
    else:
        header = {"kind": kind, "lumo": "v2", "tenantId": 1} | ({} if kind == "variables" else {"id": 900})
        YAML().dump_all([header, body], file)
    _code, output, errors = invoke("lint", file, "--workspace", workspace, "--format", "json")
    assert output, errors
    issues = [issue for result in json.loads(output)["data"]["results"] for issue in result["issues"]]
    wrong = [issue["message"] for issue in issues if issue["severity"] == "error" or issue["code"] == "unknown-key"]
    # Lint only warns of an unknown kind, since a plug-in may bring it.
    kinds = [node["kind"] for node in body.get("nodes", {}).get("Processors", ())]
    return wrong + [f"no kind {kind}" for kind in kinds if kind not in node_kinds()]


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_it_lints(block, workspace):
    assert faults(block, workspace) == []


@pytest.mark.parametrize(
    ("text", "marker", "fault"),
    [
        ("id: 1\nkind: table\nlumo: v2\ntenantId: 5\n---\nnome: x\nkey_type: sole\n", None, "key_type"),
        ("key_sweeep: {sql: SELECT 1}", None, "key_sweeep"),
        ("checks: [{sql: A > 0, severty: warning}]", None, "severty"),
        ("triggers: [{type: Day, start_when: '25:00'}]", None, "start_when"),
        ("config: {hostname: a, database: b, username: c, prot: 1}", None, "prot"),
        ("- {internalId: x, kind: Union, inputs: [a, b], options: {Distinto: true}}", None, "Distinto"),
        ("- {internalId: x, kind: Onion}", None, "Onion"),
        ("TipoJoin: SIDEWAYS", "Join", "TipoJoin"),
    ],
)
def test_a_wrong_block_is_found(workspace, text, marker, fault):
    assert fault in " ".join(faults(Block(Path(__file__), 1, "yaml", text, marker), workspace))
