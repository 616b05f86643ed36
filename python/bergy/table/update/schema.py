"""Changing a table's columns."""

from typing import Any, Self

from bergy import _core
from bergy._values import value_to_text
from bergy.exceptions import ValidationError
from bergy.schema import schema_json
from bergy.table.update import PendingUpdate, Target
from bergy.types import IcebergType

__all__ = ["UpdateSchema"]

Path = str | tuple[str, ...]

# bergy_schema_action.
_ADD, _DROP, _RENAME, _SET_TYPE, _SET_REQUIRED, _SET_OPTIONAL, _SET_DOC, _SET_DEFAULT = range(1, 9)
_MOVE_FIRST, _MOVE_BEFORE, _MOVE_AFTER, _CLEAR_IDENTIFIER, _ADD_IDENTIFIER, _UNION = range(9, 15)


def dotted(path: Path) -> str:
    return path if isinstance(path, str) else ".".join(path)


def type_text(given: IcebergType | str) -> str:
    if not isinstance(given, IcebergType):
        return str(given)
    return given.model_dump_json() if given.children() else given._text()


def _edit(action: int, path: Path = (), **members: Any) -> dict[str, Any]:
    return {"action": action, "column": dotted(path) or None, **members}


class UpdateSchema(PendingUpdate):
    """Gathers changes of columns. A type may also be text, such as "list<string>".

    A call that is wrong in itself raises at once, and leaves the others as they were. `commit()`
    raises for what a later call might have mended, such as two columns of one name, and for what
    only the rows can show.
    """

    def __init__(
        self, target: Target, allow_incompatible_changes: bool = False, case_sensitive: bool = True
    ) -> None:
        super().__init__(target)
        self._options = {
            "allow_incompatible": allow_incompatible_changes,
            "ignore_case": not case_sensitive,
        }
        self._checker: _core.Handle | None = self._check([], None)

    def _edit(self, action: int, path: Path = (), **members: Any) -> Self:
        return self._take([_edit(action, path, **members)])

    def _take(self, edits: list[dict[str, Any]]) -> Self:
        """Adds all of the edits, or none."""
        checker, self._checker = self._checker, None
        try:
            self._checker = self._check(edits, checker)
        except ValidationError:
            # The table may have changed since the checker was made.
            self._checker = self._check(edits, None)
        self._pending += edits
        return self

    def _check(self, edits: list[dict[str, Any]], checker: "_core.Handle | None") -> "_core.Handle":
        if checker is None:
            checker = _core.schema_checker_new(self._target._base()._handle)
            edits = self._pending + edits
        for edit in edits:
            _core.schema_checker_edit(checker, edit, self._options)
        return checker

    def _step(self, transaction: "_core.Handle") -> None:
        self._checker = None
        _core.update_schema(transaction, self._pending, self._options)

    def case_sensitive(self, case_sensitive: bool) -> Self:
        """Sets whether names must match in case."""
        self._options["ignore_case"] = not case_sensitive
        return self

    def union_by_name(
        self,
        new_schema: Any,
        format_version: int = 2,
        *,
        keep_required: bool = False,
        keep_mismatched: bool = False,
    ) -> Self:
        """Adds and widens columns to make room for rows of a Schema or an Arrow schema.

        The table's own format version decides whether nanoseconds are kept. A required column that
        `new_schema` has optional becomes optional, unless `keep_required`; a type of another kind
        is an error, unless `keep_mismatched`.
        """
        self._options.update(keep_required=keep_required, keep_mismatched=keep_mismatched)
        return self._edit(
            _UNION, schema=schema_json(new_schema, self._target._base().format_version)
        )

    def add_column(
        self,
        path: Path,
        field_type: IcebergType | str,
        doc: str | None = None,
        required: bool = False,
        default_value: Any = None,
    ) -> Self:
        """Adds a column at the end. A tuple names a field of a struct."""
        if isinstance(path, str) and "." in path:
            raise ValueError(f"'{path}' is ambiguous: give a nested or dotted name as a tuple")
        *parent, name = (path,) if isinstance(path, str) else path
        return self._edit(
            _ADD,
            tuple(parent),
            name=name,
            type=type_text(field_type),
            doc=doc,
            required=required,
            value=value_to_text(default_value),
        )

    def delete_column(self, path: Path) -> Self:
        """Drops a column. Earlier snapshots keep it."""
        return self._edit(_DROP, path)

    def rename_column(self, path_from: Path, new_name: str) -> Self:
        """Renames a column within its struct. No file is rewritten."""
        return self._edit(_RENAME, path_from, name=new_name)

    def set_default_value(self, path: Path, default_value: Any) -> Self:
        """Sets what new rows get if they leave the column out. None removes it."""
        return self._edit(_SET_DEFAULT, path, value=value_to_text(default_value))

    def make_column_optional(self, path: Path) -> Self:
        """Lets a column hold nulls."""
        return self._edit(_SET_OPTIONAL, path)

    def update_column(
        self,
        path: Path,
        field_type: IcebergType | str | None = None,
        required: bool | None = None,
        doc: str | None = None,
    ) -> Self:
        """Making a column required reads it, to prove that it has no null."""
        edits = []
        if field_type is not None:
            edits.append(_edit(_SET_TYPE, path, type=type_text(field_type)))
        if required is not None:
            edits.append(_edit(_SET_REQUIRED if required else _SET_OPTIONAL, path))
        if doc is not None:
            edits.append(_edit(_SET_DOC, path, doc=doc or None))
        return self._take(edits)

    def set_identifier_fields(self, *fields: str) -> Self:
        """Replaces the fields that together identify a row."""
        added = (_edit(_ADD_IDENTIFIER, field) for field in fields)
        return self._take([_edit(_CLEAR_IDENTIFIER), *added])

    def move_first(self, path: Path) -> Self:
        """Moves a column to the start of its struct."""
        return self._edit(_MOVE_FIRST, path)

    def move_before(self, path: Path, before_path: Path) -> Self:
        """Moves a column to just before another of the same struct."""
        return self._edit(_MOVE_BEFORE, path, name=dotted(before_path))

    def move_after(self, path: Path, after_name: Path) -> Self:
        """Moves a column to just after another of the same struct."""
        return self._edit(_MOVE_AFTER, path, name=dotted(after_name))
