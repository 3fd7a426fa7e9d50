"""The PythonProcessor node: transforms its inputs with a Python script and pandas."""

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
from comporta.nodes.scripts.python_run import output_path, run_python


class PythonProcessorOptions(ScriptOptions):
    Script: Name = Field(
        description=later("Python code that reads and leaves df, a pandas DataFrame. Variables have their bare names."),
        examples=['df = df[df["DATA_EMISSAO"] >= StartDate]'],
        json_schema_extra=hint("python", "inputs", alias="Code"),
    )


@contextmanager
def run(options: PythonProcessorOptions, inputs: Sequence[Input], context: NodeContext) -> Iterator[Stream]:
    with own_folder(context.runtime) as folder:
        run_python("df", options, inputs, context, folder)
        with read_rows(output_path(folder)) as rows:
            yield rows


KIND = NodeKind(
    "PythonProcessor",
    later("Transforms its inputs with a Python script and pandas."),
    PythonProcessorOptions,
    run,
    max_inputs=None,
    landings=LANDINGS,
    costly=True,
)
