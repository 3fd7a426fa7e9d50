"""The PythonProcessor, PythonConfigurator and CSharpProcessor nodes: their options, and the variables that they get."""

from datetime import tzinfo
from typing import Any

from pydantic import ConfigDict, Field, model_validator

from comporta.model.i18n import _, later
from comporta.model.shape import Name, Shape, invalid
from comporta.model.variables import NAME, BoundSecret, MissingSecret, Rendering, in_code, typed_value
from comporta.nodes.hints import hint
from comporta.nodes.kind import NodeKind
from comporta.sources.plugins import deferred

_LANDINGS = {"Script": in_code, "Code": in_code}


def _either_name(schema: dict[str, Any]) -> None:
    schema["anyOf"] = [{"required": schema.pop("required")}, {"required": ["Code"]}]


class ScriptOptions(Shape):
    """Each kind describes `Script` in its own words."""

    model_config = ConfigDict(json_schema_extra=_either_name)

    Script: Name
    Code: str | None = Field(None, description=later("Another name for Script. Give only one of them."), examples=[""])
    Timeout: float = Field(
        3600, ge=0, le=2_000_000, description=later("Seconds that the script may take; 0 is no limit.")
    )

    @model_validator(mode="before")
    @classmethod
    def _code_is_script(cls, data: Any) -> Any:
        if not isinstance(data, dict) or data.get("Code") in (None, ""):
            return data
        if data.get("Script") not in (None, ""):
            raise invalid(_("has both Script and Code, which are one option. Remove one."))
        return data | {"Script": data["Code"], "Code": None}


class PythonProcessorOptions(ScriptOptions):
    Script: Name = Field(
        description=later("Python code that reads and leaves df, a pandas DataFrame. Variables have their bare names."),
        examples=['df = df[df["DATA_EMISSAO"] >= StartDate]'],
        json_schema_extra=hint("python", "inputs", alias="Code"),
    )


PYTHON_PROCESSOR = NodeKind(
    "PythonProcessor",
    later("Transforms its inputs with a Python script and pandas."),
    PythonProcessorOptions,
    deferred("comporta.nodes.scripts.python_run:transform"),
    max_inputs=None,
    landings=_LANDINGS,
    costly=True,
)


class PythonConfiguratorOptions(ScriptOptions):
    Script: Name = Field(
        description=later("Python code that fills the dictionary variables. It reads variables by their bare names."),
        examples=['variables["Filiais"] = "1,2,7"'],
        json_schema_extra=hint("python", "inputs", alias="Code"),
    )


PYTHON_CONFIGURATOR = NodeKind(
    "PythonConfigurator",
    later("Sets variables for other nodes, with a Python script."),
    PythonConfiguratorOptions,
    deferred("comporta.nodes.scripts.python_run:configure"),
    max_inputs=None,
    landings=_LANDINGS,
    configures=True,
    costly=True,
)


class CSharpProcessorOptions(ScriptOptions):
    Script: Name = Field(
        description=later("C# statements that read and leave table, a DataTable. Variables have their bare names."),
        examples=['foreach (DataRow row in table.Rows) if (row.IsNull("VALOR")) row.Delete();'],
        json_schema_extra=hint("csharp", "inputs", alias="Code"),
    )


CSHARP_PROCESSOR = NodeKind(
    "CSharpProcessor",
    later("Transforms its inputs with a C# script. It needs a .NET SDK."),
    CSharpProcessorOptions,
    deferred("comporta.nodes.scripts.csharp.run:transform"),
    max_inputs=None,
    landings=_LANDINGS,
    costly=True,
)


def script_variables(script: str, rendering: Rendering, zone: tzinfo) -> dict[str, Any]:
    """The variables for a script. A secret that is bound or missing raises if it is named, and is else left out."""
    named = set(NAME.findall(script))
    return {
        name: _typed(name, value, zone)
        for name, value in rendering.values.items()
        if name in named or not isinstance(value, MissingSecret | BoundSecret)
    }


def _typed(name: str, value: Any, zone: tzinfo) -> Any:
    match value:
        case list():
            return [_typed(name, item, zone) for item in value]
        case dict():
            return {key: _typed(name, item, zone) for key, item in value.items()}
    return typed_value(name, value, zone)
