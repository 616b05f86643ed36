"""Single files through a FileIO, in every object store."""

import random

import pytest

from bergy.io import FileIO


def test_a_file_is_written_read_replaced_and_deleted(store, ns):
    io = FileIO(store.settings(store.url))
    output = io.new_output(f"{store.root}/{ns}/a b+c.bin")
    data = random.Random(1).randbytes(3 << 20)
    with pytest.raises(KeyError), output.create() as stream:
        stream.write(data)
        raise KeyError
    assert not output.exists()

    with output.create() as stream:
        stream.write(data)
    with output.to_input_file().open() as stream:
        stream.seek(-5, 2)
        assert (stream.read(), stream.seek(0), stream.read()) == (data[-5:], 0, data)
    with pytest.raises(FileExistsError):
        output.create()
    output.create(overwrite=True).close()
    assert (output.exists(), len(output), output.to_input_file().open().read()) == (True, 0, b"")

    io.delete(output)
    assert list(store.keys(f"{ns}/")) == []
