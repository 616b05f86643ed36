"""Finding the tables that a query names, and putting other names in their place.

DuckDB's parser says which names are tables. The text is then edited, and not printed from the
tree, since DuckDB prints some constants as ones of another type.
"""

import json
from bisect import bisect_left
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from bergy._sql.statement import CHANGES, one_query
from bergy._sql.tokens import (
    Span,
    Token,
    closing,
    dotted_name,
    edited,
    folded,
    key,
    literal,
    quoted,
    same_depth,
    tokenized,
    words_at,
)
from bergy.exceptions import UnsupportedError, ValidationError
from bergy.typedef import Identifier

# After these words a table's name stands alone.
_TAKE_NO_ALIAS = ("desc", "describe", "show", "summarize", "table")

_Scope = frozenset[tuple[bytes, ...]]


class At(NamedTuple):
    """`AT (unit => expression)`. The unit is "version" or "timestamp"."""

    unit: str
    expression: str


class Mention(NamedTuple):
    """A dotted name. DuckDB 2 gives no position for one that takes no alias."""

    parts: Identifier
    position: int | None
    has_alias: bool = False
    has_at: bool = False


def _table_parts(node: dict[str, Any]) -> Identifier:
    if "qualified_name" in node:
        return tuple(node["qualified_name"]["path"])
    return tuple(node[key] for key in ("catalog_name", "schema_name", "table_name") if key in node)


def _nodes(root: Any) -> Iterator[tuple[dict[str, Any], _Scope]]:
    """Each node of the tree, with the names that a WITH has given where it stands."""
    pending: list[tuple[Any, _Scope]] = [(root, frozenset())]
    while pending:
        node, scope = pending.pop()
        if isinstance(node, list):
            pending += ((child, scope) for child in node)
        elif isinstance(node, dict):
            for entry in node.pop("cte_map", {}).get("map", ()):
                pending.append((entry["value"], scope))
                scope |= {key((entry["key"],))}
            if node.get("type") == "RECURSIVE_CTE_NODE":
                names = {key((node["cte_name"],))}
                if "key_targets" in node:
                    names.add(key(("recurring", node["cte_name"])))
                pending.append((node.pop("right"), scope | names))
            yield node, scope
            pending += ((child, scope) for child in node.values())


def _has_star(node: dict[str, Any]) -> bool:
    while node["type"] == "SET_OPERATION_NODE":
        node = node["left"] if "left" in node else node["children"][0]
    return any(column["type"] == "STAR" for column in node.get("select_list", ()))


