"""Input and output."""

import re
import sys

from swsim.runtime.athread.library import Int, Rest, as_int, served
from swsim.runtime.athread.thread import Thread, number_of


@served("printf")
def _printf(thread: Thread, form: bytes, rest: Rest) -> int:
    def one(m: re.Match[bytes]) -> bytes:
        k = m[3]
        if k == b"%":
            return k
        v = next(rest)
        if k in b"feg":
            return (b"%" + m[1] + k) % number_of(v)
        if k == b"s":
            return (b"%" + m[1] + k) % thread.string(v)
        if k in b"xXuop":
            return (b"%" + m[1] + k.replace(b"p", b"x")) % (
                v % 2 ** (64 if m[2] or k == b"p" else 32)
            )
        return (b"%" + m[1] + k) % (v if m[2] else as_int(v))

    text = re.sub(rb"%([-+ #0-9.]*)([lz]*)h*(.)", one, form)
    sys.stdout.write(text.decode(errors="replace"))
    return len(text)


@served("puts")
def _puts(thread: Thread, text: bytes) -> None:
    print(text.decode(errors="replace"))


@served("putchar")
def _putchar(thread: Thread, c: Int) -> None:
    print(chr(c), end="")
