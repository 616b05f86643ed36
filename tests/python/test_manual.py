"""Runs the manual's examples: each page's shell, Python and C blocks, in their order."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from bergy.catalog import load_catalog

ROOT = Path(__file__).resolve().parents[2]
PAGES = {
    path.name: path
    for path in [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
}
INPUTS = {
    "orders.csv": "id,day,region,total\n"
    "1,2026-01-30,eu,120.5\n2,2026-01-31,us,80\n3,2026-02-01,eu,42\n",
    "corrections.csv": "id,day,region,total\n2,2026-01-31,us,85\n4,2026-02-02,us,7\n",
    "late.csv": "id,day,region,amount\n5,2026-02-03,eu,19\n",
    "more.csv": "name,lon,lat\nOslo,10.7,59.9\n",
    "places.geojson": '{"type":"Feature","properties":{"name":"Bern"},'
    '"geometry":{"type":"Point","coordinates":[7.4,46.9]}}',
}
ORDERS = "bergy append sales.orders orders.parquet --create"
CATALOG = "from bergy.catalog import load_catalog\ncatalog = load_catalog()\n"
# What a page takes for granted, as a shell script and as Python.
GIVEN = {
    "README.md": ("", ""),
    "clusters.md": (ORDERS, CATALOG + "table = catalog.load_table('sales.orders')\n"),
    "copying.md": (
        ORDERS,
        CATALOG + "table = catalog.load_table('sales.orders')\n"
        "backup = load_catalog(uri='sqlite:///backup/iceberg_catalog.db', warehouse='.')\n",
    ),
    "geospatial.md": (
        "bergy create namespace world",
        CATALOG + "import geopandas, shapely\nfrom bergy.expressions import STIntersects\n"
        "frame = geopandas.GeoDataFrame(geometry=[shapely.Point(1, 2)], crs=4326)\n"
        "polygon = shapely.box(0, 0, 5, 5)\n",
    ),
    "lake.md": (
        f"{ORDERS} --local theirs\n"
        "printf 'catalog: {prod: {uri: sqlite:///theirs/iceberg_catalog.db}}' >.bergy.yaml\n"
        "bergy append sales.orders orders.parquet --create --catalog prod --warehouse theirs",
        CATALOG,
    ),
    "maintain.md": (
        ORDERS,
        CATALOG + "from datetime import timedelta\ntable = catalog.load_table('sales.orders')\n",
    ),
    "maintenance.md": (
        f"{ORDERS}\nbergy create table sales.staging --schema 'id int'\n"
        f"mkdir -p hive/archive\ncp '{ROOT}/tests/format/orc/sample.orc' hive/archive/000000_0",
        CATALOG + "import dask\nfrom datetime import timedelta\n"
        "table = catalog.load_table('sales.orders')\n",
    ),
    "merging.md": (
        ORDERS,
        CATALOG + "import pyarrow as pa\ntable = catalog.load_table('sales.orders')\n"
        "changes = pa.table({'id': [1, 9], 'op': ['U', 'I'], 'total': [5.0, 1.0]})\n",
    ),
    "python.md": ("", "import pandas\norders = pandas.read_parquet('orders.parquet')\n"),
    "serve.md": ("", ""),
    "sql.md": (ORDERS, CATALOG),
    "statistics.md": (ORDERS, CATALOG + "table = catalog.load_table('sales.orders')\n"),
    "streaming.md": (
        ORDERS,
        CATALOG + "table = catalog.load_table('sales.orders')\n"
        "batches = [table.scan().to_arrow()] * 3\n",
    ),
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page].read_text(), re.S | re.M)


def run(folder, *args):
    path = f"{ROOT / 'build'}:{folder}/.bin:{os.environ['PATH']}"
    built = {"LD_LIBRARY_PATH": str(ROOT / "build"), "PYTHONPATH": str(ROOT / "build/python")}
    env = {**os.environ, **built, "PATH": path}
    done = subprocess.run(args, cwd=folder, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, f"{args}\n{done.stderr}"
    return done.stdout


def shell(folder, script):
    return run(folder, "bash", "-euo", "pipefail", "-c", script)


def compile_c(folder, source):
    (folder / "main.c").write_text(source)
    flags = ["-Wall", "-Wextra", "-Werror", f"-I{ROOT / 'include'}", f"-L{ROOT / 'build'}"]
    run(folder, "cc", "main.c", *flags, "-lbergy", "-o", "main")
    return str(folder / "main")


@pytest.fixture
def folder(tmp_path):
    for name, text in INPUTS.items():
        (tmp_path / name).write_text(text)
    # As pip would install it.
    script = tmp_path / ".bin/bergy-sql"
    script.parent.mkdir()
    script.write_text(f"#!{sys.executable}\nfrom bergy._sql_command import main\nmain()\n")
    script.chmod(0o755)
    pq.write_table(pyarrow.csv.read_csv(tmp_path / "orders.csv"), tmp_path / "orders.parquet")
    return tmp_path


def test_every_page_with_examples_is_run():
    with_examples = {page for page in PAGES if blocks(page, "(?:sh|python|c)")}
    # tests/interop/tables/test_manual.py runs the page on other engines.
    assert with_examples == {*GIVEN, "recipes.md", "engines.md"}


@pytest.mark.parametrize("page", GIVEN)
def test_a_page(folder, page):
    shell(folder, "\n".join([GIVEN[page][0], *blocks(page, "sh")]))
    run(folder, sys.executable, "-c", "\n".join([GIVEN[page][1], *blocks(page, "python")]))


def console_steps(page):
    """Each command of a page's console blocks, with the output that is shown below it."""
    return re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(blocks(page, "console")), re.M)


