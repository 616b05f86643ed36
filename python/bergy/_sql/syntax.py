"""Finding the tables that a query names, and putting other names in their place.

DuckDB's parser says which names are tables. The text is then edited, and not printed from the
tree, since DuckDB prints some constants as ones of another type.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from bergy.exceptions import UnsupportedError, ValidationError
from bergy.typedef import Identifier

_CHANGES = "SQL runs queries only: change a table with its append, merge, update or delete"

# DuckDB counts positions in bytes.
_GAP = rb"(?:\s|--[^\n]*|/\*.*?\*/)"
_PART = rb"""(?:"(?:[^"]|"")*"|'(?:[^']|'')*'|[\w\x80-\xff][\w$\x80-\xff]*)"""
_WORD = re.compile(rb"%s+|(%s)" % (_GAP, _PART), re.DOTALL)
_NAME = re.compile(rb"%s+|(%s(?:%s*\.%s*%s)*)" % (_GAP, _PART, _GAP, _GAP, _PART), re.DOTALL)
_EXPLAIN = re.compile(rb"%s*explain\b(?:%s+analy[sz]e\b)?" % (_GAP, _GAP), re.DOTALL | re.I)
# After these words a table's name stands alone.
_TAKE_NO_ALIAS = (b"desc", b"describe", b"show", b"summarize", b"table")


class _Mention(NamedTuple):
    """A dotted name, at or after `position`."""

    parts: Identifier
    position: int
    has_alias: bool = False


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def folded(name: str) -> bytes:
    """DuckDB ignores the case of ASCII letters, and of no others."""
    return name.encode().lower()


def _key(parts: Identifier) -> tuple[bytes, ...]:
    return tuple(map(folded, parts))


def _unquoted(word: bytes) -> bytes:
    mark = word[:1]
    return word[1:-1].replace(mark * 2, mark) if mark in b"\"'" else word


def _table_parts(node: dict[str, Any]) -> Identifier:
    if "qualified_name" in node:
        return tuple(node["qualified_name"]["path"])
    return tuple(node[key] for key in ("catalog_name", "schema_name", "table_name") if key in node)


def _nodes(root: Any) -> Iterator[tuple[dict[str, Any], frozenset[bytes]]]:
    """Each node of the tree, with the names that a WITH has given where it stands."""
    pending: list[tuple[Any, frozenset[bytes]]] = [(root, frozenset())]
    while pending:
        node, scope = pending.pop()
        if isinstance(node, list):
            pending += ((child, scope) for child in node)
        elif isinstance(node, dict):
            for entry in node.pop("cte_map", {}).get("map", ()):
                pending.append((entry["value"], scope))
                scope |= {folded(entry["key"])}
            if node.get("type") == "RECURSIVE_CTE_NODE":
                pending.append((node.pop("right"), scope | {folded(node["cte_name"])}))
            yield node, scope
            pending += ((child, scope) for child in node.values())


def _one_statement(connection: Any, text: str) -> bytes:
    """The text as the parser sees it, which has no unusual spaces."""
    statements = connection.extract_statements(text.removeprefix("\ufeff"))
    if not statements:
        raise ValidationError("the query is empty")
    kinds = [statement.type.name for statement in statements]
    if "MULTI" in kinds or not statements[-1].query:
        raise UnsupportedError("a PIVOT must list its values, as in ON year IN (2025, 2026)")
    if refused := [kind for kind in kinds if kind not in ("SELECT", "EXPLAIN")]:
        raise UnsupportedError(f"{refused[0]} is refused. {_CHANGES}")
    if len(statements) > 1:
        raise ValidationError(f"give one query, not {len(statements)}")
    return str(statements[0].query).encode()


