"""MERGE, with the clauses of delta-rs, and the values that it and an update assign."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, Self, TypeAlias

from bergy import _core
from bergy._notebook import shown_as_table
from bergy.expressions import Filter, as_expression
from bergy.expressions.literals import Literal
from bergy.table.update import ChangeReport
from bergy.typedef import as_tuple

__all__ = ["MergeResult", "TableMerger"]

# bergy_when and bergy_then.
_MATCHED, _NOT_MATCHED, _BY_SOURCE = range(1, 4)
_UPDATE, _DELETE, _INSERT = range(1, 4)

Assignments: TypeAlias = list[tuple[str, "_core.Handle | None"]]


def assignments(updates: Mapping[str, Any]) -> Assignments:
    """Text is an expression. Anything else, and text in `literal(...)`, is the value itself."""
    if not isinstance(updates, Mapping):
        raise TypeError(f"expected a dict of columns and values, not a {type(updates).__name__}")
    if not updates:
        raise ValueError("there is no column to set")
    return [(column, _value(value)) for column, value in updates.items()]


def _value(value: Any) -> "_core.Handle":
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return _core.expr_parse_value("NULL")
    if isinstance(value, str):
        return _core.expr_parse_value(value)
    if isinstance(value, list | tuple | Mapping):
        raise TypeError("a list, map or struct has no literal: merge a frame that holds the value")
    return _core.expr_value((value if isinstance(value, Literal) else Literal(value))._native)


def key_of(on: str | Iterable[str] | None) -> tuple[Assignments, "_core.Handle | None"]:
    """The key's columns by name, and those in a condition."""
    if isinstance(on, str) and "=" in on:
        return [], as_expression(on)._handle
    if isinstance(on, Mapping):
        raise TypeError("pair the key's columns as in on='t.id = s.order_id'")
    return [(name, None) for name in as_tuple(on or ())], None


class Clause(NamedTuple):
    when: int
    then: int
    condition: "_core.Handle | None"
    assignments: Assignments
    except_columns: tuple[str, ...]


@shown_as_table
class MergeResult(NamedTuple):
    """What a merge did. The first three counts take in the clauses by source.

    `clause_rows` has a count for each clause, in their order. The rest is as in a `ChangeReport`.
    """

    rows_inserted: int
    rows_updated: int
    rows_deleted: int
    clause_rows: tuple[int, ...]
    snapshot_id: int | None
    files_added: int
    files_removed: int
    is_repeat: bool


class TableMerger:
    """Gathers the clauses of a merge. Each row takes the first one whose `predicate` holds.

    `updates` maps the table's columns to expressions, or to values that are not text.
    """

    def __init__(self, run: Callable[[list[Clause], list[int]], ChangeReport]) -> None:
        self._run = run
        self._clauses: list[Clause] = []

    def _add(
        self,
        when: int,
        then: int,
        predicate: Filter | None,
        values: Assignments | None = None,
        except_cols: Iterable[str] | None = None,
    ) -> Self:
        condition = None if predicate is None else as_expression(predicate)._handle
        self._clauses.append(
            Clause(when, then, condition, values or [], as_tuple(except_cols or ()))
        )
        return self

    def when_matched_update(
        self, updates: Mapping[str, Any], predicate: Filter | None = None
    ) -> Self:
        """Sets some columns of a row whose key is in the input."""
        return self._add(_MATCHED, _UPDATE, predicate, assignments(updates))

    def when_matched_update_all(
        self, predicate: Filter | None = None, except_cols: Iterable[str] | None = None
    ) -> Self:
        """Sets each column that the input has. The others keep their values."""
        return self._add(_MATCHED, _UPDATE, predicate, None, except_cols)

    def when_matched_delete(self, predicate: Filter | None = None) -> Self:
        """Deletes a row whose key is in the input."""
        return self._add(_MATCHED, _DELETE, predicate)

    def when_not_matched_insert(
        self, updates: Mapping[str, Any], predicate: Filter | None = None
    ) -> Self:
        """Adds a row with these values for a key that is new. Other columns get their defaults."""
        return self._add(_NOT_MATCHED, _INSERT, predicate, assignments(updates))

    def when_not_matched_insert_all(
        self, predicate: Filter | None = None, except_cols: Iterable[str] | None = None
    ) -> Self:
        """Adds a row of the input whose key is new."""
        return self._add(_NOT_MATCHED, _INSERT, predicate, None, except_cols)

    def when_not_matched_by_source_update(
        self, updates: Mapping[str, Any], predicate: Filter | None = None
    ) -> Self:
        """Sets some columns of a row whose key is not in the input."""
        return self._add(_BY_SOURCE, _UPDATE, predicate, assignments(updates))

    def when_not_matched_by_source_delete(self, predicate: Filter | None = None) -> Self:
        """Deletes a row whose key is not in the input."""
        return self._add(_BY_SOURCE, _DELETE, predicate)

    def execute(self) -> MergeResult:
        """Runs the merge: on a table as one commit, and in a transaction as one step."""
        counts: list[int] = []
        report = self._run(self._clauses, counts)
        clause_rows = [0] * len(self._clauses) if report.is_repeat else counts
        return MergeResult(
            report.rows_inserted,
            report.rows_updated,
            report.rows_deleted,
            tuple(clause_rows),
            report.snapshot_id,
            report.files_added,
            report.files_removed,
            report.is_repeat,
        )


def changes_unmatched(clauses: Iterable[Clause]) -> bool:
    """Whether an empty input would change the table."""
    return any(clause.when == _BY_SOURCE for clause in clauses)