def test_the_tutorial_prints_what_it_shows(tmp_path):
    steps = console_steps("tutorial.md")
    assert len(steps) > 10
    for command, shown in steps:
        printed = shell(tmp_path, command)
        assert printed == shown or not shown, command


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "console") and page != "tutorial.md"]
)
def test_a_page_prints_what_it_shows(tmp_path, page):
    """A page starts from the tutorial's first table, and shows standard error too.

    It may wrap a long line, and `…` stands for any text. A command must fail if its output shows
    an error, and must succeed otherwise.
    """
    for command, _ in console_steps("tutorial.md")[:2]:
        shell(tmp_path, command)
    for command, shown in console_steps(page):
        must_fail = re.search("^bergy: ", shown, re.M)
        printed = shell(tmp_path, f"{'! ' if must_fail else ''}{{ {command}; }} 2>&1")
        pattern = ".*".join(map(re.escape, " ".join(shown.split()).split("…")))
        assert not shown or re.fullmatch(pattern, " ".join(printed.split())), (command, printed)


@pytest.mark.parametrize("language", ["sh", "python", "c"])
def test_the_recipes_agree(folder, bergy, language):
    parts = blocks("recipes.md", language)
    if language == "sh":
        said = shell(folder, "".join(parts))
    elif language == "python":
        said = run(folder, sys.executable, "-c", "".join(parts))
    else:
        helpers = [part for part in parts if re.search("^static ", part, re.M)]
        body = "".join(f"{{\n{part}}}\n" for part in parts if part not in helpers)
        said = run(folder, compile_c(folder, f"{''.join(helpers)}int main(void)\n{{\n{body}}}\n"))
    assert {"sh": "2,\n3,gift\n", "python": "2 None\n3 gift\n", "c": "2 null\n3 gift\n"}[
        language
    ] in said
    notes = [tuple(row.values()) for row in bergy.rows("sales.notes")]
    assert notes == [(1, "fragile"), (2, None), (3, "gift")]
    rows = bergy.rows("sales.orders", "--select", "id,amount")
    assert sorted(tuple(row.values()) for row in rows) == [(1, 120.5), (2, 85), (4, 7), (5, 19)]
    assert {row["name"] for row in bergy.json("refs", "sales.orders")} == {"before", "main"}
    assert pq.read_table(folder / "small.parquet").to_pylist() == [{"id": 3}]


