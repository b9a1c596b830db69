"""Reading a command line of sw5cc. No flag that could change a program is dropped in silence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from swkit.errors import InputError
from swsim.isa.units import Side
from swsim.runtime.athread.program import include_flags

_SIDES: Final[dict[str, Side]] = {
    "-host": "mpe",
    "-mhost": "mpe",
    "-slave": "cpe",
    "-mslave": "cpe",
}
_SWITCHES: Final = ("-c", "-S", "-E", "-M", "-MM", "-MD", "-MMD", "-MP", "-P", "-dM", "-C", "-r")
_WITH_VALUE: Final = re.compile(
    r"(-(?:include|imacros|isystem|iquote|idirafter|Xlinker|MF|MT|MQ|[oDUILlx]))(.*)", re.DOTALL
)
_FOR_CLANG: Final = re.compile(
    r"-O[0-3sg]?|-Ofast|-f(no-)?(unroll-loops|inline|inline-functions|(un)?signed-char|fast-math"
    r"|wrapv|builtin(-\w+)?|common|gnu89-inline|short-enums|strict-overflow|finite-math-only"
    r"|unsafe-math-optimizations|associative-math|reciprocal-math|signed-zeros|ms-extensions"
    r"|optimize-sibling-calls|strict-aliasing)|-ffp-contract=(on|off|fast)|-fpack-struct(=\d+)?|-ffreestanding"
)
_RENAMED: Final = {
    "-ansi": "-std=gnu89",
    "-funroll-all-loops": "-funroll-loops",
    "-noinline": "-fno-inline",
    "-INLINE:none": "-fno-inline",
}
_HARMLESS: Final = re.compile(
    r"-m?hybrid|-msimd|-allshare|-OPT:.*|-g(\d|gdb\d?|dwarf.*)?|-W[^,]*|-w|-pedantic.*|-pipe|-cpp"
    r"|-static.*|-s|-pthread|-rdynamic|-m64|-mieee|-mcmodel=.*|-m(arch|cpu|tune)=.*|-(no-)?pie"
    r"|-f(no-)?(pic|PIC|pie|PIE|omit-frame-pointer|stack-protector.*|exceptions"
    r"|(function|data)-sections|math-errno|diagnostics-.*|message-length=.*|visibility=.*)"
)
_HARMLESS_TO_LINK: Final = re.compile(
    r"--?(start-group|end-group|(no-)?as-needed|gc-sections|rpath.*|Bstatic|Bdynamic|O\d|s|z|[()])"
    r"|[^-].*|"  # The value of the flag before it.
)
_TAKES_FIRST: Final = ("-zmuldefs", "muldefs", "--allow-multiple-definition")
_DIRECTIVES: Final = {
    **dict.fromkeys(("-fopenmp", "-openmp", "-mp"), "OpenMP"),
    **dict.fromkeys(("-fopenacc", "-acc"), "OpenACC"),
}


@dataclass
class CcRequest:
    """What a compiler is asked to do."""

    side: Side | None = None
    switches: set[str] = field(default_factory=set)
    """Such as -c and -MD."""
    files: list[Path] = field(default_factory=list)
    output: str | None = None
    preprocessor: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    libraries: list[str] = field(default_factory=list)
    library_folders: list[Path] = field(default_factory=list)
    takes_first: bool = False
    wrapped: list[str] = field(default_factory=list)
    linker: list[str] = field(default_factory=list)
    rule_file: str | None = None
    rule_targets: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def read_flags(words: Sequence[str]) -> CcRequest:
    """Raises `InputError` for what cannot be done."""
    request = CcRequest()
    _read(request, iter(words))
    _read_for_linker(request, iter(request.linker))
    return request


def _read(request: CcRequest, words: Iterator[str]) -> None:
    for word in words:
        word = _RENAMED.get(word, word)
        if word == "-":
            raise InputError("a source cannot come from standard input: name a file")
        if not word.startswith("-"):
            request.files += [Path(word)] if word else []
        elif word in _SIDES:
            if request.side not in (None, _SIDES[word]):
                raise InputError("a file is for one side: give -host or -slave, and not both")
            request.side = _SIDES[word]
        elif word in _SWITCHES:
            request.switches.add(word)
        elif word in _DIRECTIVES:
            request.notices.append(
                f"{word}: {_DIRECTIVES[word]} is not supported. Its pragmas have no effect, so "
                "their loops run on one core."
            )
        elif word == "-shared":
            raise InputError("-shared is not supported: put the objects in an archive, with swar")
        elif word.startswith("-std="):
            request.code.append(_standard(word))
        elif word.startswith("-Wl,"):
            request.linker += word.split(",")[1:]
        elif word.startswith("-Wp,"):
            _read(request, iter(re.sub(r"(-MM?D),", r"\1,-MF,", word).split(",")[1:]))
        elif _FOR_CLANG.fullmatch(word):
            request.code += ["-O3", "-ffast-math"] if word == "-Ofast" else [word]
        elif _HARMLESS.fullmatch(word):
            continue
        elif match := _WITH_VALUE.fullmatch(word):
            if (value := match[2] or next(words, None)) is None:
                raise InputError(f"{word} needs a value")
            _take_value(request, match[1], value)
        else:
            request.notices.append(f"{word} is not known to swsim, and has no effect")


def _take_value(request: CcRequest, flag: str, value: str) -> None:
    match flag:
        case "-o":
            request.output = value
        case "-D" | "-U":
            request.preprocessor += [flag, value]
        case "-include" | "-imacros":
            path = Path(value)
            request.preprocessor += [flag, str(path.absolute()) if path.is_file() else value]
        case "-l":
            request.libraries.append(value)
        case "-L":
            request.library_folders.append(Path(value))
        case "-MF":
            request.rule_file = value
        case "-MT" | "-MQ":
            request.rule_targets.append(value if flag == "-MT" else for_make(value))
        case "-Xlinker":
            request.linker.append(value)
        case "-x" if value in ("c", "none", "assembler", "assembler-with-cpp"):
            request.notices.append(f"-x {value} has no effect: a file's suffix gives its language")
        case "-x":
            raise InputError(f"-x {value} is not supported. swsim compiles C and assembly.")
        case _:
            request.preprocessor += include_flags([value], flag)


def for_make(name: str) -> str:
    """A file's name as a rule must spell it."""
    return re.sub(r"([ #])", r"\\\1", name).replace("$", "$$")


def _read_for_linker(request: CcRequest, words: Iterator[str]) -> None:
    for word in words:
        if word in _TAKES_FIRST:
            request.takes_first = True
        elif wrap := re.fullmatch(r"--?wrap(?:=(.+))?", word):
            request.wrapped.append(wrap[1] or next(words, ""))
        elif not _HARMLESS_TO_LINK.fullmatch(word):
            request.notices.append(f"the linker's {word} is not known to swsim, and has no effect")


def _standard(flag: str) -> str:
    """The chip's headers and inline assembly need the GNU dialect."""
    if not (match := re.fullmatch(r"-std=(?:c|gnu)(89|90|9x|99|1x|11|17|18|2x|23)", flag)):
        raise InputError(f"{flag} is not supported. swsim compiles C, from c89 to c23.")
    return f"-std=gnu{match[1]}"
