"""pandas' `read_iceberg` and `to_iceberg`."""

import pandas as pd

from bergy.catalog import load_catalog

FRAME = pd.DataFrame({"id": [1, 2, 3], "name": ["ann", None, "cy"], "score": [0.5, 1.5, 2.5]})


def test_a_frame_is_written_appended_and_replaced(settings, read):
    catalog = load_catalog("lake", **settings)
    FRAME.to_iceberg("db.t", "lake", catalog_properties=settings, snapshot_properties={"by": "me"})
    assert catalog.load_table("db.t").current_snapshot().summary["by"] == "me"
    FRAME[:1].to_iceberg("db.t", "lake", catalog_properties=settings, append=True)
    assert read(catalog.load_table("db.t"), "id") == [(1,), (1,), (2,), (3,)]
    FRAME[1:].to_iceberg("db.t", "lake", catalog_properties=settings)
    assert read(catalog.load_table("db.t"), "id", "name") == [(2, None), (3, "cy")]


def test_a_table_is_read_with_each_option(settings):
    table = load_catalog("lake", **settings).create_table("db.t", FRAME)
    first = table.append(FRAME).snapshot_id
    table.delete("id = 1")

    def frame(**options):
        return pd.read_iceberg("db.t", "lake", catalog_properties=settings, **options)

    pd.testing.assert_frame_equal(frame(snapshot_id=first), FRAME)
    chosen = frame(row_filter="SCORE > 2", columns=["ID"], case_sensitive=False)
    assert chosen.to_dict("list") == {"id": [3]}
    assert (len(frame()), len(frame(limit=1))) == (2, 1)
