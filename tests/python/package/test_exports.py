"""What other programs export loads as the same rows, or is refused with the flag that it needs."""

import csv
import random

import duckdb
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from exports import SCHEMA, follow_refusals, random_table

from bergy.files import read_files

ROUNDS = 40
ARROW = pa.schema(
    zip(SCHEMA, [pa.int64(), pa.float64(), pa.date32(), *[pa.string()] * 2], strict=True)
)
COLUMNS = ", ".join(f"{name} {kind}" for name, kind in SCHEMA.items())
RFC = {"quote": '"', "escape": "none"}


def by_pandas(method, **options):
    def write(rows, path):
        frame = pd.DataFrame(rows).astype({"amount": "float64"})
        getattr(frame, method)(path, **{"index": False, **options})

    return write


def by_polars(method, **options):
    return lambda rows, path: getattr(pl.DataFrame(pa.Table.from_pylist(rows, ARROW)), method)(
        path, **options
    )


def by_duckdb(options):
    def write(rows, path):
        with duckdb.connect(config={"threads": 1}) as connection:
            connection.register("t", pa.Table.from_pylist(rows, ARROW))
            connection.execute(f"COPY t TO '{path}' ({options})")

    return write


def by_csv(encoding="utf-8", header=True, **options):
    def write(rows, path):
        with path.open("w", newline="", encoding=encoding) as file:
            writer = csv.writer(file, **options)
            writer.writerows([SCHEMA] * header + [row.values() for row in rows])

    return write


def by_openpyxl(*above):
    def write(rows, path):
        book = openpyxl.Workbook()
        for row in [*above, SCHEMA, *(row.values() for row in rows)]:
            book.active.append(list(row))
        for cell in book.active["D"]:
            cell.data_type = "s" if cell.value is not None else cell.data_type
        book.save(path)

    return write


def dialect(name, write, truth=RFC, text_nulls=True):
    return pytest.param(name, write, truth, text_nulls, id=name)


DIALECTS = [
    dialect("pandas.csv", by_pandas("to_csv")),
    dialect("pandas.tsv", by_pandas("to_csv", sep="\t")),
    dialect("pandas.csv.gz", by_pandas("to_csv", quoting=csv.QUOTE_ALL), text_nulls=False),
    dialect("pandas_german.csv", by_pandas("to_csv", sep=";", decimal=",", encoding="utf-8-sig")),
    dialect("pandas_na.csv", by_pandas("to_csv", na_rep="NA"), text_nulls=False),
    dialect("pandas_utf16.tsv", by_pandas("to_csv", sep="\t", encoding="utf-16")),
    dialect("pandas_bare.csv", by_pandas("to_csv", header=False), {**RFC, "no-header": True}),
    dialect("polars.csv", by_polars("write_csv")),
    dialect("polars.tsv", by_polars("write_csv", separator="\t")),
    dialect("polars_pipes.csv", by_polars("write_csv", separator="|", line_terminator="\r\n")),
    dialect("polars_words.csv", by_polars("write_csv", quote_style="non_numeric")),
    dialect("polars.jsonl", by_polars("write_ndjson")),
    dialect("polars.json", by_polars("write_json")),
    dialect("polars.parquet", by_polars("write_parquet")),
    dialect("duckdb.csv", by_duckdb("FORMAT csv")),
    dialect("duckdb.tsv", by_duckdb("FORMAT csv, DELIMITER '\t'")),
    dialect("duckdb.csv.zst", by_duckdb("FORMAT csv, COMPRESSION zstd")),
    dialect("duckdb_escapes.csv", by_duckdb("FORMAT csv, ESCAPE '\\'"), {**RFC, "escape": "\\"}),
    dialect("duckdb.json", by_duckdb("FORMAT json, ARRAY true")),
    dialect("excel.csv", by_csv()),
    dialect("excel.tsv", by_csv(dialect="excel-tab")),
    dialect("unix.csv", by_csv(dialect="unix"), text_nulls=False),
    dialect("chinese.csv", by_csv("gb18030"), {**RFC, "encoding": "gb18030"}),
    dialect("wide.csv", by_csv("utf-16-le"), {**RFC, "encoding": "utf-16le"}),
    dialect("openpyxl.xlsx", by_openpyxl()),
    dialect("openpyxl_title.xlsx", by_openpyxl(["Report"], [])),
]


@pytest.mark.parametrize(("name", "write", "truth", "text_nulls"), DIALECTS)
def test_an_export_gives_its_rows(tmp_path, name, write, truth, text_nulls):
    path = tmp_path / name
    is_workbook = name.endswith("xlsx")
    for seed in range(ROUNDS // 4 if is_workbook or "duckdb" in name else ROUNDS):
        rows = random_table(random.Random(seed), text_nulls)
        if is_workbook:
            # openpyxl writes 16 digits, and a CR as it is, which XML reads as an LF.
            for row in rows:
                row["amount"] = row["amount"] and round(row["amount"], 12)
                row["note"] = row["note"] and row["note"].replace("\r", "")
        write(rows, path)
        for schema in (None, COLUMNS):

            def load(flags, schema=schema):
                options = {name.replace("-", "_"): value for name, value in flags.items()}
                return read_files(path, schema=schema, **options).to_arrow()

            table, flags = follow_refusals(load, truth)
            assert table.rename_columns(list(SCHEMA)).to_pylist() == rows, (seed, flags)
            assert "no-header" in flags or table.column_names == list(SCHEMA)
