"""The work that no reader or writer of these files can avoid: the codec, and filling memory.

It calls the libraries that bergy links, from a thread for each core, outside Python's lock.
"""

import ctypes as c
import io
import mmap
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from frame import Bench, Case

ROOM_BYTES = 16 << 20
FILL_BYTES = 2 << 20
DATA_PAGE_V2 = 3
SIZE = c.c_size_t


class Page(NamedTuple):
    descriptor: int
    offset: int
    stored_bytes: int
    raw_bytes: int
    """The same as that, if a page of version 2 is not compressed."""


def call(library: str, name: str, result: Any = c.c_void_p) -> Any:
    function = getattr(c.CDLL(library), name)
    function.restype = result
    return function


def varint(stream: io.BytesIO) -> int:
    byte = stream.read(1)[0]
    return byte if byte < 0x80 else byte & 0x7F | varint(stream) << 7


def thrift_numbers(stream: io.BytesIO) -> list[int]:
    """The integers of a struct that has no lists, followed by those of the struct within it."""
    numbers = []
    while header := stream.read(1)[0]:
        if header & 15 in (4, 5, 6):
            numbers.append(varint(stream) >> 1)
        elif header & 15 == 8:
            stream.read(varint(stream))
        elif header & 15 == 12:
            numbers += thrift_numbers(stream)
    return numbers


def pages_of(file: str, columns: Sequence[str] | None) -> Iterator[Page]:
    import pyarrow.parquet as pq

    footer, stream = pq.read_metadata(file), io.BytesIO(Path(file).read_bytes())
    descriptor = os.open(file, os.O_RDONLY)
    for group in map(footer.row_group, range(footer.num_row_groups)):
        for chunk in map(group.column, range(group.num_columns)):
            start = stream.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
            wanted = columns is None or chunk.path_in_schema in columns
            while wanted and stream.tell() < start + chunk.total_compressed_size:
                kind, raw, stored, *details = thrift_numbers(stream)
                levels = sum(details[4:6]) if kind == DATA_PAGE_V2 else 0
                yield Page(descriptor, stream.tell() + levels, stored - levels, raw - levels)
                stream.seek(stored, io.SEEK_CUR)


def shared_out(bench: Bench, items: Sequence[Any], work: Callable[[Iterator[Any]], object]) -> None:
    """Each thread runs `work`, which takes items until none is left."""
    queue = iter(items)
    with ThreadPoolExecutor(bench.threads) as pool:
        list(pool.map(work, [queue] * bench.threads))


def room() -> Any:
    return (c.c_char * ROOM_BYTES).from_buffer(mmap.mmap(-1, ROOM_BYTES, mmap.MAP_PRIVATE))


def inflated(pages: Iterator[Page]) -> Iterator[memoryview]:
    context = c.c_void_p(call("libzstd.so.1", "ZSTD_createDCtx")())
    decompress = call("libzstd.so.1", "ZSTD_decompressDCtx", SIZE)
    stored, raw = room(), room()
    for page in pages:
        os.preadv(page.descriptor, [memoryview(stored)[: page.stored_bytes]], page.offset)
        size = SIZE(page.stored_bytes)
        if decompress(context, raw, SIZE(ROOM_BYTES), stored, size) == page.raw_bytes:
            yield memoryview(raw)[: page.raw_bytes]
        elif page.stored_bytes == page.raw_bytes:
            yield memoryview(stored)[: page.raw_bytes]
        else:
            raise ValueError("a page is not zstd")


def reading(bench: Bench, files: list[str], columns: Sequence[str] | None, out_bytes: int) -> Case:
    """Reads and decompresses the columns' pages, and fills fresh huge pages with the result."""
    pages = [page for file in files for page in pages_of(file, columns)]
    source = bytes(FILL_BYTES)

    def run() -> mmap.mmap:
        shared_out(bench, pages, lambda queue: sum(map(len, inflated(queue))))
        out = mmap.mmap(-1, out_bytes + FILL_BYTES, mmap.MAP_PRIVATE)
        out.madvise(mmap.MADV_HUGEPAGE)
        start = c.addressof(c.c_char.from_buffer(out))
        places = range(start, start + out_bytes, FILL_BYTES)
        shared_out(bench, places, lambda queue: [c.memmove(at, source, FILL_BYTES) for at in queue])
        return out

    return Case(run, lambda _: {})


def compressing(bench: Bench, files: list[str]) -> Case:
    """Compresses the files' pages again, at zstd level 1."""
    pages = [bytes(raw) for file in files for raw in inflated(pages_of(file, None))]

    def work(queue: Iterator[bytes]) -> None:
        context, out = c.c_void_p(call("libzstd.so.1", "ZSTD_createCCtx")()), room()
        compress = call("libzstd.so.1", "ZSTD_compressCCtx", SIZE)
        for page in queue:
            compress(context, out, SIZE(ROOM_BYTES), page, SIZE(len(page)), 1)

    return Case(lambda: shared_out(bench, pages, work), lambda _: {})


def inflating(bench: Bench, blocks: list[bytes]) -> Case:
    """Inflates the blocks of manifests."""

    def work(queue: Iterator[bytes]) -> None:
        context = c.c_void_p(call("libdeflate.so.0", "libdeflate_alloc_decompressor")())
        inflate = call("libdeflate.so.0", "libdeflate_deflate_decompress", c.c_int)
        out, made = room(), c.byref(SIZE())
        for block in queue:
            if inflate(context, block, SIZE(len(block)), out, SIZE(ROOM_BYTES), made) != 0:
                raise ValueError("a block is not deflated")

    return Case(lambda: shared_out(bench, blocks, work), lambda _: {})
