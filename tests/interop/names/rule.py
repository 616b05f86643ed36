"""Which of PyIceberg's tests are about what users call.

The rule reads only PyIceberg's source. A test counts unless it, or a helper, fixture or constant
that it uses, does one of these:

- it names one of PyIceberg's internals, or a class of pydantic, SQLAlchemy or pyparsing, which
  PyIceberg is built on;
- it mocks something, which means that it looks at how PyIceberg works inside;
- it needs Spark or a table that Spark made, another engine, Hive or an object store.
"""

import ast
import re
from collections.abc import Iterator

# Files that are about internals alone, about PyIceberg's command, or about mocked servers.
OTHER_FILES = re.compile(
    r"(avro|benchmark|cli|io|notebooks|utils)/"
    r"|catalog/(integration_|test_(bigquery|dynamodb|glue|hive|rest|scan_planning))"
    r"|test_(typedef|version|avro_sanitization)|expressions/test_pyparsing"
    r"|integration/test_(hive|rest_(catalog|manifest|scan))|table/test_datafusion"
)
# Pure functions with which tests compute what they expect. They come from the release itself.
HELPERS = ("pyiceberg.utils.datetime",)
INTERNALS = re.compile(
    r"""(pydantic|pydantic_core|sqlalchemy|pyparsing)\b.* | pyiceberg\.(
        .*\b_\w+
        # Encodings, and the files that a table is made of.
      | (avro|conversions|serializers|utils|io\.fsspec)(\..*)?
      | table\.(puffin|deletion_vector|delete_file_index|upsert_util|update\.validate)\..*
      | manifest\.(ManifestFile|ManifestEntry|PartitionFieldSummary|write_\w+)
      | io\.pyarrow\.parquet_file_to_data_file | partitioning\.Partition(Key|FieldValue)
        # Binding, which also makes the typed literals, and the visitors.
      | expressions\.(Bound\w+|visitors\..*|literals\.\w+(Literal|Max|Min))
      | schema\.(Accessor|index_by_\w+|build_\w+|prune_columns|sanitize_\w+|promote)
        # The steps of a commit, and the models of metadata and of requests.
      | table\.update\.\w+ | table\.update\.snapshot\.CommitWindow
      | table\.snapshots\.(SnapshotSummaryCollector|update_snapshot_summaries)
      | table\.metadata\.(TableMetadata(V\d|Util)|new_table_metadata)
      | table\.(CommitTable\w+|TableIdentifier|ManifestGroupPlanner)
      | typedef\.Iceberg\w+Model | types\.(strtobool|transform_dict_value_to_str)
        # The parts of catalogs, and SQLAlchemy within one.
      | catalog\.(MetastoreCatalog|noop\..*|sql\.(?!SqlCatalog$).*)
    )""",
    re.VERBOSE,
)
INTERNAL_ATTRIBUTES = re.compile(r"_[a-z]\w*|bind|to|engine")
MOCKS = re.compile(r"unittest\.mock\b.*|pytest_mock\b.*|mocker|requests_mock|moto\b.*")
SERVICES = re.compile(
    r"spark|session_catalog_hive|pyspark\b.*|ray\b.*|ray_session|daft\b.*|bodo\b.*|s3fs\b.*"
    r"|hive_metastore\..*|pyarrow\.fs\.S3FileSystem|(boto3|azure|datafusion|fastavro)\b.*"
    r"|pyiceberg\.catalog\.(hive|glue|dynamodb|bigquery_metastore)\..*"
)
SERVICE_TEXTS = re.compile(r"thrift://|postgres|mysql|(?i:install iceberg)")
# The cases of a test that counts which need a server, or SQLAlchemy.
OTHER_CASES = re.compile(r"hive|rest_test_catalog|sql_without_rowcount|^orc")
# PyIceberg itself fails these here, where the server, the storage and the example table differ.
UNFIT = {"table/test_init.py::test_repr"} | {
    f"integration/test_writes/test_writes.py::test_{name}"
    for name in ("object_storage_data_files", "merge_manifests_file_content")
}
# Fixtures that put a table together from internals. Here it is opened from the same metadata.
EXAMPLE_TABLES = {
    "table_v1": "example_table_metadata_v1",
    "table_v2": "example_table_metadata_v2",
    "table_v3": "example_table_metadata_v3",
    "table_v2_with_extensive_snapshots": "example_table_metadata_v2_with_extensive_snapshots",
    "table_v2_with_fixed_and_decimal_types": "table_metadata_v2_with_fixed_and_decimal_types",
    "table_v2_with_statistics": "table_metadata_v2_with_statistics",
}
# The `catalog` fixture has a case that uses SQLAlchemy, and others that count.
ALLOWED = {"_create_sql_without_rowcount_catalog"}


