"""`alter set-type --rewrite`."""

REWRITE = ("alter", "db.t", "set-type", "v", "long", "--rewrite")


def values(bergy):
    return sorted(row["v"] for row in bergy.rows("db.t"))


def start(bergy):
    (bergy.folder / "in.csv").write_text("id,v\n1,1.25\n2,2\n")
    bergy.json("append", "db.t", "in.csv", "--create", "--schema", "id long, v double")


def test_refusals_say_what_to_do(bergy):
    start(bergy)
    assert "--rewrite converts" in bergy.fails(*REWRITE[:-1])
    assert "1.25 does not fit" in bergy.fails(*REWRITE)
    assert "on 'audit' alone" in bergy.fails(*REWRITE, "--using", "1", "--branch", "audit")
    for flags in (["--dry-run"], ["--using", "1"]):
        assert f"{flags[0]} needs --rewrite" in bergy.fails(*REWRITE[:-1], *flags, status=2)
    assert values(bergy) == [1.25, 2]


def test_it_can_be_rehearsed_and_made_once(bergy):
    start(bergy)
    flags = ("--using", "v * 100", "--once", "cents")
    assert bergy.json(*REWRITE, *flags, "--dry-run")["rows_updated"] == 2
    assert values(bergy) == [1.25, 2]
    assert len(list(bergy.folder.rglob("*.parquet"))) == 1
    assert not bergy.json(*REWRITE, *flags)["is_repeat"]
    assert bergy.json(*REWRITE, *flags)["is_repeat"]
    assert values(bergy) == [125, 200]
