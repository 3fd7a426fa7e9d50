"""Takes the comments out of a YAML text, each with the entry that it is about, and puts them into another.

The library ties a comment to the value before it, and so loses or misplaces it when that value changes.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.events import CollectionEndEvent, CollectionStartEvent, MappingStartEvent, NodeEvent, ScalarEvent

from comporta.model.bodies import Where


class Comment(NamedTuple):
    """A comment or a blank line, with the entry that it belongs to."""

    where: Where
    side: Literal["above", "beside", "below"]
    text: str
    """Its text, with the spaces before it."""
    column: int
    """The column of its entry, so that it can follow a change of indentation."""


class _Entry(NamedTuple):
    """A map's key or a list's item."""

    where: Where
    line: int
    column: int
    leads: bool
    """Whether only spaces and dashes stand before it on its line."""

    def holds(self, other: "_Entry") -> bool:
        return other.where[: len(self.where)] == self.where


@dataclass
class _Layout:
    lines: list[str]
    entries: list[_Entry] = field(default_factory=list)
    scalar_ends: dict[int, int] = field(default_factory=dict)
    """By line, the column where its last scalar ends. Only after it can a # start a comment."""
    covered: set[int] = field(default_factory=set)
    """The lines that end inside a scalar."""
    block_ends: dict[int, bool] = field(default_factory=dict)
    """The last line of each `|` or `>` block, and whether blank lines after it would be part of its value."""


def _layout(text: str) -> _Layout:
    layout = _Layout(text.removesuffix("\n").split("\n"))
    events = YAML(typ="safe", pure=True).parse(text)
    _walk(layout, next(event for event in events if isinstance(event, NodeEvent)), events, ())
    return layout


def _walk(layout: _Layout, node: Any, events: Iterator[Any], where: Where) -> None:
    if isinstance(node, ScalarEvent):
        _cover(layout, node)
    if not isinstance(node, CollectionStartEvent):
        return
    for index, event in enumerate(events):
        if isinstance(event, CollectionEndEvent):
            return
        line, column = event.start_mark.line, event.start_mark.column
        before = layout.lines[line][:column]
        if isinstance(node, MappingStartEvent):
            step = getattr(event, "value", "")
            _walk(layout, event, events, where)
            event = next(events)
        else:
            step, column = index, len(before.rstrip().removesuffix("-")) if before.strip() else column
        layout.entries.append(_Entry((*where, step), line, column, not before.strip(" -")))
        _walk(layout, event, events, (*where, step))


def _cover(layout: _Layout, scalar: Any) -> None:
    first, last = scalar.start_mark.line, scalar.end_mark.line
    if scalar.style not in ("|", ">"):
        layout.covered.update(range(first, last))
        layout.scalar_ends[last] = scalar.end_mark.column
        return
    first = next(line for line in range(first, last + 1) if re.search(r"[|>]", layout.lines[line]))
    keeps = bool(re.match(r"[^|>]*[|>]\d?\+", layout.lines[first][layout.scalar_ends.get(first, 0) :]))
    last -= not scalar.end_mark.column
    while not keeps and last > first and not layout.lines[last]:
        last -= 1
    layout.covered.update(range(first + 1, last + 1))
    layout.block_ends[last] = keeps


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def split_comments(text: str) -> tuple[str, list[Comment]]:
    """Splits a text into its YAML alone, and its comments and blank lines."""
    layout = _layout(text)
    leading = defaultdict(list)
    for entry in layout.entries:
        if entry.leads:
            leading[entry.line].append(entry)
    bare: list[str] = []
    comments: list[Comment] = []
    gap: list[str] = []
    around: list[_Entry] = []
    for number, line in enumerate(layout.lines):
        mark = re.compile(r"(?:^[ \t]*|[ \t]+)#.*|$").search(line, layout.scalar_ends.get(number, 0))
        cut = mark.start() if mark and number not in layout.covered else len(line)
        code, comment = line[:cut], line[cut:]
        if not code.strip() and number not in layout.covered:
            gap.append(line.rstrip())
            continue
        bare.append(code)
        if entries := leading[number]:
            comments += _shared_out(gap, around, entries[0])
            gap, around = [], [each for each in around if each.holds(entries[0])] + entries
        if comment and around and code.strip(" -"):
            comments.append(Comment(around[-1].where, "beside", comment, 0))
        elif comment:
            gap.append(" " * _indent(code) + comment.lstrip())
    return "\n".join(bare) + "\n" * text.endswith("\n"), comments + _shared_out(gap, around, _Entry((), 0, 0, True))


def _shared_out(gap: list[str], around: list[_Entry], following: _Entry) -> list[Comment]:
    """Gives the lines between two entries to the second, except those still indented under the first."""
    ended = [each for each in around if not each.holds(following)]
    comments, start = [], 0
    for index, line in enumerate(gap):
        if line:
            over = [each for each in ended if max(each.column, following.column) < _indent(line)]
            if not over:
                break
            comments += [Comment(over[-1].where, "below", each, over[-1].column) for each in gap[start : index + 1]]
            start = index + 1
    side: Literal["above", "below"] = "above" if following.where else "below"
    return comments + [Comment(following.where, side, line, following.column) for line in gap[start:]]


def insert_comments(text: str, comments: list[Comment]) -> str:
    """Puts comments into a text that has none. A comment whose entry is gone is left out."""
    layout = _layout(text)
    lines, entries = list(layout.lines), {each.where: each for each in (_Entry((), -1, 0, True), *layout.entries)}
    gaps: dict[int, list[str]] = defaultdict(list)
    for where, side, comment, column in sorted(comments, key=lambda each: each.side != "below"):
        if not (entry := entries.get(where)):
            continue
        line = entry.line
        if side == "beside" and line not in layout.covered:
            lines[line] += comment
            continue
        if side == "below":
            line = next(
                (each.line for each in layout.entries if each.line > line and not entry.holds(each)), len(lines)
            )
        indent = entry.column + (0 if side == "beside" else _indent(comment) - column)
        if line - 1 in layout.block_ends:
            # Neither a comment nor a blank line may become part of the block above.
            indent = min(indent, [each for each in layout.entries if each.line < line][-1].column)
            if not comment and layout.block_ends[line - 1] and not gaps[line]:
                continue
        gaps[line].append(comment and " " * indent + comment.lstrip())
    whole = [each for number, line in enumerate(lines) for each in (*gaps[number], line)]
    return "".join(f"{line}\n" for line in whole + gaps[len(lines)])
