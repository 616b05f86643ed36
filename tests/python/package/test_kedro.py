"""The dataset by itself, and in a Kedro project that is run by its command."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from kedro.io import DataCatalog, DatasetError, Version
from pandas.testing import assert_frame_equal

from bergy.kedro import IcebergDataset

FRAME = pd.DataFrame({"id": [1, 2], "n": pd.array([2**53 + 1, None], "Int64")}).set_index("id")

PROJECT = {
    "pyproject.toml": """
[tool.kedro]
package_name = "shop"
project_name = "shop"
kedro_init_version = "{kedro}"
""",
    "src/shop/__init__.py": "",
    "src/shop/settings.py": "",
    "src/shop/pipeline_registry.py": """
import pandas as pd
from kedro.pipeline import Node, Pipeline

def read(path):
    return pd.read_csv(path, dtype={{"n": "Int64"}}, index_col="id")

def total(orders):
    return pd.DataFrame({{"total": [orders.n.sum()]}})

def register_pipelines():
    nodes = [Node(read, "params:path", "orders", name="read")]
    nodes += [Node(total, "orders", name, name=name) for name in ("totals", "same_totals")]
    return {{"__default__": Pipeline(nodes)}}
""",
    "conf/base/parameters.yml": "path: orders.csv",
    "conf/base/catalog.yml": """
_table: &table
  type: bergy.kedro.IcebergDataset
  catalog: shop
  namespace: shop
  credentials: lake
orders:
  <<: *table
  table_name: orders
  table_type: pandas
  versioned: true
  metadata: {{layer: raw}}
totals: {{<<: *table, table_name: totals, save_args: {{mode: append}}}}
same_totals: {{<<: *table, table_name: totals, save_args: {{mode: append}}}}
""",
    "conf/local/credentials.yml": """
lake:
  uri: sqlite:///{folder}/lake.db
  warehouse: {folder}/lake
