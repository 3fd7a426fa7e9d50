"""Compiles with the SDK's own compiler against its runtime, so that no project, package or network is needed."""

import hashlib
import json
import re
import uuid
from contextlib import suppress
from pathlib import Path

from comporta.model.errors import DataError
from comporta.model.i18n import _
from comporta.model.values import digest
from comporta.nodes.kind import NodeContext
from comporta.nodes.scripts.csharp.sdk import Sdk
from comporta.nodes.scripts.failures import line_text
from comporta.nodes.scripts.process import run_program

HOST, SCRIPT = "Comporta.Host.dll", "Script.dll"
QUIET = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1", "DOTNET_EnableDiagnostics": "0"}
WITHOUT_ICU = {"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
_ONE_HEAP = {"DOTNET_gcServer": "0"}
"""The compiler is set up for large projects, with a heap for each core."""
_FLAGS = ["-nologo", "-nostdlib", "-utf8output", "-codepage:65001", "-warn:0", "-target:exe", "-debug:embedded"]
_MANAGED = re.compile(r"(?!.*\.Native\.)(System|Microsoft\.CSharp|Microsoft\.VisualBasic|netstandard|mscorlib)\..*")
_ERROR = re.compile(r"(?:script\.cs\((\d+),\d+\): )?error (CS\d+: .*)")
_MAX_ERRORS = 5


def build(script: str, declarations: str, sdk: Sdk, folder: Path, context: NodeContext) -> None:
    """Put the HOST and the SCRIPT assemblies in the folder."""
    host = {path.name: path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parent.glob("*.cs"))}
    own = {"script.cs": script, "declarations.cs": declarations}
    host_key = digest([host, str(sdk.compiler), sdk.runtime.name, _FLAGS])
    _assembly(folder / HOST, host_key, host, ["-optimize"], sdk, context)
    compiled = _assembly(folder / SCRIPT, digest([host_key, own]), own, [f'-r:"{folder / HOST}"'], sdk, context)
    context.log(_("Compiled the script.") if compiled else _("The script was compiled before."))
    settings = {"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": sdk.runtime.name}}}
    (folder / HOST).with_suffix(".runtimeconfig.json").write_text(json.dumps(settings), encoding="utf-8")


def _assembly(path: Path, key: str, sources: dict[str, str], flags: list[str], sdk: Sdk, context: NodeContext) -> bool:
    """Whether it had to be compiled. The cache keeps it after its own hash, since a file there may be cut short."""
    kept = context.cache / "csharp" / key
    with suppress(OSError):
        content = kept.read_bytes()
        if content[:32] == hashlib.sha256(content[32:]).digest():
            path.write_bytes(content[32:])
            return False
    _compile(path, sources, flags, sdk, context)
    content, partial = path.read_bytes(), kept.with_name(uuid.uuid4().hex)
    # A cache that cannot be written only costs time.
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(hashlib.sha256(content).digest() + content)
            partial.replace(kept)
        finally:
            partial.unlink(missing_ok=True)
    return True


def _compile(path: Path, sources: dict[str, str], flags: list[str], sdk: Sdk, context: NodeContext) -> None:
    for name, text in sources.items():
        path.with_name(name).write_bytes(text.encode(errors="replace"))
    references = [f'-r:"{each}"' for each in sorted(sdk.runtime.glob("*.dll")) if _MANAGED.fullmatch(each.name)]
    lines = [*_FLAGS, *flags, *references, f'-out:"{path}"', *(f'"{path.with_name(name)}"' for name in sources)]
    # In a file, as they are longer than Windows lets a command be.
    arguments = path.with_suffix(".rsp")
    arguments.write_text("\n".join(lines), encoding="utf-8-sig")
    said: list[str] = []
    command = [str(sdk.program), "exec", str(sdk.compiler), "-noconfig", f"@{arguments}"]
    if run_program(command, path.parent, context, 0, settings=QUIET | WITHOUT_ICU | _ONE_HEAP, log=said.append):
        raise _not_compiled(sources.get("script.cs"), "\n".join(said), sdk)


def _not_compiled(script: str | None, said: str, sdk: Sdk) -> DataError:
    errors = _ERROR.findall(said)
    if script is None or not errors:
        return DataError(
            _("the .NET SDK at {path} could not compile: {said}", path=sdk.program.parent, said=said[:1000]),
            _("Install it again, or name another in COMPORTA_DOTNET."),
        )
    shown = [_("the script does not compile.")]
    for line, error in errors[:_MAX_ERRORS]:
        shown += [_("line {line}: {error}", line=line, error=error)] if line else [error]
        shown += [f"    {line_text(script, int(line))}"] if line else []
    if len(errors) > _MAX_ERRORS:
        shown.append(_("and more errors: {count}.", count=len(errors) - _MAX_ERRORS))
    return DataError("\n".join(shown), _("Correct the script."))
