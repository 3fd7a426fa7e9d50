"""Reads resource files from the disk, and checks their headers."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal

from comporta.model.bodies import at, editable, split_secrets
from comporta.model.findings import Finding
from comporta.model.i18n import _
from comporta.model.problems import problems
from comporta.model.refs import MAX_ID, VARIABLES, Ref
from comporta.model.resource_set import ResourceSet
from comporta.model.resources import Header
from comporta.model.values import Body, Value, digest
from comporta.workspace.folder import WorkspaceFolder, file_digest, write_whole
from comporta.workspace.yaml_text import MAX_BYTES, Document, Place, Text, UnreadableError, decode

NEWER = "newer-format"
_TOP = Place()


class Issue(Value):
    path: str
    line: int
    column: int
    code: str
    severity: Literal["error", "warning"]
    message: str
    doubt: bool = False
    """The warning stops a run, unless the flow accepts its code."""


@dataclass(frozen=True)
class ResourceFile:
    path: str
    """Relative to the workspace's root."""
    digest: str = ""
    text: Text = field(default_factory=lambda: Text(""))
    ref: Ref | None = None
    tenant: int | None = None
    header: Document = field(default_factory=Document)
    document: Document = field(default_factory=Document)
    issues: tuple[Issue, ...] = ()
    """What keeps the file from being a resource at all."""

    @property
    def body(self) -> Body:
        return self.document.value or {}

    @property
    def content(self) -> tuple[Body, bool]:
        """The body as the tenant would keep it, and whether the file holds secrets too."""
        kind = self.ref.kind if self.ref else ""
        public, secrets = split_secrets(kind, editable(kind, self.body))
        return public, bool(secrets)

    def matches(self, body_digest: str) -> bool:
        public, has_secrets = self.content
        return not has_secrets and digest(public) == body_digest

    def write(self, folder: WorkspaceFolder, content: str) -> str:
        """Writes new text over the file, in its encoding and with its line ends, and returns its new digest."""
        write_whole(folder.root / self.path, data := replace(self.text, content=content).encode())
        return file_digest(data)

    def has(self, code: str) -> bool:
        return any(issue.code == code for issue in self.issues)

    def failing(self, code: str, message: str, place: Place = _TOP) -> "ResourceFile":
        issue = Issue(path=self.path, **place._asdict(), code=code, severity="error", message=message)
        return replace(self, issues=(*self.issues, issue))

    def locate(self, finding: Finding) -> Issue:
        return issue_at(self.path, self.document.place(finding.where, finding.within), finding)


def issue_at(path: str, place: Place, finding: Finding) -> Issue:
    return Issue(path=path, **place._asdict(), **finding.model_dump(include={"code", "severity", "message", "doubt"}))


def read_file(folder: WorkspaceFolder, path: str) -> ResourceFile:
    from comporta.workspace.yaml_reader import parse

    file = ResourceFile(path)
    try:
        with (folder.root / path).open("rb") as handle:
            data = handle.read(MAX_BYTES + 1)
        text = decode(data)
        documents = parse(text.content)
    except OSError as error:
        message = _("the file cannot be opened ({reason}). Check its permissions.", reason=error.strerror)
        return file.failing("unreadable", message)
    except UnreadableError as error:
        return file.failing("yaml", error.message, error.place)
    # Checked first, since a newer format need not keep the rules below.
    if documents and re.fullmatch(r"v([3-9]|[1-9][0-9]+)", version := str(at(documents[0].value, ("lumo",)))):
        message = _("the file has a newer format, {found}, and this Comporta knows up to {known}. Upgrade Comporta.")
        return file.failing(NEWER, message.format(found=version, known="v2"), documents[0].place(("lumo",)))
    if len(documents) != 2 or not all(isinstance(document.value, dict) for document in documents):
        message = _("a resource file is two maps, the header and the body, with a line of --- between them.")
        return file.failing("schema", message, documents[-1].place(()) if documents else Place())
    file = replace(file, digest=file_digest(data), text=text, header=documents[0], document=documents[1])
    header, found = problems(Header, file.header.value)
    for problem in found:
        file = file.failing("header", problem.message, file.header.place(problem.where))
    if header is None:
        return file
    if header.kind != "variables" and header.id is None:
        return file.failing("header", _("the header has no id. Add one that no other file of its kind has."))
    ref = VARIABLES if header.kind == "variables" else Ref(header.kind, header.id or 0)
    file = replace(file, ref=ref, tenant=header.tenant_id)
    if header.tenant_id == folder.tenant:
        return file
    message = _(
        "the file is of tenant {other}, and this workspace is of tenant {own}. Change tenantId if it belongs here.",
        other=header.tenant_id,
        own=folder.tenant,
    )
    return file.failing("foreign-tenant", message, file.header.place(("tenantId",)))


def highest_id(files: list[ResourceFile], kind: str) -> int:
    """The highest id of this kind that any file has or refers to, even if the tenant has not seen it."""
    local = ResourceSet({file.ref: file.body for file in files if file.ref})
    named = (each for ref in local.bodies for each in (ref, *local.dependencies(ref)))
    return max((ref.id for ref in named if ref.kind == kind and ref.id <= MAX_ID), default=0)


def read_files(folder: WorkspaceFolder) -> list[ResourceFile]:
    files = [read_file(folder, path) for path in folder.resource_paths()]
    claims = Counter(file.ref for file in files)
    was = {base.path: ref for ref, base in folder.bases().items() if not claims[ref]}

    def checked(file: ResourceFile) -> ResourceFile:
        if file.ref is None:
            # An unreadable file still answers to the name under which it was last pushed.
            return replace(file, ref=was.get(file.path))
        place = file.header.place(("id",))
        if claims[file.ref] > 1:
            other = next(each.path for each in files if each.ref == file.ref and each is not file)
            message = _("{other} is {ref} too. Give one of them a new id, or delete it.", other=other, ref=file.ref)
            return file.failing("duplicate-id", message, place)
        if file.path in was:
            message = _(
                "this file was {old}, and a header cannot change. Put it back; a new resource needs its own file.",
                old=was[file.path],
            )
            return replace(file, ref=was[file.path]).failing("header-changed", message, place)
        return file

    return list(map(checked, files))
