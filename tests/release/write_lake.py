"""Usage: write_lake.py FOLDER. Has this release write what every later one must open.

Run it once for a release that stores something new, into a folder of that release's name, and never
again. Its locations start with /proc/self/cwd, so a copy works from inside any folder.
"""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).resolve().parents[2]
HERE = "/proc/self/cwd"
CATALOG = {"uri": f"sqlite:///{HERE}/iceberg_catalog.db", "warehouse": f"{HERE}/warehouse"}
ROWS = "id,day,name\n1,2026-01-30,a\n2,2026-01-31,é\n3,2026-01-31,\n"
FRAME = pd.DataFrame(
    {
        "kind": pd.Categorical(["b", "a"], categories=["b", "a"], ordered=True),
        "big": pd.array([2**64 - 1, None], "UInt64"),
        "wait": pd.to_timedelta([1, 2], unit="ms"),
        "at": pd.to_datetime(["2026-01-01", "2026-07-01"]).tz_localize("Europe/Oslo"),
    },
    index=pd.Index(["x", "y"], name="key"),
)


def bergy(*args, input=""):
    flags = [f"--{key}={value}" for key, value in CATALOG.items()]
    subprocess.run([ROOT / "build/bergy", *flags, *args], input=input, text=True, check=True)


def write_formats():
    for version in (1, 2, 3):
        table = f"db.v{version}"
        layout = ("--format-version", str(version), "--partition-by", "month(day)")
        mode = ("--property", "write.delete.mode=merge-on-read")
        bergy("append", table, "-", "--create", *layout, *mode, input=ROWS)
        bergy("tag", "create", table, "first")
        bergy("delete", table, "--where", "id = 1")
    bergy("alter", "db.v3", "add-column", "size", "int", "--default", "7")


def write_lake_tables():
    bergy("lake", "create", "db.managed", "--schema", "code char(2), at timestamp(3)")
    bergy("append", "db.managed", "-", input="code,at\nno,2026-01-31T01:02:03.456\n")
    source = f"metadata_location={HERE}/warehouse/db/v1"
    on_read = ("--format-property", "schema_on_read=true", "--schema", "id int2")
    bergy("lake", "create", "db.external", "--external", "--format-property", source, *on_read)
    remote = ("--format-property", f"uri={CATALOG['uri']}", "--format-property", "name=default")
    bergy("lake", "create", "db.federated", "--federated", "--remote", "db.v2", *remote)


def write_from_python():
    from bergy.catalog import load_catalog
    from bergy.kedro import IcebergDataset

    table = load_catalog(**CATALOG).load_table("db.v2")
    with table.transaction() as transaction:
        transaction.row_delta(deletes=pd.DataFrame({"id": [2]}), join_cols=["id"])
    IcebergDataset(catalog="default", credentials=CATALOG, namespace="db", table_name="frame").save(
        FRAME
    )


def main():
    os.makedirs(sys.argv[1])
    os.chdir(sys.argv[1])
    write_formats()
    write_lake_tables()
    write_from_python()
    places = "name,geometry\nBern,POINT (7.4 46.9)\nLima,POINT (-77 -12)\n"
    layout = ("--cluster-by", "geometry", "--partition-by", "cell(geometry, 2)")
    bergy("append", "db.places", "-", "--create", *layout, input=places)
    bergy("view", "create", "db.seen", "--schema", "id long", "--sql", "SELECT id FROM v1")


if __name__ == "__main__":
    main()
