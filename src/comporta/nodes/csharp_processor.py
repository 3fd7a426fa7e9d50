"""The CSharpProcessor node: transforms its inputs with a C# script."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pydantic import Field

from comporta.columnar.stream import Stream
from comporta.model.i18n import later
from comporta.model.shape import Name
from comporta.nodes.hints import hint
from comporta.nodes.kind import Input, NodeContext, NodeKind
from comporta.nodes.scripts.files import own_folder
from comporta.nodes.scripts.options import LANDINGS, ScriptOptions


class CSharpProcessorOptions(ScriptOptions):
    Script: Name = Field(
        description=later("C# statements that read and leave table, a DataTable. Variables have their bare names."),
        examples=['foreach (DataRow row in table.Rows) if (row.IsNull("VALOR")) row.Delete();'],
        json_schema_extra=hint("csharp", "inputs", alias="Code"),
    )


@contextmanager
def run(options: CSharpProcessorOptions, inputs: Sequence[Input], context: NodeContext) -> Iterator[Stream]:
    from comporta.nodes.scripts.csharp.run import run_csharp

    with own_folder(context.runtime) as folder:
        rows = run_csharp(options, inputs, context, folder)
    yield rows


KIND = NodeKind(
    "CSharpProcessor",
    later("Transforms its inputs with a C# script. It needs a .NET SDK."),
    CSharpProcessorOptions,
    run,
    max_inputs=None,
    landings=LANDINGS,
    costly=True,
)
