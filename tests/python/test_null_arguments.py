"""Gives every function of the C headers a NULL for each pointer in turn, by the rule in common.h.

The calls are generated from the headers, and run against the library beside the command. A new
function needs no work here unless it takes a new kind of argument: the test then names it.

An argument's value is a C expression, a list for an array, or a dict for a struct. A struct is
given only the members that it needs, so none of those may be NULL.
"""

import re
import runpy
import subprocess
from pathlib import Path

from pycparser import c_ast

ROOT = Path(__file__).resolve().parents[2]
RECORDER = runpy.run_path(str(ROOT / "tools/record_api.py"))
HEADERS = "".join(path.read_text() for path in ROOT.glob("include/**/*.h"))
ALWAYS_OPTIONAL = re.findall(r"`(\w+)`", re.search(r"may always be NULL:[^.]*", HEADERS)[0])
# The one item of a list that may be NULL: the new name of a column to load.
OPTIONAL_ITEM = "options.columns.items[0].value"
# These select the server's default port, which may be in use.
DEFAULT_PORT = {("bergy_server_start", "options"), ("bergy_server_start", "options.listen")}


def name(*parts):
    return {"parts": [f'"{part}"' for part in parts]}


def schema_edit(action, **members):
    return {"action": f"BERGY_SCHEMA_{action}", **{k: f'"{v}"' for k, v in members.items()}}


HANDLES = """catalog io input output schema table view lake_entry transaction expr filter plan
    compaction data_files table_reply manifests manifest_entries"""
