"""The files that a process has open, and the rule that keeps it within the working folder."""

import errno
import os
import stat
from itertools import count
from pathlib import Path
from typing import Final

from swsim.records.faults import BadCall
from swsim.runtime.athread.error_numbers import failure
from swsim.runtime.athread.streams import ConsoleInput, ConsoleOutput, CStream, FileStream
from swsim.runtime.athread.thread import Thread

STDIN, STDOUT, STDERR = range(0x7F110000, 0x7F110003)
"""A `FILE *` is a number that is no address. `library/streams.c` has these too."""

_MOST_FILES: Final = 256
_MOST_PATH_BYTES: Final = 4096
_NULL_DEVICE: Final = Path("/dev/null")


class OpenFiles:
    """A `FILE *` is never given twice, so that the use of a closed one is found."""

    def __init__(self) -> None:
        self.folder = Path.cwd().resolve()
        self.streams: dict[int, CStream] = {
            0: ConsoleInput(),
            1: ConsoleOutput("stdout"),
            2: ConsoleOutput("stderr"),
        }
        """By descriptor."""
        self._descriptors = {STDIN: 0, STDOUT: 1, STDERR: 2}
        self._next_pointer = STDERR + 1
        self._why_null = "check what fopen gives."

    def descriptor_of(self, pointer: int) -> int:
        """That of a `FILE *`. Raises `BadCall`."""
        if pointer in self._descriptors:
            return self._descriptors[pointer]
        if not pointer:
            raise BadCall("the FILE is a null pointer", self._why_null)
        if STDIN <= pointer < self._next_pointer:
            raise BadCall("the FILE has been closed")
        raise BadCall(f"{pointer % 2**64:#x} is not a FILE from fopen")

    def stream(self, descriptor: int) -> CStream:
        """Raises `OSError` unless it is open."""
        if descriptor not in self.streams:
            raise failure(errno.EBADF)
        return self.streams[descriptor]

    def pointer_to(self, descriptor: int) -> int:
        """The `FILE *` for an open descriptor. Raises `OSError`."""
        self.stream(descriptor)
        for pointer, known in self._descriptors.items():
            if known == descriptor:
                return pointer
        self._descriptors[self._next_pointer] = descriptor
        self._next_pointer += 1
        return self._next_pointer - 1

    def open(self, thread: Thread, name: int, flags: int, mode: int = 0o666) -> int:
        """A new descriptor, given the host's flags. Raises `OSError`."""
        path = self.path(thread, name)
        if (auditor := thread.core.clock.auditor) and flags and path != _NULL_DEVICE:
            auditor.name_file(thread.core, path, writes=True)
        if len(self.streams) >= _MOST_FILES:
            raise failure(errno.EMFILE)
        # A pipe or a device could hold up the simulator for ever.
        if path != _NULL_DEVICE and path.exists() and not stat.S_ISREG(path.stat().st_mode):
            raise failure(errno.EISDIR if path.is_dir() else errno.EACCES)
        stream = FileStream(os.open(path, flags | os.O_NOFOLLOW, mode & 0o777))
        descriptor = next(number for number in count() if number not in self.streams)
        self.streams[descriptor] = stream
        return descriptor

    def close(self, descriptor: int) -> None:
        """And any `FILE` of it. Raises `OSError`."""
        self.stream(descriptor).close()
        del self.streams[descriptor]
        self._descriptors = {key: x for key, x in self._descriptors.items() if x != descriptor}

    def close_all(self) -> None:
        """As the run ends."""
        for stream in self.streams.values():
            stream.close()

    def path(self, thread: Thread, name: int, *, is_entry: bool = False) -> Path:
        """The file that the string at `name` means. Raises `OSError` if it is out of bounds.

        An entry is what is to be made, moved or removed: a link there is not followed.
        """
        text = os.fsdecode(raw := thread.string(name, _MOST_PATH_BYTES))
        if not 0 < len(raw) < _MOST_PATH_BYTES:
            raise failure(errno.ENAMETOOLONG if raw else errno.ENOENT)
        given = self.folder / text
        keeps_name = is_entry and given.name != ".."
        real = Path(os.path.realpath(given.parent if keeps_name else given))
        if real != Path(os.path.realpath(real)):  # It gives up at a loop, and leaves later links.
            raise failure(errno.ELOOP)
        path = real / given.name if keeps_name else real
        if self.folder in path.parents or (not is_entry and path in (self.folder, _NULL_DEVICE)):
            if auditor := thread.core.clock.auditor:
                auditor.name_file(thread.core, path, writes=is_entry)
            return path
        shown = raw.decode(errors="replace")
        refusal = f"{shown!r} was refused: it is not under the working folder"
        thread.warn("file", refusal)
        self._why_null = f"{refusal}. Run from a folder that holds it, or copy it here."
        raise failure(errno.EACCES)


def files_of(thread: Thread) -> OpenFiles:
    """Those of its process."""
    environment = thread.environment
    if (files := environment.shared.get(OpenFiles)) is None:
        files = environment.shared[OpenFiles] = OpenFiles()
        environment.cleanup.callback(files.close_all)
    return files


def stream_of(thread: Thread, pointer: int) -> CStream:
    """That of a `FILE *`. Raises `BadCall`."""
    files = files_of(thread)
    stream, auditor = files.streams[files.descriptor_of(pointer)], thread.core.clock.auditor
    if auditor and thread.side == "cpe" and isinstance(stream, FileStream):
        auditor.doubt(thread.core, "a CPE uses a file, whose state all cores share")
    return stream
