"""Single files of any storage, as Python's binary streams."""

import io
import os
import warnings
from typing import TYPE_CHECKING, Any

from bergy import _core
from bergy.exceptions import NotFoundError

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

# Each read or write below the buffer may be a request to an object store.
_BUFFER_BYTES = 1 << 20


class _Reader(io.RawIOBase):
    def __init__(self, storage: "_core.Handle", location: str) -> None:
        self._handle: _core.Handle | None
        self._handle, self._size = _core.input_open(storage, location)
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        position = (0, self._position, self._size)[whence] + offset
        if position < 0:
            raise ValueError("a position in a file cannot be negative")
        self._position = position
        return position

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        part = memoryview(buffer).cast("B")[: max(self._size - self._position, 0)]
        if self._handle is None:
            raise ValueError("the file is closed")
        if part:
            _core.input_read(self._handle, self._position, part)
        self._position += len(part)
        return len(part)

    def readall(self) -> bytes:
        """In one request, where the default would read 8 KiB at a time."""
        return self.read(max(self._size - self._position, 0)) or b""

    def close(self) -> None:
        self._handle = None
        super().close()


class _Writer(io.BufferedIOBase):
    """The file is there once it is closed. One that is dropped, or ends in an error, is not."""

    def __init__(
        self, storage: "_core.Handle", location: str, output: "_core.Handle | None"
    ) -> None:
        self._target = storage, location
        self._process = os.getpid()
        self._pending = bytearray()
        self._size = 0
        # None if there is an old file. That must last until the new one is whole in memory.
        self._output = output

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._size

    def write(self, data: "ReadableBuffer", /) -> int:
        if self.closed:
            raise ValueError("the file is closed")
        view = memoryview(data)
        self._pending += view
        self._size += view.nbytes
        if self._output is not None and len(self._pending) >= _BUFFER_BYTES:
            self._send(self._output)
        return view.nbytes

    def _send(self, output: "_core.Handle") -> None:
        pending, self._pending = self._pending, bytearray()
        _core.output_write(output, memoryview(pending))

    def close(self) -> None:
        if self.closed:
            return
        try:
            if self._output is None:
                _core.io_replace(*self._target, self._pending)
            else:
                self._send(self._output)
                _core.output_finish(self._output)
        finally:
            self._discard()

    def _discard(self) -> None:
        self._output, self._pending = None, bytearray()
        super().close()

    def __exit__(self, raised: type[BaseException] | None, *_: Any) -> None:
        if raised is None:
            self.close()
        else:
            self._discard()

    def __del__(self) -> None:
        was_dropped = not self.closed and self._process == os.getpid()
        self._discard()
        # Python's own files are written out here, so a program may count on that.
        if was_dropped:
            warnings.warn(
                f"{self._target[1]} was not written, since its stream was never closed: "
                "use `with output.create() as stream`",
                RuntimeWarning,
                stacklevel=2,
            )


class _File:
    location: str

    def __init__(self, handle: "_core.Handle", location: str) -> None:
        self._storage = handle
        self.location = location

    def exists(self) -> bool:
        """Whether there is such a file now."""
        try:
            len(self)
        except NotFoundError:
            return False
        return True

    def __len__(self) -> int:
        return _core.input_open(self._storage, self.location)[1]

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.location!r})"


class InputFile(_File):
    """A file to read, which `FileIO.new_input` gives. `len()` is its size."""

    def open(self, seekable: bool = True) -> io.BufferedReader:
        """A stream that can always seek. Raises `FileNotFoundError` if there is no such file."""
        return io.BufferedReader(_Reader(self._storage, self.location), _BUFFER_BYTES)


class OutputFile(_File):
    """A file to write, which `FileIO.new_output` gives."""

    def create(self, overwrite: bool = False) -> io.BufferedIOBase:
        """A stream, which must be closed. If its `with` block raises, nothing is written.

        A file that is there raises `FileExistsError`, unless `overwrite` is set. The new one is
        then held in memory, and takes the old one's place in one step.
        """
        is_there = self.exists()
        if is_there and not overwrite:
            raise FileExistsError(f"there is a file {self.location} already")
        output = None if is_there else _core.output_create(self._storage, self.location)
        return _Writer(self._storage, self.location, output)

    def to_input_file(self) -> InputFile:
        """The same file, to read."""
        return InputFile(self._storage, self.location)
