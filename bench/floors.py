"""The work that no reader or writer of these files can avoid: the codec, and filling memory.

It calls the libraries that bergy links, from a thread for each core, outside Python's lock.
"""

import ctypes as c
import io
import mmap
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from frame import Bench, Case

ROOM_BYTES = 16 << 20
FILL_BYTES = STRETCH_BYTES = 512 << 10
MAX_HEADER_BYTES = 1024
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
DATA_PAGE_V2 = 3
SIZE = c.c_size_t


class Page(NamedTuple):
    descriptor: int
    offset: int
    stored_bytes: int
    raw_bytes: int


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


def room(size: int) -> Any:
    memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
    memory.madvise(mmap.MADV_HUGEPAGE)
    return (c.c_char * size).from_buffer(memory)


def decompressor() -> Callable[[Any, bytes], int]:
    context = c.c_void_p(call("libzstd.so.1", "ZSTD_createDCtx")())
    function = call("libzstd.so.1", "ZSTD_decompressDCtx", SIZE)

    def decompress(out: Any, frames: bytes) -> int:
        made = function(context, out, SIZE(ROOM_BYTES), frames, SIZE(len(frames)))
        if made > ROOM_BYTES:
            raise ValueError("a page is damaged")
        return int(made)

    return decompress


def stretches(pages: Iterable[Page]) -> Iterator[list[Page]]:
    """Pages that lie together. One call serves them all, so that Python's share stays small."""
    run: list[Page] = []
    for page in pages:
        if run and (
            page.descriptor != run[0].descriptor
            or page.offset - run[-1].offset - run[-1].stored_bytes > MAX_HEADER_BYTES
            or page.raw_bytes + sum(held.raw_bytes for held in run) > STRETCH_BYTES
        ):
            yield run
            run = []
        run.append(page)
    yield run


def frames_of(pages: list[Page]) -> bytes:
    stored = (os.pread(page.descriptor, page.stored_bytes, page.offset) for page in pages)
    return b"".join(frame for frame in stored if frame.startswith(ZSTD_MAGIC))


def reading(bench: Bench, files: list[str], columns: Sequence[str] | None, out_bytes: int) -> Case:
    """Reads and decompresses the columns' pages, and fills memory that is already mapped."""
    pages = (page for file in files for page in pages_of(file, columns))
    jobs = [(run[0], run[-1], frames_of(run)) for run in stretches(pages)]
    out, source = room(out_bytes + FILL_BYTES), bytes(FILL_BYTES)
    places = range(c.addressof(out), c.addressof(out) + out_bytes, FILL_BYTES)
    rooms = [room(ROOM_BYTES) for _ in range(bench.threads)]

    def work(queue: Iterator[tuple[Page, Page, bytes]]) -> None:
        scratch = rooms.pop()
        decompress = decompressor()
        for first, last, frames in queue:
            length = last.offset + last.stored_bytes - first.offset
            os.preadv(first.descriptor, [memoryview(scratch)[:length]], first.offset)
            decompress(scratch, frames)
        rooms.append(scratch)

    def run() -> object:
        shared_out(bench, jobs, work)
        shared_out(bench, places, lambda queue: [c.memmove(at, source, FILL_BYTES) for at in queue])
        return out

    return Case(run, lambda _: {})


def compressing(bench: Bench, files: list[str]) -> Case:
    """Compresses again the pages that these files have compressed, at zstd level 1."""
    scratch, decompress = room(ROOM_BYTES), decompressor()
    frames = (frames_of([page]) for file in files for page in pages_of(file, None))
    pages = [scratch[: decompress(scratch, frame)] for frame in frames if frame]

    def work(queue: Iterator[bytes]) -> None:
        context, out = c.c_void_p(call("libzstd.so.1", "ZSTD_createCCtx")()), room(ROOM_BYTES)
        compress = call("libzstd.so.1", "ZSTD_compressCCtx", SIZE)
        for page in queue:
            compress(context, out, SIZE(ROOM_BYTES), page, SIZE(len(page)), 1)

    return Case(lambda: shared_out(bench, pages, work), lambda _: {})


def inflating(bench: Bench, blocks: list[bytes]) -> Case:
    """Inflates the blocks of manifests."""

    def work(queue: Iterator[bytes]) -> None:
        context = c.c_void_p(call("libdeflate.so.0", "libdeflate_alloc_decompressor")())
        inflate = call("libdeflate.so.0", "libdeflate_deflate_decompress", c.c_int)
        out, made = room(ROOM_BYTES), c.byref(SIZE())
        for block in queue:
            if inflate(context, block, SIZE(len(block)), out, SIZE(ROOM_BYTES), made) != 0:
                raise ValueError("a block is not deflated")

    return Case(lambda: shared_out(bench, blocks, work), lambda _: {})