def test_the_example_of_back_ends(folder):
    program = compile_c(folder, (ROOT / "examples/own_backends.c").read_text())
    (folder / "ids.csv").write_text("id\n1\n2\n")
    run(folder, program, "ids.csv", "out.jsonl")
    lines = (folder / "out.jsonl").read_text().splitlines()
    assert list(map(json.loads, lines)) == [{"id": 1}, {"id": 2}]


def test_the_small_engine(folder):
    program = compile_c(folder, (ROOT / "examples/small_engine.c").read_text())
    catalog = load_catalog(local=folder)
    catalog.create_namespace("db")
    settings = {"write.delete.mode": "merge-on-read", "write.parquet.row-group-limit": "20000"}
    table = catalog.create_table("db.t", "id long, n long, s string", properties=settings)
    ids = np.arange(1_200_000)
    noise = np.random.default_rng(1).integers(-(2**62), 2**62, len(ids))
    rows = pa.table({"id": ids, "n": pa.array(noise, mask=ids % 7 == 0)})
    for start in range(0, len(ids), 300_000):
        table.append(rows.slice(start, 300_000))
    table.delete("id = 7 OR id = 900001")
    kept, has_n = ~np.isin(ids, [7, 900_001]), ids % 7 != 0
    at_the_edge = (ids >= 899_999) & (ids <= 900_002)
    for column, text, expected, files_pruned in [
        ("id", "id < 10 OR id >= 899999 AND id <= 900002", (ids < 10) | at_the_edge, 1),
        ("id", "NOT (id > 299999.5 OR id <= 0)", (ids < 300_000) & (ids > 0), 3),
        ("id", "id = 600000", ids == 600_000, 3),
        ("n", "n < 0", (noise < 0) & has_n, 0),
        ("n", "true", kept, 0),
        ("id", "id > 1199999", ids < 0, 4),
    ]:
        said = run(folder, program, table.location(), column, text)
        count, pruned, tasks = map(int, re.findall(r"\d+", said))
        assert count == (expected & kept).sum(), text
        assert tasks > 4 and pruned * 4 == tasks * files_pruned, text
    refused = subprocess.run(
        [program, table.location(), "id", "s = 'a'"],
        env={"LD_LIBRARY_PATH": str(ROOT / "build")},
        capture_output=True,
    )
    assert refused.returncode == 1 and b"on that column" in refused.stderr


def test_each_filter_parses(bergy):
    columns = "id int, region string, ratio double, deleted_at date"
    bergy("create", "table", "db.t", "--schema", columns)
    [example] = blocks("filters.md", "sql")
    assert bergy.count("db.t", "--where", example) == 0


@pytest.mark.parametrize("page", PAGES)
def test_names_and_links_lead_somewhere(page):
    text = PAGES[page].read_text()
    headers = "".join(path.read_text() for path in ROOT.glob("include/**/*.h"))
    names = set(re.findall(r"`((?:bergy_|BERGY_OP_|BERGY_LAYOUT_)\w*[^\W_])`", text))
    assert {
        name for name in names - {"bergy_lake"} if not re.search(rf"\b{name}\b", headers)
    } == set()
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"\W+", "-", heading.lower()) for heading in headings], anchor


def test_the_architecture_names_files_and_functions_that_exist():
    text = PAGES["architecture.md"].read_text()
    sources = [path.as_posix() for path in ROOT.glob("src/**/*.[ch]")]
    for name in re.findall(r"`(\w+/[\w/]+\.[ch])`", text):
        assert any(source.endswith(f"/{name}") for source in sources), name
    steps = re.findall(r"^\| `(.*\.c)` \| `(\w+)` \|", text, re.M)
    assert len(steps) > 20
    for file, function in steps:
        assert re.search(rf"^\w.* \*?{function}\(", (ROOT / "src" / file).read_text(), re.M), (
            function
        )
