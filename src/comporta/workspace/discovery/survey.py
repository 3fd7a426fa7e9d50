"""What a workspace and its tenant already have."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from comporta.api.jobs import SourceTable
from comporta.api.resources import Stored
from comporta.model.bodies import at, maps
from comporta.model.errors import RefusedError
from comporta.model.i18n import _
from comporta.model.refs import MAX_ID, Ref, slug
from comporta.model.resource_set import ResourceSet
from comporta.model.sql.tokens import Dialect, tokens
from comporta.model.values import Body, digest
from comporta.workspace.copies import Checkout
from comporta.workspace.discovery.drafts import MARK, Origin
from comporta.workspace.discovery.plan import place_of
from comporta.workspace.files import read_file, read_files
from comporta.workspace.folder import Base
from comporta.workspace.lint import LintError, report
from comporta.workspace.yaml_text import decode


@dataclass(frozen=True)
class Survey:
    checkout: Checkout
    stored: dict[Ref, Stored]
    bases: dict[Ref, Base]
    paths: dict[Ref, str]
    bodies: dict[Ref, Body]
    """As in the file; where there is none, as in the tenant."""

    def text(self, ref: Ref) -> str:
        return decode((self.checkout.folder.root / self.paths[ref]).read_bytes()).content

    def is_behind(self, ref: Ref) -> bool:
        """Whether the tenant has another version, so that a push would be refused until a pull."""
        stored, base = self.stored.get(ref), self.bases.get(ref)
        if stored is None:
            return base is not None
        return base is None or base.version != stored.version or ref not in self.paths

    def slugs(self) -> set[str]:
        """The slugs of the names that flows and tables go by."""
        named = [*self.bodies.items(), *((ref, each.body) for ref, each in self.stored.items())]
        return {slug(str(body.get("nome"))) for ref, body in named if ref.kind in ("flow", "table")}

    @cached_property
    def resources(self) -> ResourceSet:
        return ResourceSet(self.bodies)

    @cached_property
    def named(self) -> set[Ref]:
        """The resources that some resource refers to."""
        return {each for ref in self.bodies if ref.kind != "table" for each in self.resources.dependencies(ref)}

    def spare_tables(self) -> dict[str, Ref]:
        """The tables that nothing uses and that were never pushed, by the hash of their body."""
        unused = self.paths.keys() - self.named - self.stored.keys() - self.bases.keys()
        return {digest(self.bodies[ref]): ref for ref in unused if ref.kind == "table"}

    def free_ids(self, count: int, kinds: tuple[str, ...] = ("flow", "table")) -> range:
        """Ids that are free in all those kinds, so that a flow and its table have one number."""
        ids = [ref.id for ref in (*self.bodies, *self.named, *self.bases) if ref.kind in kinds]
        last = max([*map(self.checkout.tenant.last_id, kinds), *ids])
        if last + count > MAX_ID:
            raise RefusedError(
                _("the ids of {kind} have run out.", kind=kinds[0]), _("Write the file, with a free id.")
            )
        return range(last + 1, last + 1 + count)


def survey(checkout: Checkout) -> Survey:
    stored, bases = checkout.stored(), checkout.folder.bases()
    untouched = {
        base.path: ref for ref, base in bases.items() if ref in stored and checkout.is_untouched(stored[ref], base)
    }
    paths = {ref: path for path, ref in untouched.items() if path}
    bodies = {ref: each.body for ref, each in stored.items()}
    edited = [path for path in checkout.folder.resource_paths() if path not in untouched]
    for file in (read_file(checkout.folder, path) for path in edited):
        if file.ref is None or file.issues or file.ref in paths:
            advice = _("Nothing was written: that file may hold a flow or a table of this database.")
            raise LintError(report([each for each in read_files(checkout.folder) if each.issues], []), advice)
        paths[file.ref], bodies[file.ref] = file.path, file.content[0]
    return Survey(checkout, stored, bases, paths, bodies)


def flows_by_table(
    bodies: Mapping[Ref, Body], origin: Origin, dialect: Dialect, tables: list[SourceTable]
) -> dict[tuple[str, str], Ref]:
    """The flow that each source table has: the one with its mark, or else one whose query reads just that table."""
    marked: dict[tuple[str, str], Ref] = {}
    reading: dict[tuple[str, str], Ref] = {}
    for ref in sorted(ref for ref in bodies if ref.kind == "flow"):
        tagged = isinstance(tags := bodies[ref].get("tags"), list) and origin.key in tags
        for _index, node in maps(bodies[ref].get("nodes"), "Processors"):
            mark, ours = at(node, MARK), at(node, ("options", "Credential")) == origin.key
            if isinstance(mark, dict):
                if ours or mark.get("credential") == origin.id:
                    marked.setdefault((str(mark.get("schema")), str(mark.get("table"))), ref)
            elif ours and (path := _main_table(str(at(node, ("options", "SQL"))), dialect, tagged)):
                named = [each for each in map(place_of, tables) if [*map(str.casefold, each)][-len(path) :] == path]
                usual = [(schema, name) for schema, name in named if schema in ("public", "main", "dbo")]
                if named:
                    reading.setdefault((usual or named)[0], ref)
    return reading | marked


def vanished(
    bodies: Mapping[Ref, Body], flows: Mapping[tuple[str, str], Ref], tables: list[SourceTable]
) -> dict[tuple[str, str], Ref]:
    """Of `flows_by_table`, those whose table is gone. One that now reads another keeps its mark, and is left out."""

    def reads(flow: Ref, name: str) -> bool:
        queries = (str(at(node, ("options", "SQL"))) for _index, node in maps(bodies[flow].get("nodes"), "Processors"))
        return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sql, re.IGNORECASE) for sql in queries)

    gone = sorted(flows.keys() - set(map(place_of, tables)))
    return {place: flows[place] for place in gone if reads(flows[place], place[1])}


def _main_table(sql: str, dialect: Dialect, tagged: bool) -> list[str]:
    """The schema, if written, and name of the table that a query copies. A join or a sum counts only if `tagged`."""
    found = tokens(sql, dialect)
    keys = [token.key for token in found]
    plain = keys.count("FROM") == 1 and not {"JOIN", "GROUP", "DISTINCT"} & set(keys)
    if "FROM" not in keys or not (tagged or plain):
        return []
    path = []
    for place in range(keys.index("FROM") + 1, len(found), 2):
        text = found[place].text
        path.append((text[1:-1].replace(text[-1] * 2, text[-1]) if text[0] in '"`[' else text).casefold())
        if keys[place + 1 : place + 2] != ["."]:
            break
    return path[-2:]
