"""What an option's schema tells a form, beyond its type. The web app's `forms/schema.ts` reads it."""

from typing import Any, Literal

Editor = Literal["sql", "python", "csharp", "lines", "credential", "table", "sink-table", "columns", "filter"]
Columns = Literal["source", "table", "inputs"] | int
"""Whose columns are offered: the credential's database's, the table's, all the inputs' or those of one, from 0."""


def hint(editor: Editor | None = None, columns: Columns | None = None, alias: str | None = None) -> dict[str, Any]:
    """A field's `json_schema_extra`. A form always shows a field that has one."""
    given = {"x-common": True, "x-editor": editor, "x-columns": columns, "x-alias": alias}
    return {key: value for key, value in given.items() if value is not None}


def by_type(first: dict[str, list[str]], further: dict[str, list[str]]) -> dict[str, Any]:
    """For a model's `json_schema_extra`: the keys that go with each value of its `Type`."""
    return {"x-by-type": {type: {"first": keys, "further": further[type]} for type, keys in first.items()}}
