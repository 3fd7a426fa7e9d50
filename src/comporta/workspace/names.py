"""Turns what a user typed, an id or a slug, into a reference."""

from pathlib import PurePosixPath

from comporta.model.errors import NotFoundError, UsageError, suggestion
from comporta.model.i18n import _
from comporta.model.refs import MAX_ID, VARIABLES, Ref, known_kind, slug
from comporta.model.values import Body
from comporta.workspace.copies import Checkout
from comporta.workspace.files import read_files


def resolve(checkout: Checkout, text: str, kind: str | None = None) -> Ref:
    """Resolves `<kind>:<id>` or `<kind>:<slug>`. With `kind` given, the text may leave it out."""
    if kind is None and text.partition(":")[0] == "variables":
        return VARIABLES
    given, colon, name = text.partition(":") if ":" in text else (kind or "", "", text)
    if not given or not name:
        raise UsageError(_("{text} is not a reference.", text=text), _("Write the kind and the id, as in flow:10."))
    found = known_kind(given)
    if colon and kind not in (None, found):
        raise UsageError(_("this command takes a {kind}.", kind=kind), _("Write it as {kind}:<id>.", kind=kind))
    if name.isdecimal() and len(name) <= 10 and int(name) <= MAX_ID:
        return Ref(found, int(name))
    return _by_slug(checkout, found, name)


def _by_slug(checkout: Checkout, kind: str, name: str) -> Ref:
    bases = checkout.folder.bases()
    slugs = {
        ref: _slugs(stored.body, bases[ref].path if ref in bases else None)
        for ref, stored in checkout.stored().items()
        if ref.kind == kind
    }
    if not any(slug(name) in known for known in slugs.values()):
        for file in read_files(checkout.folder):
            if file.ref and file.ref.kind == kind:
                slugs[file.ref] = slugs.get(file.ref, set()) | _slugs(file.body, file.path)
    matches = [ref for ref, known in slugs.items() if slug(name) in known]
    if len(matches) > 1:
        raise UsageError(
            _("{name} could be any of {refs}.", name=name, refs=", ".join(map(str, matches))), _("Name it by its id.")
        )
    if not matches:
        raise NotFoundError(
            _("no {kind} is called {name}.", kind=kind, name=name) + suggestion(name, set().union(*slugs.values())),
            _("See what there is with: comporta list {kind}", kind=kind),
        )
    return matches[0]


def _slugs(body: Body, path: str | None) -> set[str]:
    names = [body.get("nome"), body.get("key"), path and PurePosixPath(path).stem.rpartition("--")[0]]
    return {slug(name) for name in names if isinstance(name, str)} - {""}