VISITORS = "name list file lake advice client"
BY_TYPE = {
    **{f"bergy_{kind} *": kind for kind in HANDLES.split()},
    **{f"bergy_{kind}_visitor": "(void *)visit_nothing" for kind in VISITORS.split()},
    "bergy_error *": "&err",
    "bergy_field *": 'bergy_schema_find(schema, "id", false)',
    "bergy_snapshot *": "bergy_table_current_snapshot(table)",
    "bergy_spec *": "bergy_table_spec(table)",
    "bergy_sort_order *": "bergy_table_sort_order(table)",
    "bergy_data_file *": "bergy_plan_file(plan, 0)",
    "bergy_view_version *": "bergy_view_current_version(view)",
    "bergy_pipe *": "text_pipe",
    "bergy_writer *": "own_writer()",
    "bergy_server *": "(bergy_server *)NULL",
    "bergy_server_options *": {"listen": '"127.0.0.1:0"', "allowed_locations": ['"memory://more"']},
    "bergy_client_right": {"space": name("db"), "right": "BERGY_RIGHT_READ"},
    "bergy_schema_checker *": "new_checker()",
    "bergy_ticket *": "new_ticket()",
    "bergy_identifier": name("db", "t"),
    "bergy_properties": {"items": [{"key": '"a"', "value": '"b"'}]},
    "bergy_value *": {"kind": "BERGY_KIND_STRING", "data": '"a"'},
    "bergy_literal": {"kind": "BERGY_LITERAL_STRING", "data": '"a"'},
    "bergy_table_definition *": {"schema": "schema"},
    "bergy_lake_definition *": {"schema": "schema"},
    "bergy_view_definition *": {
        "schema": "schema",
        "queries": [{"dialect": '"spark"', "sql": '"SELECT 2"'}],
    },
    "bergy_table_change": {"name": name("db", "t")},
    "bergy_spec_edit": {"action": "BERGY_SPEC_ADD_FIELD", "field": '"id"'},
    "bergy_schema_edit *": schema_edit("ADD_COLUMN", name="extra", type="int"),
    "bergy_ref *": {"name": '"new"'},
    "bergy_catalog_backend *": "OPTIONS(bergy_catalog_backend)",
    "bergy_op": "BERGY_OP_EQ",
    "ArrowArrayStream *": "new_stream()",
    "ArrowSchema *": "&arrow_schema",
    "char *": '"id"',
    "void *": "(char[8]){ 0 }",
}
DISK_TABLE = "bergy_table_metadata_location(disk_table)"
DISK_FILE = "bergy_data_file_path(bergy_plan_file(disk_plan, 0))"
# The first pattern that matches `function.parameter` gives the value.
BY_NAME = {
    "catalog_revoke_client.name": '"known"',
    "catalog_create_namespace.name": name("new"),
    "catalog_.*namespace.*.name": name("empty"),
    "(catalog_(create|register|stage)_.*|.*_(create|copy)).name|catalog_.*.to": name("db", "new"),
    "catalog_.*view.*.(name|from)": name("db", "v"),
    "lake_.*.name": name("db", "external"),
    ".*.parent": name("db"),
    "(.*register_view|view_open).metadata_location": "bergy_view_metadata_location(disk_view)",
    ".*.metadata_location": "bergy_table_metadata_location(table)",
    "catalog_open_folder.folder": "bergy_table_location(table)",
    "table_manifests.snapshot_id": "bergy_snapshot_id(bergy_table_current_snapshot(table))",
    "transform_.*.transform": '"identity"',
    "transform_apply_rows.rows": "one_column()",
    "(output_create|io_replace|io_remove|files_write|table_check_output).location": "new_file()",
    ".*.location": DISK_TABLE,
    ".*.(locations|paths)": [DISK_FILE],
    "(.*_commit|.*_commit_view|transaction_update).(requirements|updates)": '"[]"',
    "schema_parse.*.text": '"id int"',
    "expr_parse.text": '"id = 1"',
    "expr_value.literal": BY_TYPE["bergy_literal"],
    "transaction_update_rows.assignments": [{"column": '"id"', "value": "expr"}],
    "transaction_merge.merge": {
        "key": [{"column": '"id"'}],
        "clauses": [{"when": "BERGY_WHEN_MATCHED", "then": "BERGY_THEN_DELETE"}],
    },
    "transaction_rewrite_column.type": '"string"',
    "clause_parse.text": '"matched then delete"',
    "clause_parse_assignments.text": '"id = 1"',
    "schema_checker_free.checker": "(bergy_schema_checker *)NULL",
    "clause_free.clause": "(bergy_clause *)NULL",
    "parse_time.text": '"2026-01-31"',
    "io_import_grant.text": "exported_grant",
    "copy_task_run.task": "exported_copy_task",
    "plan_import.text": "exported_plan",
    "table_import.text": "exported_table",
    "data_files_import.text": "exported_files",
    "compaction_rewrite.group": "exported_group",
    "compaction_commit.results": ["rewritten_group"],
    "table_inspect.kind": '"files"',
    ".*check_key.key": '"owner"',
    "properties_get.key": '"a"',
    "view_version_sql.dialect": '"spark"',
    "view_set_version.version_id": "1",
    "plan_split.target_bytes": "1000",
    "format_.*.out": "(char[8]){ 0 }",
    "input_read.out": "(char[8]){ 0 }",
    "table_(find_ref|resolve_snapshot).name|.*.branch": '"main"',
    "transaction_(remove_ref.name|fast_forward.to)": '"side"',
    "transaction_cherry_pick.snapshot_id": "side_snapshot_id",
    "transaction_revert.snapshot_id": "bergy_snapshot_id(bergy_table_current_snapshot(table))",
    "transaction_rollback.snapshot_id": "bergy_snapshot_id(bergy_table_current_snapshot(table))",
    "transaction_rollback_to_time.timestamp_ms": "INT64_MAX",
    "transaction_upgrade.format_version": "3",
    "transaction_set_cluster_by.column": '""',
    "transaction_delete_expired_files.transaction": "committed",
    "transaction_update_schema.edits": [
        schema_edit("ADD_COLUMN", name="extra", type="int"),
        schema_edit("SET_TYPE", column="extra", type="long"),
        schema_edit("MOVE_AFTER", column="id", name="name"),
        schema_edit("RENAME_COLUMN", column="extra", name="more"),
        {"action": "BERGY_SCHEMA_UNION_BY_NAME", "schema": "schema"},
    ],
}
# How to tell that a getter's result `got` is harmless, where it is not simply `!got`.
HARMLESS = {
    "int32_t": "got == -1 || got == 0",
    "int64_t": "got == -1",
    "bergy_identifier": "got.count == 0",
    "bergy_properties": "got.count == 0",
    "bergy_value": "got.is_null",
    "bergy_literal": "got.data == NULL",
}


