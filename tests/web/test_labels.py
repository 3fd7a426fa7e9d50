"""No key or code shows in the place of a label, and each language keeps to its terms."""

import json
import re

from comporta.api.problems import _KINDS
from comporta.nodes.registry import node_kinds
from comporta.server.routes.operations import OPERATIONS
from comporta.sources.registry import credential_types
from scripts import messages
from tests.web.test_words import SOURCE

ONLY_LOOK = {"lint_flow", "write_flow_yaml", "read_flow_yaml", "compare_flows", "node_reach"}
OTHER_WORDS = r"""
    [Dd]ataflow | \b[Ff]luxos?\b(?!\ client\ credentials) | \w\ (Flow|Agente)s?\b | \b([Uu]m|[Nn]enhum|o)\ admin\b
    | \badmins\b | [Cc]adeia\ de\ conexão | cifrad | \ba\ verificação\ \{check
"""
ENGLISH = r"(?<![-_\w])(the|of|this|was|cannot|with the|is not)(?= [a-z])"


def labelled(path, table):
    """The keys of a table of labels in the app's source."""
    body = re.search(rf"const {table}\b.*?\{{\n(.*?)\n\}};", (SOURCE / path).read_text(encoding="utf-8"), re.DOTALL)[1]
    return set(re.findall(r'^  "?([^\s":]+)"?:', body, re.MULTILINE))


def test_every_option_and_choice_has_a_label():
    keys, choices = set(), set()
    shapes = [each.options for each in node_kinds().values()] + [each.config for each in credential_types().values()]
    for schema in (shape.model_json_schema() for shape in shapes):
        # A filter has an editor of its own.
        for part in [schema, *(part for name, part in schema.get("$defs", {}).items() if name != "Rule")]:
            for key, field in part.get("properties", {}).items():
                keys |= {key, field.get("x-alias", key)}
                choices |= {str(value) for each in (field, *field.get("anyOf", ())) for value in each.get("enum", ())}
    assert keys ^ labelled("forms/labels.ts", "KEYS") == set()
    names = "1 3 GET POST PUT PATCH oauth2 onsoctcp onsocssl Datalake Datawarehouse xlsx parquet json xml sped"
    assert (choices - set(names.split())) ^ labelled("forms/labels.ts", "CHOICES") == {"true", "false"}


def test_all_that_the_audit_log_records_has_a_label(served):
    paths = served.server.client(None, "/api/v1").get("/openapi.json").json()["paths"]
    acts = {
        route["operationId"]
        for path in paths
        for method, route in paths[path].items()
        if method != "get" and "/agent/" not in path and route["operationId"] not in ONLY_LOOK
    }
    acts |= {name for name, row in OPERATIONS.items() if row.role != "viewer"}
    acts -= {name for name, row in OPERATIONS.items() if row.only_looks and row.role == "viewer"}
    python = "\n".join(path.read_text(encoding="utf-8") for path in messages.PACKAGE.rglob("*.py"))
    acts |= set(re.findall(r'\baudited\(.*?, "(\w+)"', python))
    assert acts - labelled("users/auditWords.ts", "OPERATIONS") == set()
    assert {*_KINDS, "done", "started"} ^ labelled("users/auditWords.ts", "OUTCOMES") == set()


def test_each_thing_has_one_word_in_each_language():
    texts = [*messages.translations().items(), *json.loads((SOURCE / "pt-BR.json").read_text(encoding="utf-8")).items()]
    root = SOURCE.parents[1]
    pages = [*root.glob("README*.md"), *root.glob("docs/**/*.md")]
    assert [page.name for page in pages if re.search("(?i)dataflow|fluxo", page.read_text(encoding="utf-8"))] == []
    assert [english for english, _text in texts if re.search("(?i)data ?flow|pipeline", english)] == []
    assert [text for _english, text in texts if re.search(OTHER_WORDS, text, re.VERBOSE)] == []


def test_no_sentence_was_left_in_english():
    texts = [
        *messages.translations().values(),
        *json.loads((SOURCE / "pt-BR.json").read_text(encoding="utf-8")).values(),
    ]
    assert [text for text in texts if re.search(ENGLISH, re.sub(r"\{.*?\}", "", text))] == []
