"""The table of catalog and storage keys agrees with the code, the docs, and what users see."""

import pickle
import re
import warnings
from fnmatch import fnmatchcase
from pathlib import Path

import pyarrow as pa
import pytest

from bergy import exceptions as ex
from bergy.catalog import load_catalog
from bergy.files import write_file
from bergy.io import FileIO

ROOT = Path(__file__).resolve().parents[3]
TABLE = ROOT / "src/io/setting_keys.c"
STRING = r'"(?:[^"\\\n]|\\.)*"'
STRINGS = rf"{STRING}(?:\s*{STRING})*"
NOWHERE = "http://127.0.0.1:1"
LOCATIONS = {"s3": "s3://b/f.csv", "gcs": "gs://b/f.csv", "adls": "abfss://b@me/f.csv"}
CLOSED_PORT = {
    **{f"{service}.retry.num-retries": "0" for service in (*LOCATIONS, "rest", "glue")},
    **dict.fromkeys(("s3.endpoint", "gcs.endpoint", "adls.endpoint", "glue.endpoint"), NOWHERE),
    **{"glue.region": "r", "gcs.no-auth": "true", "adls.anon": "true"},
}


def code_of(path):
    """Without comments and characters, which may hold quotes."""
    pattern = rf"({STRING})|/\*.*?\*/|'(?:[^'\\]|\\.)'"
    return re.sub(pattern, lambda found: found[1] or "", path.read_text(), flags=re.DOTALL)


def words(strings):
    return "".join(piece[1:-1] for piece in re.findall(STRING, strings)).split()


def groups(fate):
    """The lists of words in each group of the table."""
    argument = rf"(?:{STRING}|[A-Z_]+|\s)+"
    rows = re.findall(rf"^    {fate}\(({argument}(?:,{argument})*)\),$", code_of(TABLE), re.M)
    assert len(rows) == TABLE.read_text().count(f"    {fate}(") > 0
    return [[words(part) for part in re.findall(argument, row)] for row in rows]


READ = {key for _, keys in groups("READ") for key in keys}
REFUSED = [
    (user, key + "x" * key.endswith("."), harmless)
    for users, keys, _, harmless in groups("REFUSED")
    for user in users
    for key in keys
]
SOURCES = [
    code_of(path)
    for folder in ("io", "catalog")
    for path in (ROOT / "src" / folder).rglob("*.[ch]")
    if path != TABLE
]


def is_listed(word):
    for_any_service = "*." + word.partition(".")[2]
    return word in READ or for_any_service in READ or word.startswith(("$", "jdbc."))


def test_each_key_that_takes_effect_is_in_a_list_that_the_code_reads():
    """A message does not count, since it has other words too."""
    lists = [words(strings) for code in SOURCES for strings in re.findall(STRINGS, code)]
    named = {word for names in lists if all(map(is_listed, names)) for word in names}
    named |= {word + "." for word in named if word.startswith("adls.")}  # With an account's name.
    assert READ - named == set()


def test_each_key_that_the_code_reads_is_in_the_table():
    service = r'(?:"\w*"|[\w>.-]+),\s*'
    call = rf"\b(?:bg_)?setting(?:_int|_bool|_key)?\(([\w>.-]+),\s*(?:{service})?+({STRINGS})"
    of_others = {"profile", "services", "table"}  # AWS's files, and a table's own properties.
    read = {
        word
        for code in SOURCES
        for source, names in re.findall(call, code)
        for word in words(names)
        if source not in of_others
    }
    assert len(read) > 100
    assert {word for word in read if not is_listed(word)} == set()


def use(user, settings, tmp_path):
    """Returns why it failed. Nothing listens where it connects, and there are no AWS keys."""
    settings = {**CLOSED_PORT, **settings}
    try:
        if user in (*LOCATIONS, "aws"):
            location = LOCATIONS.get(user, LOCATIONS["s3"])
            write_file(pa.table({"n": [1]}), location, io=FileIO(settings))
        else:
            uri = {"rest": NOWHERE, "hive": "thrift://127.0.0.1:1"}.get(user, "sqlite://")
            kind = "sql" if user == "catalog" else user
            load_catalog("c", type=kind, uri=uri, warehouse=str(tmp_path), **settings)
    except (ex.UnsupportedError, ex.StorageError) as error:
        return str(error)
    return ""


@pytest.mark.filterwarnings("error")
def test_each_refused_key_is_refused_by_name_but_for_its_harmless_values(tmp_path):
    for user, key, harmless in REFUSED:
        assert f"the setting {key} is not supported" in use(user, {key: "true-ish"}, tmp_path)
        for value in harmless:
            if (key, value) != ("s3.signer", "false"):
                assert "not supported" not in use(user, {key: value}, tmp_path), (user, key)


def test_the_docs_name_each_refused_key():
    section = (ROOT / "docs/configuration.md").read_text().partition("### Refused")[2]
    named = re.findall("`([^`]+)`", section.partition("\n#")[0])
    for _, key, _ in REFUSED:
        assert any(fnmatchcase(key.removeprefix("hadoop."), name) for name in named), key