class Query:
    """One statement that only reads."""

    def __init__(self, connection: Any, text: str) -> None:
        whole = _one_statement(connection, text)
        start = found.end() if (found := _EXPLAIN.match(whole)) else 0
        self._explain, self._text = whole[:start], whole[start:]
        self._tables: list[_Mention] = []
        self._columns: list[_Mention] = []
        self.functions: set[str] = set()
        for node, scope in _nodes(self._tree(connection)):
            self._note(node, scope)

    def _tree(self, connection: Any) -> Any:
        # A constant, since DuckDB imports pandas to look at a parameter.
        text = self._text.decode().replace("'", "''")
        call = f"SELECT json_serialize_sql('{text}', skip_null := true, skip_empty := true)"
        tree = json.loads(connection.sql(call).fetchall()[0][0])
        if tree["error"]:
            raise UnsupportedError(f"the statement is refused. {_CHANGES}")
        return tree

    def _note(self, node: dict[str, Any], scope: frozenset[bytes]) -> None:
        kind, position = node.get("type"), node.get("query_location", 0)
        position = position if position < len(self._text) else 0
        if kind == "BASE_TABLE":
            parts = _table_parts(node)
            if "at_clause" in node:
                raise UnsupportedError("AT is not supported: use scan(snapshot_id=…).to_duckdb")
            if len(parts) > 1 or folded(parts[0]) not in scope:
                self._tables.append(_Mention(parts, position, "alias" in node))
        elif kind == "SHOW_REF" and "query" not in node:
            raise UnsupportedError("SHOW knows nothing of the catalog: list its tables with bergy")
        elif kind == "COLUMN_REF" and len(node["column_names"]) > 2:
            self._columns.append(_Mention(tuple(node["column_names"]), position))
        elif kind == "FUNCTION":
            self.functions.add(node["function_name"].lower())
        elif isinstance(kind, str) and kind.endswith("_QUERY_NODE"):
            raise UnsupportedError(f"{kind.partition('_')[0]} is refused. {_CHANGES}")

    def _find(self, mention: _Mention) -> list[re.Match[bytes]]:
        """The words of the name in the text."""
        for name in _NAME.finditer(self._text, mention.position):
            words = [word for word in _WORD.finditer(self._text, *name.span()) if word[1]]
            if tuple(_unquoted(word[1]).lower() for word in words) == _key(mention.parts):
                return words
        raise UnsupportedError(f"write {'.'.join(mention.parts)} plainly, or in double quotes")

    def _bare_positions(self) -> set[int]:
        """Where a name could take no alias."""
        names = [name for name in _NAME.finditer(self._text) if name[1]]
        pairs = zip(names, names[1:], strict=False)
        return {name.start() for before, name in pairs if before[1].lower() in _TAKE_NO_ALIAS}

    def _alias(self, table: _Mention, is_spelled_out: bool) -> str:
        """The table's own name, unless only its namespace tells its columns from another's."""
        keys = {_key(other.parts) for other in self._tables if not other.has_alias}
        has_namesake = sum(key[-1] == folded(table.parts[-1]) for key in keys) > 1
        return quoted(".".join(table.parts) if is_spelled_out and has_namesake else table.parts[-1])

    def _qualifiers(self, table: _Mention) -> list[tuple[int, int]]:
        """Where a column has the table's whole name before it, as in `sales.orders.id`."""
        count = len(table.parts)
        return [
            (words[0].start(), words[count - 1].end())
            for column in self._columns
            if 1 < count < len(column.parts) and _key(column.parts[:count]) == _key(table.parts)
            for words in [self._find(column)]
        ]

    def rewritten(self, stand_in: Callable[[Identifier], str | None]) -> str:
        """The text, with each table's name replaced by what `stand_in` gives, if anything."""
        edits: dict[tuple[int, int], str] = {}
        bare = self._bare_positions()
        for table in sorted(self._tables, key=lambda each: each.position):
            if (name := stand_in(table.parts)) is None:
                continue
            words = self._find(table)
            if not table.has_alias and words[0].start() not in bare:
                qualifiers = self._qualifiers(table)
                alias = self._alias(table, bool(qualifiers))
                edits |= dict.fromkeys(qualifiers, alias)
                name += f" AS {alias}"
            edits[words[0].start(), words[-1].end()] = name
        pieces, done = [self._explain], 0
        for (start, end), text in sorted(edits.items()):
            pieces += (self._text[done:start], f" {text} ".encode())
            done = end
        return b"".join([*pieces, self._text[done:]]).decode()
