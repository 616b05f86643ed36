"""What a stored view's query may do, and which columns it gives."""

from collections.abc import Sequence

from bergy._sql.syntax import Query
from bergy._sql.tokens import folded, quoted
from bergy.exceptions import UnsupportedError, ValidationError
from bergy.view import View

# The text is another person's. Other table functions read or write files, reach the network,
# change settings or run further text.
_TABLE_FUNCTIONS = set("generate_series json_each json_tree range repeat repeat_row unnest".split())
# These few see or change more than their arguments.
_REACHING = {
    *"current_query current_setting getenv getvariable json_serialize_plan write_log".split(),
    *"currval nextval setval setseed pg_get_constraintdef pg_get_viewdef".split(),
}


def title(view: View) -> str:
    return ".".join(view.name())


def text_of(view: View, catalog: str, dialects: Sequence[str]) -> str:
    version = view.current_version()
    if version.default_catalog not in (None, catalog):
        raise UnsupportedError(
            f"the view {title(view)} reads the catalog '{version.default_catalog}', and this one "
            f"is loaded as '{catalog}'"
        )
    for dialect in dialects:
        if (found := view.sql_for(dialect)) is not None:
            return found.sql
    others = ", ".join(each.dialect for each in version.representations)
    raise UnsupportedError(
        f"the view {title(view)} is written for {others}, and the same text may mean something "
        "else in DuckDB: give it a query of the dialect duckdb, or allow its dialect"
    )


def check_reach(view: View, query: Query) -> None:
    """Call this before DuckDB binds the query, since some functions act even then."""
    found = sorted((query.table_functions - _TABLE_FUNCTIONS) | (query.functions & _REACHING))
    if query.describes or query.explain:
        found.append("EXPLAIN, DESCRIBE or SUMMARIZE")
    if found:
        raise UnsupportedError(
            f"the view {title(view)} uses {found[0]}, but a view may only read the catalog's "
            "tables. If you trust its text, run that as your own query"
        )


def columns_of(view: View, given: list[str], has_star: bool) -> str:
    """They go by position, except that a `*` may since have gained columns or reordered them."""
    names = [field.name for field in view.schema().fields]
    own, now = list(map(folded, names)), list(map(folded, given))
    if has_star and all(now.count(name) == 1 for name in own):
        positions = [now.index(name) for name in own]
    else:
        has_moved = has_star and any(a != b and b in own for a, b in zip(own, now, strict=False))
        if len(given) != len(names) or has_moved:
            raise ValidationError(
                f"the view {title(view)} has the columns {', '.join(names)}, "
                f"but its query gives {', '.join(given)}"
            )
        positions = list(range(len(names)))
    pairs = zip(positions, names, strict=True)
    return ", ".join(f"#{position + 1} AS {quoted(name)}" for position, name in pairs)
