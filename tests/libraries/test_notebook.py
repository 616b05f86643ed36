"""What a notebook's cells show, from a real Jupyter kernel."""

import pytest
from jupyter_client.manager import KernelManager

SETUP = """
import time, bergy, pyarrow as pa
from bergy.catalog import load_catalog
catalog = load_catalog(local=".")
catalog.create_namespace("db")
table = catalog.create_table("db.t", "id long")
def slowly():
    for start in range(0, 7_000_000, 200_000):
        time.sleep(0.1)
        yield pa.table({"id": pa.arange(start, start + 200_000)})
"""


@pytest.fixture
def cell(tmp_path):
    """Runs a cell, and gives the HTML of each thing that it displayed, in order."""
    manager = KernelManager(transport="ipc", ip=str(tmp_path / "kernel"))
    manager.start_kernel(cwd=str(tmp_path))
    client = manager.client()
    client.start_channels()

    def run(code):
        messages = []
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=120)
        assert reply["content"]["status"] == "ok", reply["content"]
        return [one["content"]["data"]["text/html"] for one in messages if "data" in one["content"]]

    try:
        client.wait_for_ready(120)
        run(SETUP)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_long_call_shows_a_bar_that_then_gives_way_to_its_result(cell):
    *bars, cleared, result = cell("table.append(slowly())")
    assert bars and all(bar.startswith("<progress") and " rows" in bar for bar in bars)
    assert cleared == "" and "7,000,000" in result


def test_a_callback_of_ones_own_takes_the_bars_place(cell):
    code = (
        "seen = []\nwith bergy.resources(progress=seen.append): table.append(slowly())\nassert seen"
    )
    assert cell(code) == []
    assert cell("with bergy.resources(threads=1): table.append(slowly())")