class Query:
    """One statement that only reads."""

    def __init__(self, connection: Any, text: str) -> None:
        self.explain, self._text = one_query(connection, text)
        self._tokens = tokenized(self._text)
        self._size = len(self._text.encode())
        self._columns: list[Mention] = []
        # The names of whatever in a FROM is not a table by its own name.
        self._aliases: set[bytes] = set()
        self.tables: list[Mention] = []
        self.functions: set[str] = set()
        self.table_functions: set[str] = set()
        self.describes = False
        tree = self._tree(connection)
        # Whether its columns follow those of what it reads.
        self.has_star = _has_star(tree)
        for node, scope in _nodes(tree):
            self._note(node, scope)

    def _tree(self, connection: Any) -> Any:
        # A constant, since DuckDB imports pandas to look at a parameter.
        call = f"json_serialize_sql({literal(self._text)}, skip_null := true, skip_empty := true)"
        tree = json.loads(connection.sql(f"SELECT {call}").fetchall()[0][0])
        if tree["error"]:
            raise UnsupportedError(f"the statement is refused. {CHANGES}")
        return tree["statements"][0]["node"]

    def _note(self, node: dict[str, Any], scope: _Scope) -> None:
        kind, position = node.get("type"), node.get("query_location", self._size)
        position = position if position < self._size else None
        # Only expressions have a class.
        if "alias" in node and "class" not in node:
            self._aliases.add(folded(node["alias"]))
        if kind == "BASE_TABLE":
            parts = _table_parts(node)
            if key(parts) not in scope:
                self.tables.append(Mention(parts, position, "alias" in node, "at_clause" in node))
            elif "at_clause" in node:
                raise ValidationError(f"{parts[-1]} is named by a WITH, so it takes no AT")
            elif "alias" not in node:
                self._aliases.add(folded(parts[-1]))
        elif kind == "SHOW_REF":
            if "query" not in node:
                raise UnsupportedError("write SHOW TABLES, or DESCRIBE and a table's name")
            self.describes = True
        elif kind == "COLUMN_REF" and len(node["column_names"]) > 1:
            self._columns.append(Mention(tuple(node["column_names"]), position or 0))
        elif kind == "STAR" and "relation_name" in node:
            self._columns.append(Mention((node["relation_name"], "*"), position))
        elif kind == "FUNCTION":
            self.functions.add(node["function_name"].lower())
        elif kind == "TABLE_FUNCTION":
            self.table_functions.add(node["function"]["function_name"].lower())
        elif isinstance(kind, str) and kind.endswith("_QUERY_NODE"):
            raise UnsupportedError(f"{kind.partition('_')[0]} is refused. {CHANGES}")

    def _is_bare(self, index: int) -> bool:
        return index > 0 and self._tokens[index - 1].word in _TAKE_NO_ALIAS

    def _find(self, mention: Mention, taken: dict[Span, str]) -> tuple[int, list[Token]]:
        """The index of the name's first token, and its parts."""
        first = bisect_left(self._tokens, mention.position or 0, key=lambda token: token.start)
        for index in range(first, len(self._tokens)):
            words = dotted_name(self._tokens, index)
            if key(tuple(word.name for word in words)) == key(mention.parts) and (
                mention.position is not None
                or (self._is_bare(index) and (words[0].start, words[-1].end) not in taken)
            ):
                return index, words
        raise UnsupportedError(f"write {'.'.join(mention.parts)} plainly, or in double quotes")

    def _at_clause(self, table: int) -> tuple[At, Span]:
        """The first one after the token `table`."""
        tokens = self._tokens
        for index in same_depth(tokens, table):
            match words_at(tokens, index, 4):
                case ["at", "(", unit, "=>"]:
                    last = tokens[closing(tokens, index + 1)]
                    inner = self._text.encode()[tokens[index + 3].end : last.start].decode()
                    return At(unit, inner), (tokens[index].start, last.end)
        raise UnsupportedError("write AT (VERSION => …) or AT (TIMESTAMP => …)")

    def _qualifiers(self, table: Mention) -> list[Span]:
        """Where a column has the table's whole name before it, as in `sales.orders.id`."""
        count = len(table.parts)
        return [
            (words[0].start, words[count - 1].end)
            for column in self._columns
            if 1 < count < len(column.parts) and key(column.parts[:count]) == key(table.parts)
            for _, words in [self._find(column, {})]
        ]

    def _alias(self, table: Mention, is_spelled_out: bool) -> str:
        """The table's own name, unless only its namespace tells its columns from another's."""
        name, title = folded(table.parts[-1]), ".".join(table.parts)
        keys = {key(other.parts) for other in self.tables if not other.has_alias}
        has_namesake = name in self._aliases or sum(each[-1] == name for each in keys) > 1
        if not (is_spelled_out and has_namesake):
            return quoted(table.parts[-1])
        starts = (key(column.parts) for column in self._columns)
        if any(start[0] == name and start[:-1] not in keys - {(name,)} for start in starts):
            raise ValidationError(f"give {title} an alias: something else has the same last name")
        return quoted(title)

    def rewritten(self, stand_in: Callable[[Identifier, At | None], str | None]) -> str:
        """The text, with each table's name replaced by what `stand_in` gives, if anything."""
        edits: dict[Span, str] = {}
        for table in sorted(self.tables, key=lambda each: each.position or self._size):
            at, span = self._at_clause(self._find(table, edits)[0]) if table.has_at else (None,) * 2
            if (name := stand_in(table.parts, at)) is None:
                continue
            index, words = self._find(table, edits)
            if not table.has_alias and not self._is_bare(index):
                qualifiers = self._qualifiers(table)
                alias = self._alias(table, bool(qualifiers))
                edits |= dict.fromkeys(qualifiers, f" {alias}")
                name += f" AS {alias}"
            edits[words[0].start, words[-1].end] = f" {name} "
            if span is not None:
                edits[span] = " "
        return self.explain + edited(self._text, edits)