def typed(declarations):
    return {each.name: RECORDER["type_text"](each.type).strip() for each in declarations}


def read_headers():
    functions, structs = {}, {}
    for node in RECORDER["parse_headers"]().ext:
        inner = getattr(node.type, "type", None)
        if isinstance(node.type, c_ast.FuncDecl):
            parameters = typed(each for each in node.type.args.params if each.name)
            functions[node.name] = (RECORDER["type_text"](inner).strip(), parameters)
        elif isinstance(inner, c_ast.Struct) and inner.decls:
            structs[inner.name] = typed(inner.decls)
    return functions, structs


FUNCTIONS, STRUCTS = read_headers()


def bare(kind):
    return " ".join(re.sub(r"\b(const|struct)\b", "", kind).split())


def pointee(kind):
    return kind.rpartition("*")[0].strip()


def is_pointer(kind):
    return kind.endswith(("*", "const", "_visitor"))


def count_of(fields, field):
    """The parameter or member that tells how long the array `field` is, if it is one."""
    following = [*fields, ""][list(fields).index(field) + 1]
    is_count = re.search(r"(count|len)$", following) and not is_pointer(fields[following])
    return following if is_count and is_pointer(fields[field]) else None


def sample(kind, is_array=False):
    if is_array and bare(kind) not in ("void *", "char *"):
        return [sample(pointee(kind))]
    if bare(kind) in BY_TYPE:
        return BY_TYPE[bare(kind)]
    if bare(pointee(kind)) in STRUCTS:
        return {}
    assert not is_pointer(kind), f"BY_TYPE needs a value of the type {kind}"
    return "0"


def argument(function, parameter):
    parameters = FUNCTIONS[function][1]
    kind = parameters[parameter]
    for pattern, value in BY_NAME.items():
        if re.fullmatch(pattern, f"{function.removeprefix('bergy_')}.{parameter}"):
            return value
    if re.fullmatch(r"(bool|size_t|u?int64_t) \*|.*\*\*", kind) or parameter == "out":
        is_filled = "struct_size" in STRUCTS.get(pointee(kind), ())
        return {} if is_filled else f"dirty_output(sizeof({pointee(kind)}))"
    return sample(kind, count_of(parameters, parameter))


def with_counts(fields, values):
    counts = {
        count_of(fields, field): str(len(value) if isinstance(value, list) else 1)
        for field, value in values.items()
        if count_of(fields, field)
    }
    return values | counts


def members_of(kind):
    return STRUCTS[bare(pointee(kind) or kind)]


def code(kind, value):
    if isinstance(value, str):
        return value
    if is_pointer(kind):
        items = value if isinstance(value, list) else [value]
        return f"({pointee(kind)}[]){{ {', '.join(code(pointee(kind), each) for each in items)} }}"
    members = members_of(kind)
    size = {"struct_size": f"sizeof({kind})"} if "struct_size" in members else {}
    values = size | with_counts(members, value)
    return f"({kind}){{ {', '.join(f'.{m} = {code(members[m], v)}' for m, v in values.items())} }}"


def nulls(kind, value, path):
    """Yields each copy of the value that has one NULL in it, with the path to that NULL."""
    if is_pointer(kind):
        yield path, "NULL"
    if isinstance(value, list):
        for index, item in enumerate(value):
            for place, broken in nulls(pointee(kind), item, f"{path}[{index}]"):
                yield place, [*value[:index], broken, *value[index + 1 :]]
    elif isinstance(value, dict):
        members = members_of(kind)
        for member, inner in members.items():
            is_array = count_of(members, member)
            if member in value or is_array or inner in ("bergy_identifier", "bergy_properties"):
                whole = value[member] if member in value else sample(inner, is_array)
                for place, broken in nulls(inner, whole, f"{path}.{member}"):
                    yield place, value | {member: broken}