@pytest.mark.filterwarnings("error")
def test_pyicebergs_storage_keys_are_all_known():
    import pyiceberg.io

    prefixes = ("s3.", "client.", "adls.", "gcs.", "hdfs.", "hf.")
    keys = [key for key in vars(pyiceberg.io).values() if isinstance(key, str)]
    keys = [key for key in keys if key.startswith(prefixes)]
    assert len(keys) > 40
    FileIO(dict.fromkeys(keys, "x"))


def test_a_key_for_a_store_that_is_not_used_stops_nothing(bergy):
    unused = ["--set", "adls.credential=x", "--set", "hdfs.host=h", "--set", "clients=4"]
    assert bergy("create", "namespace", "db", "--quiet", *unused).stderr == ""


@pytest.mark.parametrize(
    "source", ["flag", "variable", "bergy.yaml", "pyiceberg.yaml", "iceberg-go.yaml"]
)
def test_tls_for_hive_is_refused_from_every_source(bergy, source, monkeypatch):
    flags = ["--uri", "thrift://127.0.0.1:1"]
    monkeypatch.setenv("HOME", str(bergy.folder))
    if source == "flag":
        flags += ["--set", "hive.metastore.use.SSL=true"]
    elif source == "variable":
        monkeypatch.setenv("PYICEBERG_CATALOG__DEFAULT__HIVE__METASTORE__USE__SSL", "true")
    else:
        text = "catalog: {default: {hive.metastore.use.SSL: true}}"
        (bergy.folder / f".{source}").write_text(text)
    assert "hive.metastore.use.ssl is not supported" in bergy.fails("list", *flags).lower()


@pytest.mark.parametrize(
    ("key", "ending"),
    [
        ("s3.endpont", "; did you mean s3.endpoint?"),
        ("s3.access_key_id", "; did you mean s3.access-key-id?"),
        ("S3.Region", "; did you mean s3.region?"),
        ("s3.write.tag.team", "; did you mean s3.write.tags.team?"),
        ("glue.proxy-url", "; did you mean glue.proxy-uri?"),
        ("warehose", "; did you mean warehouse?"),
        ("adls.quite-another-thing", ""),
        ("fs.s3a.server-side-encryption-algorithm", ""),
    ],
)
def test_an_unknown_key_gets_a_notice(bergy, key, ending):
    notice = f"the setting {key} is unknown, and has no effect{ending}"
    assert bergy("list", "--set", f"{key}=hush").stderr.splitlines()[0] == f"warning: {notice}"
    for make in (
        lambda: load_catalog(local=bergy.folder, **{key: "x"}),
        lambda: FileIO({key: "x"}),
    ):
        with pytest.warns(UserWarning) as caught:
            make()
        assert [(str(one.message), one.filename) for one in caught] == [(notice, __file__)]


def test_a_notice_comes_once_and_not_for_a_key_of_ones_own(bergy):
    bergy("create", "namespace", "db")
    bergy("create", "table", "db.t", "--schema", "n int")
    flags = ["--set", "s3.endpont=x", "--set", "acme.colour=red"]
    assert bergy("scan", "warehouse/db/t", *flags).stderr.count("warning") == 1
    assert bergy("scan", "db.t", "--quiet", *flags).stderr == ""


def test_a_catalog_that_fails_to_open_mentions_an_unknown_key(bergy):
    flags = ["--uri", NOWHERE, "--set", "rest.retry.num-retries=0", "--set", "credentail=a:hush"]
    message = bergy.fails("list", *flags)
    assert "did you mean credential?" in message
    assert "hush" not in message


def test_workers_get_the_names_of_keys_and_no_warning():
    names = {"s3.sse-kms-key-id": "a", "gcs.kms-key-name": "b", "s3.write.tags.key": "c"}
    names["s3.of-a-server"] = "d"
    with pytest.warns(UserWarning, match="of-a-server"):
        io = FileIO({**names, "s3.secret-access-key": "hush"})
    with warnings.catch_warnings(action="error"):
        assert pickle.loads(pickle.dumps(io.without_secrets())).properties == names


def test_a_misspelt_table_property_is_told_of_and_kept(bergy, catalog):
    made = bergy("create", "table", "db.t", "--schema", "v long", "--property", "gc.enable=false")
    assert "did you mean gc.enabled?" in made.stderr
    changed = bergy("properties", "set", "db.t", "write.parquet.compresion-codec=gzip")
    assert "did you mean write.parquet.compression-codec?" in changed.stderr
    with pytest.warns(UserWarning, match=r"did you mean write\.metadata\.metrics\.column\.a\.b"):
        catalog.load_table("db.t").set_properties({"write.metadata.metric.column.a.b": "none"})
    with pytest.warns(UserWarning, match="did you mean gc.enabled"):
        table = catalog.create_table("db.u", "v long", properties={"gc.enable": "false"})
    assert table.properties["gc.enable"] == "false"
    with pytest.warns(UserWarning, match="did you mean gc.enabled"):
        FileIO({"table-default.gc.enable": "false"})
    with warnings.catch_warnings(action="error"):
        keys = "owner", "cdc.enabled", "gc.enabled", "write.parquet.stats-enabled.column.v"
        table.set_properties(dict.fromkeys(keys, "true"))
