"""The words of a query, and edits to them. Positions are in bytes, as DuckDB counts them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from bergy._optional import need
from bergy.typedef import Identifier

# DuckDB tells only where a token starts. Of an operator or an unusual string, the start will do.
_TOKEN = re.compile(
    rb"""  "(?:[^"]|"")*" | [a-zA-Z]?'(?:[^']|'')*' | `[^`]*`
         | \?\d* | \$[\w\x80-\xff]+(?![\w$\x80-\xff]) | [\w\x80-\xff][\w$\x80-\xff]* | => | . """,
    re.DOTALL | re.VERBOSE,
)

Span = tuple[int, int]


class Token(NamedTuple):
    start: int
    end: int
    text: str

    @property
    def word(self) -> str:
        """To compare with a keyword or a sign."""
        return self.text.lower()

    @property
    def name(self) -> str:
        mark = self.text[0]
        return self.text[1:-1].replace(mark * 2, mark) if mark in "\"'`" else self.text


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def folded(name: str) -> bytes:
    """DuckDB ignores the case of ASCII letters, and of no others."""
    return name.encode().lower()


def key(parts: Identifier) -> tuple[bytes, ...]:
    return tuple(map(folded, parts))


@lru_cache(2)
def tokenized(text: str) -> Sequence[Token]:
    """Without the comments. Several steps look at one text, and mostly leave it as it is."""
    data, tokens, done = text.encode(), [], 0
    for start, kind in need("duckdb").tokenize(text):
        if start >= done and kind.name != "comment" and (found := _TOKEN.match(data, start)):
            done = found.end()
            tokens.append(Token(start, done, found[0].decode()))
    return tuple(tokens)


def words_at(tokens: Sequence[Token], index: int, count: int) -> list[str]:
    return [token.word for token in tokens[index : index + count]]


def dotted_name(tokens: Sequence[Token], index: int) -> list[Token]:
    """The parts of the name that starts there."""
    last = index
    while last + 2 < len(tokens) and tokens[last + 1].text == ".":
        last += 2
    return list(tokens[index : last + 1 : 2])


def same_depth(tokens: Sequence[Token], index: int) -> Iterator[int]:
    """From there to the end of the enclosing brackets, skipping what inner ones hold."""
    depth = 0
    for position in range(index, len(tokens)):
        text = tokens[position].text
        depth -= text in (")", "]", "}")
        if depth < 0:
            return
        if depth == 0:
            yield position
        depth += text in ("(", "[", "{")


def closing(tokens: Sequence[Token], opening: int) -> int:
    """Where the bracket closes."""
    return max(same_depth(tokens, opening + 1), default=opening) + 1


def edited(text: str, edits: Mapping[Span, str]) -> str:
    data, pieces, done = text.encode(), list[bytes](), 0
    for (start, end), new in sorted(edits.items()):
        pieces += (data[done:start], new.encode())
        done = end
    return b"".join([*pieces, data[done:]]).decode()