def header_allows_null(function, parameter):
    pattern = rf"/\*\*((?:(?!\*/).)*)\*/\nBERGY_API[^;(]*\b{function}\("
    comment = re.search(pattern, HEADERS, re.S)
    text = " ".join(comment[1].replace("\n *", " ").split()) if comment else ""
    said = re.findall(rf"@param {parameter} [^@]*|`{parameter}`(?:(?!\. ).)*", text)
    allowing = r"[Mm]ay be NULL|NULL (is|selects)|or NULL|^`\w+` is NULL"
    return parameter in ALWAYS_OPTIONAL or any(re.search(allowing, each) for each in said)


def expected_words(path):
    """A message has an argument's whole path, but of a struct's member perhaps only the name."""
    _, *members = re.sub(r"\[\d\]|\.(parts|items).*", "", path).split(".")
    return members[-1] if members else f"`{path}` is NULL"


def statements(function):
    result, parameters = FUNCTIONS[function]
    valid = with_counts(parameters, {each: argument(function, each) for each in parameters})
    cases = [("nothing", {}, True)] if result == "bergy_status" else []
    for parameter, kind in parameters.items():
        is_output = parameter in ("out", "report")
        for path, broken in nulls(kind, "" if is_output else valid[parameter], parameter):
            allowed = path == parameter and header_allows_null(function, parameter)
            if path != OPTIONAL_ITEM and (function, path) not in DEFAULT_PORT:
                cases.append((path, {parameter: broken}, allowed))
    for path, changed, allowed in cases:
        label = f'"{function} with NULL for {path}"'
        values = valid | changed
        call = f"{function}({', '.join(code(parameters[p], values[p]) for p in parameters)})"
        yield f"begin({label});"
        if result == "bergy_status" and allowed:
            yield f"if (is_child({label})) end_child({label}, {call});"
        elif result == "bergy_status":
            named = expected_words(path)
            takes_streams = int("stream" not in parameters)
            yield f'check_refusal({label}, "{named}", {takes_streams}, {call});'
        elif result == "void" or allowed:
            yield f"{call};"
        else:
            harmless = HARMLESS.get(result, "!got")
            yield f'{{ {result} got = {call}; expect({harmless}, {label}, "it gave a value"); }}'


def test_a_null_is_refused_unless_the_header_allows_it(bergy):
    assert set(FUNCTIONS) == set(re.findall(r"BERGY_API[^;(]*\b(bergy_\w+)\(", HEADERS))
    # A function for each keeps the compiler quick.
    lines = ['#include "null_arguments.h"']
    for function in FUNCTIONS:
        lines += [f"static void call_{function}(void) {{", *statements(function), "}"]
    lines += ["static void make_calls(void) {", *(f"call_{each}();" for each in FUNCTIONS), "}"]
    (bergy.folder / "calls.c").write_text("\n".join(lines) + "\n")
    (bergy.folder / "column.csv").write_text("id\n1\n")
    (bergy.folder / "rows.csv").write_text("id,name\n1,a\n")

    build = bergy.program.parent
    sanitizers = re.search(r"BERGY_SANITIZE:\w+=(.*)", (build / "CMakeCache.txt").read_text())[1]
    flags = [f"-I{ROOT}/include", f"-I{ROOT}/tests/api", f"-L{build}", f"-Wl,-rpath,{build}"]
    linking = [f"-fsanitize={sanitizers}"] if sanitizers else []
    for argv in (
        ["-D_GNU_SOURCE", "-c", "calls.c"],
        ["calls.o", *linking, "-lbergy", "-o", "calls"],
    ):
        subprocess.run(["cc", *flags, *argv], cwd=bergy.folder, check=True)

    done = subprocess.run(
        ["./calls"], cwd=bergy.folder, capture_output=True, text=True, timeout=300
    )
    printed = done.stdout.splitlines()
    assert [line for line in printed if line.startswith("FAILED")] == []
    assert (printed[-1], done.returncode) == ("every call was made", 0), done.stderr
