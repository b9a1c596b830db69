"""What a C program reads and writes: a file, the simulator's standard streams, or a string.

Only reading is buffered. So all that was written is in its file, however a run ends.
"""

import codecs
import errno
import io
import os
import re
import sys
from contextlib import suppress
from typing import Final

from swsim.runtime.athread.error_numbers import failure
from swsim.runtime.athread.formatting import MOST_TEXT_BYTES
from swsim.runtime.athread.thread import Thread

CHUNK_BYTES: Final = 2**16


class CStream:
    """One that can do nothing. An operation that fails raises `OSError`."""

    least_fetch_bytes = CHUNK_BYTES

    def __init__(self) -> None:
        self.has_ended = self.has_failed = False
        self.taken_bytes = 0
        """How many it has given, ever."""
        self._ahead, self._at = b"", 0

    def peek(self, pattern: re.Pattern[bytes], most_bytes: int = sys.maxsize // 2) -> bytes:
        """What a pattern matches next. It must also match every prefix of that."""
        while True:
            match = pattern.match(self._ahead, self._at, self._at + most_bytes)
            text = match[0] if match else b""
            if len(text) < self._unread_bytes or len(text) >= most_bytes or not self._fill():
                return text

    def take(self, pattern: re.Pattern[bytes], most_bytes: int = sys.maxsize // 2) -> bytes:
        """As `peek`, and pass over it."""
        text = self.peek(pattern, most_bytes)
        self._at += len(text)
        self.taken_bytes += len(text)
        return text

    def read(self, most_bytes: int) -> bytes:
        """Some of the next bytes: none only at the end."""
        if most_bytes and not self._unread_bytes:
            self._fill()
        data = self._ahead[self._at : self._at + most_bytes]
        self._at += len(data)
        self.taken_bytes += len(data)
        return data

    def is_exhausted(self) -> bool:
        """Whether there is nothing more to read."""
        return not (self._unread_bytes or self._fill())

    def push_back(self, byte: int) -> None:
        """Make this the next to be read."""
        if self._at and self._ahead[self._at - 1] == byte:
            self._at -= 1
        elif self._unread_bytes < MOST_TEXT_BYTES:
            self._ahead, self._at = bytes([byte]) + self._ahead[self._at :], 0
        else:
            raise failure(errno.ENOMEM)
        self.has_ended = False

    def write(self, data: bytes) -> None:
        """All of it."""
        try:
            self._store(data)
        except OSError:
            self.has_failed = True
            raise

    def seek(self, offset: int, whence: int) -> int:
        """Move as `lseek` does, and give the new position."""
        raise failure(errno.ESPIPE)

    def tell(self) -> int:
        """The position of the next byte."""
        raise failure(errno.ESPIPE)

    def flush(self) -> None:
        """Show what has been written."""

    def close(self) -> None:
        """It may be repeated."""

    @property
    def _unread_bytes(self) -> int:
        return len(self._ahead) - self._at

    def _fill(self) -> bool:
        """It doubles what is unread, so that a long field is matched in linear time."""
        if self.has_ended:
            return False
        try:
            if self._unread_bytes > MOST_TEXT_BYTES:
                raise failure(errno.ENOMEM)
            more = self._fetch(max(self.least_fetch_bytes, self._unread_bytes))
        except OSError:
            self.has_failed = True
            raise
        self._ahead, self._at, self.has_ended = self._ahead[self._at :] + more, 0, not more
        return bool(more)

    def _fetch(self, most_bytes: int) -> bytes:
        raise failure(errno.EBADF)

    def _store(self, data: bytes) -> None:
        raise failure(errno.EBADF)


class StringStream(CStream):
    """A string in a thread's memory, of which little more is read than is needed."""

    least_fetch_bytes = 128

    def __init__(self, thread: Thread, address: int) -> None:
        super().__init__()
        self._thread, self._next = thread, address

    def _fetch(self, most_bytes: int) -> bytes:
        text = self._thread.string(self._next, most_bytes)
        self._next += len(text)
        return text


class FileStream(CStream):
    """A file of the host. It takes over a descriptor, whose flags say what it may do."""

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self.file = io.FileIO(descriptor, "r+")

    def seek(self, offset: int, whence: int) -> int:
        """Move as `lseek` does, and give the new position."""
        offset += self.tell() if whence == os.SEEK_CUR else 0
        if whence not in (os.SEEK_SET, os.SEEK_CUR, os.SEEK_END) or offset >= 2**63:
            raise failure(errno.EINVAL)
        position = self.file.seek(offset, os.SEEK_END if whence == os.SEEK_END else os.SEEK_SET)
        self._ahead, self._at, self.has_ended = b"", 0, False
        return position

    def tell(self) -> int:
        """The position of the next byte."""
        return max(self.file.tell() - self._unread_bytes, 0)

    def close(self) -> None:
        """It may be repeated."""
        self.file.close()

    def _fetch(self, most_bytes: int) -> bytes:
        return self.file.read(most_bytes)

    def _store(self, data: bytes) -> None:
        if self._unread_bytes:
            self.seek(0, os.SEEK_CUR)
        while data:
            data = data[self.file.write(data) :]


class ConsoleInput(CStream):
    """Whatever `sys.stdin` is when it is read."""

    def _fetch(self, most_bytes: int) -> bytes:
        if sys.stdin is None or sys.stdin.closed:
            return b""
        if read := getattr(getattr(sys.stdin, "buffer", None), "read1", None):
            return bytes(read(most_bytes))
        return sys.stdin.readline(most_bytes).encode(errors="replace")


class ConsoleOutput(CStream):
    """Whatever `sys.stdout` or `sys.stderr` is when it is written."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")

    def flush(self) -> None:
        """Show what has been written."""
        if flush := getattr(getattr(sys, self._name), "flush", None):
            flush()

    def close(self) -> None:
        """Give out the bytes of a character that was never finished."""
        with suppress(OSError, ValueError):
            self._show(self._decoder.decode(b"", final=True))
            self.flush()

    def _store(self, data: bytes) -> None:
        self._show(self._decoder.decode(data))

    def _show(self, text: str) -> None:
        if not text or (target := getattr(sys, self._name)) is None:
            return
        encoding = getattr(target, "encoding", None) or "utf-8"
        try:
            text.encode(encoding)
        except UnicodeEncodeError:
            data = text.encode(errors="surrogateescape")
            if hasattr(target, "buffer"):
                target.flush()
                target.buffer.write(data)
                return
            text = data.decode(errors="replace").encode(encoding, "replace").decode(encoding)
        target.write(text)
