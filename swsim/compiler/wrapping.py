"""The linker's --wrap, by which a program puts a function of its own before another."""

import re
from collections.abc import Collection

from swsim.compiler.building import Assembly
from swsim.isa.linker import SLAVE_PREFIX
from swsim.isa.source import STRING, SYMBOL


def wrapped(part: Assembly, names: Collection[str]) -> Assembly:
    """For each name `f`: uses of `f` from outside its file mean `__wrap_f`, and `__real_f` it.

    A CPE's function goes by its linked name, `slave_f`. Raises `CompileError`.
    """
    if not names:
        return part
    prefix, defined = SLAVE_PREFIX if part.side == "cpe" else "", part.assembled().labels
    meanings = {}
    for name in names:
        if name.startswith(prefix):
            meanings[f"__real_{name}"] = own = name.removeprefix(prefix)
            meanings |= {} if own in defined else {own: f"__wrap_{name}"}
    words = re.compile(rf"{STRING}|#.*|\.scope .*|{SYMBOL}")
    return part._replace(text=words.sub(lambda word: meanings.get(word[0], word[0]), part.text))
