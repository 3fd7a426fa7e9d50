"""Reads as much of the shell's language as the manual uses."""

import re
import shlex
from dataclasses import dataclass
from itertools import dropwhile, groupby, takewhile
from pathlib import PurePosixPath

_SUBSTITUTION = re.compile(r"[$<]\(([^()]*)\)")
_SEPARATORS = {"&&", "||", "|", ";", "&"}


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    exit_code: int = 0
    """As a comment `# exit 1` after it says."""

    @property
    def arguments(self):
        """Those given to Comporta, or None if it is another program."""
        words = self.words[3:] if self.words[:2] == ("sudo", "-u") else self.words
        words = list(dropwhile(re.compile(r"\w+=|(env|sudo)$").match, words))
        if not words or PurePosixPath(words[0]).name not in ("comporta", "lumo"):
            return None
        return list(takewhile(lambda word: not re.fullmatch("[<>&]+", word), words[1:]))


def commands(text):
    """In the order in which they run."""
    found, line = [], ""
    for more in text.replace("\\\n", " ").splitlines(keepends=True):
        line += more
        try:
            found += _of_line(line)
        except ValueError:  # A quote goes on in the next line.
            continue
        line = ""
    assert not line, f"a quote is never closed: {line}"
    return found


def _of_line(line):
    inner = [command for text in _SUBSTITUTION.findall(line) for command in _of_line(text)]
    lexer = shlex.shlex(_SUBSTITUTION.sub("1", line), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    code = int(stated[1]) if (stated := re.search(r"# exit (\d+)", line)) else 0
    parts = groupby(lexer, _SEPARATORS.__contains__)
    return inner + [Command(tuple(words), code) for separates, words in parts if not separates]
