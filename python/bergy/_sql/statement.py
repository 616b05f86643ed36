"""Bringing a statement to a form whose tree DuckDB shows, which is a plain SELECT."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import Any

from bergy._sql.tokens import (
    Span,
    Token,
    closing,
    dotted_name,
    edited,
    folded,
    same_depth,
    tokenized,
    words_at,
)
from bergy.exceptions import UnsupportedError, ValidationError
from bergy.typedef import Identifier

CHANGES = "SQL runs queries only: change a table with its append, merge, update or delete"
_INSTEAD = {
    "SET": "Give a namespace with the query, and settings with a connection",
    "PRAGMA": "Use SHOW TABLES or DESCRIBE",
    "CALL": "Use the function after FROM",
}
_EXPLAIN_OPTIONS = ("analyze", "analyse", "format", "verbose")
_AFTER_PIVOT = ("order", "limit", "offset", "union", "except", "intersect", ";")
# DuckDB shows no tree for a PIVOT that lists no values. These go around such an expression while
# the query is edited, and are in no user's text.
_OPEN, _CLOSE = f"/*{uuid.uuid4()}*/(", f"\n) IN ('{uuid.uuid4()}')"


def numbered(text: str) -> str:
    """With each `?` as `$1` and so on, so that the rest keep their values if one is taken out."""
    edits, count = {}, 0
    for token in tokenized(text):
        if token.text[0] in "?$" and (token.text == "?" or token.text[1:].isdecimal()):
            number = int(token.text[1:] or count + 1)
            count = max(count, number)
            edits[token.start, token.end] = f" ${number} "
    return edited(text, edits)


def parameters(text: str) -> set[str]:
    """The folded names in a text that is `numbered`."""
    names = (token.text[1:] for token in tokenized(text) if token.text[0] == "$")
    return {folded(name).decode() for name in names if name}


def with_listings(text: str, listing: Callable[[str, Identifier], str]) -> str:
    """With the query from `listing` in place of each SHOW that asks what the catalog has.

    It is given "tables", "all tables" or "namespaces", and the name after FROM.
    """
    tokens, edits = tokenized(text), dict[Span, str]()
    for index, token in enumerate(tokens):
        if token.word != "show" or (index > 0 and tokens[index - 1].text not in ("(", ";")):
            continue
        rest = [tokens[at] for at in same_depth(tokens, index + 1) if tokens[at].text != ";"]
        words, above = words_at(rest, 0, len(rest)), []
        if words[1:2] in (["from"], ["in"]) and len(rest) == 2 * len(dotted_name(rest, 2)) + 1:
            words, above = words[:1], dotted_name(rest, 2)
        asked = " ".join(words)
        asked = "namespaces" if asked in ("schemas", "databases") else asked
        if asked in ("tables", "all tables", "namespaces"):
            edits[token.start, rest[-1].end] = listing(asked, tuple(part.name for part in above))
        else:
            # The same, but DuckDB 2 shows no tree for it.
            edits[token.start, token.end] = "DESCRIBE"
    return edited(text, edits)


def _unlisted(tokens: Sequence[Token], pivot: int) -> Iterator[tuple[int, int]]:
    """The first and last token of each expression after the PIVOT's ON that has no IN."""
    clause = list(
        takewhile(lambda index: tokens[index].word not in _AFTER_PIVOT, same_depth(tokens, pivot))
    )
    words = [tokens[index].word for index in clause]
    # `FROM t PIVOT (… FOR …)` always has its values.
    inner = same_depth(tokens, pivot + 2) if words[1:2] == ["("] else ()
    if "on" not in words or any(tokens[index].word == "for" for index in inner):
        return
    # An earlier ON is a join's.
    start = len(words) - words[::-1].index("on")
    for end, word in enumerate([*words[start:], "using"], start):
        if word in (",", "using", "group"):
            if start < end and "in" not in words[start:end]:
                yield clause[start], clause[end - 1]
            if word != ",":
                return
            start = end + 1


def with_pivot_values(connection: Any, text: str) -> str:
    """If a guess here is wrong, the result is no single SELECT, and is refused."""
    tokens = tokenized(text)
    pivots = [index for index, token in enumerate(tokens) if token.word in ("pivot", "pivot_wider")]
    # Without such a PIVOT it is one statement. A syntax error here quotes the user's own text.
    if not pivots or [each.type.name for each in connection.extract_statements(text)] == ["SELECT"]:
        return text
    starts = [*(token.start for token in tokens), len(text.encode())]
    edits = {}
    for first, last in (each for pivot in pivots for each in _unlisted(tokens, pivot)):
        edits[starts[first], starts[first]] = _OPEN
        edits[starts[last + 1], starts[last + 1]] = _CLOSE
    return edited(text, edits)


def without_pivot_values(text: str) -> str:
    return text.replace(_OPEN, "").replace(_CLOSE, "")


def _explain_length(tokens: Sequence[Token]) -> int:
    """How many tokens come before the query."""
    match words_at(tokens, 0, 3):
        case ["explain", "(", option] if option in _EXPLAIN_OPTIONS:
            return closing(tokens, 1) + 1
        case ["explain", option, *_]:
            return 2 if option in _EXPLAIN_OPTIONS else 1
    return 0


def one_query(connection: Any, text: str) -> tuple[str, str]:
    """Any EXPLAIN, and the query, as the parser sees them: with no unusual spaces."""
    statements = connection.extract_statements(text)
    if not statements:
        raise ValidationError("the query is empty")
    kinds = [statement.type.name for statement in statements]
    if "MULTI" in kinds or not statements[-1].query:
        raise UnsupportedError(
            f"the statement is refused. {CHANGES}. If it is a query, list the values of its PIVOT, "
            "as in ON year IN (2025, 2026)"
        )
    if refused := [kind for kind in kinds if kind not in ("SELECT", "EXPLAIN")]:
        raise UnsupportedError(f"{refused[0]} is refused. {_INSTEAD.get(refused[0], CHANGES)}")
    if len(statements) > 1:
        raise ValidationError(f"give one query, not {len(statements)}")
    whole = str(statements[0].query)
    tokens = tokenized(whole)
    # DuckDB 2 may put the text into another query, where a semicolon is an error.
    whole = edited(whole, {(each.start, each.end): " " for each in tokens if each.text == ";"})
    tokens = [token for token in tokens if token.text != ";"]
    cut = tokens[length - 1].end if (length := _explain_length(tokens)) else 0
    return whole.encode()[:cut].decode(), whole.encode()[cut:].decode()