""",
}


@pytest.fixture
def dataset(tmp_path):
    credentials = {"uri": f"sqlite:///{tmp_path}/lake.db", "warehouse": f"{tmp_path}/lake"}
    return lambda name="orders", **options: IcebergDataset(
        "shop", "shop", name, credentials=credentials, **options
    )


def test_a_project_keeps_every_run(tmp_path, dataset):
    import kedro

    for name, text in PROJECT.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text.format(folder=tmp_path, kedro=kedro.__version__))

    def run(*flags):
        done = subprocess.run(
            [sys.executable, "-m", "kedro", "run", *flags],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    FRAME.to_csv(tmp_path / "orders.csv")
    run("--runner", "ParallelRunner")
    (tmp_path / "orders.csv").write_text("id,n,new\n3,5,x\n")
    run()
    history = dataset().inspect().history()["snapshot_id"].to_pylist()
    assert len(history) == 2
    assert_frame_equal(dataset(scan_args={"snapshot_id": history[0]}).load(), FRAME)
    assert dataset().inspect().schema()["name"].to_pylist() == ["id", "n", "new"]
    run("--nodes", "totals", "--load-versions", f"orders:{dataset().list_versions()[-1]}")
    assert dataset("totals").load()["total"].tolist() == [2**53 + 1] * 2 + [5, 5, 2**53 + 1]


def test_it_connects_only_when_used(tmp_path, dataset):
    unreachable = IcebergDataset(table_name="t", credentials={"type": "nonsense", "token": "hush"})
    assert "hush" not in repr(pickle.loads(pickle.dumps(unreachable)))
    with pytest.raises(DatasetError, match="nonsense"):
        unreachable.load()
    assert not dataset().exists() and not list(tmp_path.iterdir())


def test_datasets_share_a_table_and_leave_no_empty_version(dataset):
    one, other = dataset(), dataset()
    for saver in (one, other, one):
        saver.save(FRAME)
    assert [snapshot.summary["total-records"] for snapshot in one.table.snapshots()] == ["2"] * 3
    assert_frame_equal(pickle.loads(pickle.dumps(other)).load(), FRAME)


def test_racing_overwrites_all_land_whole(dataset):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: dataset().save(pd.DataFrame({"n": [n, n]})), range(4)))
    assert len(dataset().table.history()) == 4
    assert len(dataset().load()) == 2


def test_a_version_is_a_tag(tmp_path, dataset):
    def run(version):
        config = {
            "type": "bergy.kedro.IcebergDataset",
            "catalog": "shop",
            "namespace": "shop",
            "table_name": "orders",
            "versioned": True,
            "credentials": "lake",
        }
        return DataCatalog.from_config(
            {"orders": config}, {"lake": dataset()._credentials}, save_version=version
        )

    run("1").save("orders", FRAME[:0])
    run("2").save("orders", FRAME)
    dataset().table.manage_snapshots().create_tag(None, "of-ones-own").commit()
    dataset().table.delete("id = 1")
    assert dataset().list_versions() == ["2", "1"]
    assert_frame_equal(run("3").load("orders"), FRAME[1:])
    assert_frame_equal(run("3").load("orders", version="1"), FRAME[:0])
    assert_frame_equal(dataset(load_args={"load_version": "2"}).load(), FRAME)
    with pytest.raises(DatasetError, match="already has the version '2'"):
        run("2").save("orders", FRAME)
    with pytest.raises(DatasetError, match="no version '9'"):
        run("3").load("orders", version="9")


def test_arguments(dataset):
    options = {"mode": "upsert", "join_cols": ["id"], "partition_by": "bucket(2, id)"}
    for _ in range(2):
        dataset(save_args=options).save(FRAME)
    rows = dataset(
        table_type="polars", scan_args={"row_filter": "id = 1", "selected_fields": ["n"]}
    ).load()
    assert rows.to_dicts() == [{"n": 2**53 + 1}]
    for wrong in (
        {"save_args": {"mode": "merge"}},
        {"save_args": {"mod": "append"}},
        {"table_type": "spark"},
    ):
        with pytest.raises(DatasetError, match="one of|it takes"):
            dataset(**wrong)


def test_a_load_follows_a_rollback(dataset):
    for name, rows in ("good", FRAME), ("bad", FRAME[:1]):
        dataset(version=Version(None, name)).save(rows)
    table = dataset().table
    table.manage_snapshots().rollback_to_snapshot(table.history()[0].snapshot_id).commit()
    latest = dataset(version=Version(None, None))
    assert_frame_equal(latest.load(), FRAME)
    assert latest.resolve_load_version() == "good"
    assert_frame_equal(dataset(version=Version("bad", None)).load(), FRAME[:1])


def test_only_the_last_versions_are_kept(tmp_path, dataset):
    for number, name in enumerate("edcba"):
        dataset(version=Version(None, name), save_args={"keep_versions": 2}).save(FRAME + number)
        if name == "d":
            dataset().table.manage_snapshots().create_tag(None, "audit").commit()
    assert dataset().list_versions() == ["b", "a"]
    assert len(dataset().table.snapshots()) == len(list(tmp_path.rglob("*.parquet"))) == 3
    assert_frame_equal(dataset(load_args={"load_version": "audit"}).load(), FRAME + 1)
    assert_frame_equal(dataset(load_args={"load_version": "b"}).load(), FRAME + 3)
    for count, version in (0, Version(None, None)), ("2", Version(None, None)), (2, None):
        with pytest.raises(DatasetError, match="keep_versions"):
            dataset(version=version, save_args={"keep_versions": count})


def test_polars_dtypes_come_back(dataset):
    level = pl.Enum(["low", "mid", "high"])
    frame = pl.DataFrame(
        [
            pl.Series("level", ["high", None, "low"], level),
            pl.Series("unused", [None] * 3, level),
            pl.Series("levels", [["mid"], [], None], pl.List(level)),
            pl.Series("in", [{"a": "mid"}] * 3, pl.Struct({"a": level})),
            pl.Series("kind", ["b", "a", "b"], pl.Categorical),
        ]
    )
    store = dataset(table_type="polars")
    store.save(frame)
    assert store.load().schema == frame.schema and store.load().equals(frame)
    store.table.append(pl.DataFrame({"level": ["other"]}))
    assert store.load()["level"].to_list() == ["high", None, "low", "other"]


def test_a_spent_stream_saves_no_empty_version(dataset):
    rows = pa.table({"n": [1]}).to_reader()
    dataset().save(rows)
    with pytest.raises(DatasetError, match="already read"):
        dataset().save(rows)