def definitions(tree: ast.Module) -> dict[str, ast.stmt]:
    """What each name at the top of a file stands for, but for imports."""
    found = {}
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            found[node.name] = node
            for keyword in (each for mark in node.decorator_list for each in ast.walk(mark)):
                if isinstance(keyword, ast.keyword) and keyword.arg == "name":
                    found.setdefault(getattr(keyword.value, "value", None), node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in getattr(node, "targets", None) or [node.target]:
                found[ast.unparse(target)] = node
    return found


def imports(nodes: Iterator[ast.AST]) -> dict[str, str]:
    """The full name of each thing that is imported."""
    found = {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            found |= {each.asname or each.name: prefix + each.name for each in node.names}
    return found


def running_parts(node: ast.AST) -> Iterator[ast.AST]:
    """As `ast.walk`, without the type annotations."""
    yield node
    for name, value in ast.iter_fields(node):
        if name not in ("annotation", "returns"):
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST):
                    yield from running_parts(child)


def is_user_level(name: str) -> bool:
    if name.rpartition(".")[0] in HELPERS:
        return True
    return not any(kind.fullmatch(name) for kind in (INTERNALS, MOCKS, SERVICES))


class File:
    """One file of tests. `shared` is the conftest.py that has the fixtures of all."""

    def __init__(self, tree: ast.Module, shared: "File | None", spark_tables: set[str]) -> None:
        self._defined = definitions(tree)
        self._imported = imports(iter(tree.body))
        self._shared = shared
        self._spark_tables = spark_tables
        self._known: dict[ast.AST, bool] = {}

    def counts(self, node: ast.AST) -> bool:
        if getattr(node, "name", None) in ALLOWED:
            return True
        if node not in self._known:
            self._known[node] = True  # In case it refers to itself.
            parts = list(running_parts(node))
            imported = imports(iter(parts))
            self._known[node] = all(map(self.allows_import, imported.values())) and all(
                self._allows(part, node) for part in parts
            )
        return self._known[node]

    def allows_import(self, name: str) -> bool:
        if name.startswith("tests.conftest.") and self._shared:
            return self._shared._allows_fixture(name.rpartition(".")[2])
        return is_user_level(name)

    def _allows(self, part: ast.AST, within: ast.AST) -> bool:
        match part:
            case ast.Attribute(attr=name):
                return not INTERNAL_ATTRIBUTES.fullmatch(name)
            case ast.Call(func=ast.Name(id="hasattr"), args=[_, ast.Constant(value=name)]):
                return not INTERNAL_ATTRIBUTES.fullmatch(name)
            case ast.Constant(value=str(text)):
                text = text.removeprefix("default.")
                return not SERVICE_TEXTS.search(text) and text not in self._spark_tables
            case ast.Name(id=name) if name in self._imported:
                return self.allows_import(self._imported[name])
            case ast.Name(id=name) if name in self._defined:
                return self.counts(self._defined[name])
            case ast.arg(arg=name) if name not in parameters_of(within):
                return self._allows_fixture(name)
        return True

    def _allows_fixture(self, name: str) -> bool:
        if name in EXAMPLE_TABLES:
            return True
        if name in self._defined:
            return is_user_level(name) and self.counts(self._defined[name])
        return self._shared._allows_fixture(name) if self._shared else is_user_level(name)


def parameters_of(test: ast.AST) -> set[str]:
    """The arguments that `parametrize` gives, which are no fixtures."""
    return {
        name
        for mark in getattr(test, "decorator_list", ())
        if isinstance(mark, ast.Call) and ast.unparse(mark.func).endswith("parametrize")
        for name in re.findall(r"\w+", ast.unparse(mark.args[0]) if mark.args else "")
    }
