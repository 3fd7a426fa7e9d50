"""The PythonConfigurator node: sets variables for other nodes, with a Python script."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pydantic import Field

from comporta.columnar.stream import Stream
from comporta.model.i18n import later
from comporta.model.shape import Name
from comporta.nodes.hints import hint
from comporta.nodes.kind import Input, NodeContext, NodeKind
from comporta.nodes.scripts.files import own_folder, read_rows
from comporta.nodes.scripts.options import LANDINGS, ScriptOptions
from comporta.nodes.scripts.python_run import input_path, run_python


class PythonConfiguratorOptions(ScriptOptions):
    Script: Name = Field(
        description=later("Python code that fills the dictionary variables. It reads variables by their bare names."),
        examples=['variables["Filiais"] = "1,2,7"'],
        json_schema_extra=hint("python", "inputs", alias="Code"),
    )


@contextmanager
def run(options: PythonConfiguratorOptions, inputs: Sequence[Input], context: NodeContext) -> Iterator[Stream]:
    import pyarrow as pa

    with own_folder(context.runtime) as folder:
        context.configure(run_python("variables", options, inputs, context, folder))
        if inputs:
            with read_rows(input_path(folder, 0)) as rows:
                yield rows
        else:
            yield Stream(pa.schema([]), iter(()))


KIND = NodeKind(
    "PythonConfigurator",
    later("Sets variables for other nodes, with a Python script."),
    PythonConfiguratorOptions,
    run,
    max_inputs=None,
    landings=LANDINGS,
    configures=True,
    costly=True,
)
