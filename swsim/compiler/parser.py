"""Reading the IR's text. Whatever does not bear on the code is passed over."""

import re
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Final, TypeVar

from swsim.compiler.debug_info import DebugInfo, unescaped
from swsim.compiler.ir import (
    DOUBLE,
    FLOAT,
    I1,
    I64,
    VOID,
    Function,
    Global,
    IrBlock,
    Linkage,
    Module,
    Place,
    Statement,
    Term,
    Type,
    Unsupported,
    integer,
    vector,
)
from swsim.isa.source import CompileError
from swsim.isa.units import Space

Item = TypeVar("Item")

CASTS: Final = frozenset(
    "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast "
    "ptrtoaddr".split()
)
_TOKEN: Final = re.compile(r'[%@c]?"[^"]*"|[%@!#]?[-\w.$+]+|\S')
_SIMPLE_TYPES: Final = {"void": VOID, "ptr": I64, "float": FLOAT, "double": DOUBLE}
_REFUSED_TYPES: Final = {"fp128": "long double", "half": "_Float16", "bfloat": "__bf16"}
_ZEROS: Final = frozenset({"null", "undef", "poison", "zeroinitializer", "false"})
_EXPRESSIONS: Final = CASTS | {"getelementptr", "add", "sub", "mul", "xor"}
_VALUE_WORDS: Final = _ZEROS | _EXPRESSIONS | {"true", "splat", "asm", "blockaddress"}
_REFUSED: Final = {
    "indirectbr": "a computed goto", "blockaddress": "the address of a label",
    "callbr": "asm goto", "va_arg": "this use of va_arg", "invoke": "an exception",
}  # fmt: skip


def parse(ir: str, hidden: tuple[Path, ...]) -> Module:
    """The module. Raises `CompileError` for what is not supported."""
    module, debug, lines = Module(), DebugInfo(ir, hidden), iter(ir.split("\n"))
    named = dict(re.findall(r"^(%\S+) = type (.*)", ir, re.MULTILINE))
    inline_groups = set(re.findall(r"^attributes (#\d+) = .*\binlinehint\b", ir, re.MULTILINE))
    types: dict[str, Type] = {}
    place: Place | None = None

    def reader(line: str) -> _Reader:
        nonlocal place
        node = re.search(r"!dbg (!\d+)", line)
        own = debug.place(node[1]) if node else None
        place = own or place
        return _Reader(line.partition(", !")[0] if '"' not in line else line, named, types, own)

    try:
        for line in lines:
            if line.startswith("@"):
                reader(line).read_global(module)
            elif line.startswith("module asm"):
                module.assembly.append(unescaped(line[len("module asm ") :]).decode())
            elif line.startswith("define"):
                module.functions.append(reader(line).function(inline_groups))
                module.functions[-1].signature = debug.signature(
                    line.rpartition("!dbg ")[2].split()[0]
                )
                _read_body(module.functions[-1], lines, reader)
    except Unsupported as what:
        if line.startswith("@") and "!dbg" not in line:  # It is clang's own table of functions.
            named_last = re.escape(re.findall(r"@[\w.$]*", line)[-1])
            owner = re.search(rf"^define .*{named_last}\(.*!dbg (!\d+)", ir, re.MULTILINE)
            place = debug.place(owner[1]) if owner else place
        raise CompileError.at(place and place.site, f"{what} is not supported") from None
    return module


def _read_body(
    function: Function, lines: Iterator[str], reader: Callable[[str], "_Reader"]
) -> None:
    entry = f"%{sum(str(each.name)[1:].isdecimal() for each in function.parameters)}"
    for line in lines:
        if line == "}":
            return
        if line.endswith(" ["):
            while not (case := next(lines)).startswith("  ]"):
                line += case
            line += case
        if line.startswith("  ") and not line.lstrip().startswith("#dbg"):
            function.blocks = function.blocks or [IrBlock(entry, [], entry)]  # It had no label.
            function.blocks[-1].statements.append(reader(line).statement())
        elif line[:1] not in " ;":
            label = "%" + line.partition(":")[0]
            function.blocks.append(IrBlock(label, [], label))


class _Reader:
    """The tokens of one line."""

    def __init__(
        self, line: str, named: dict[str, str], types: dict[str, Type], place: Place | None
    ) -> None:
        self._tokens = ["", "", *reversed(_TOKEN.findall(line))]
        self._named, self._types, self._place = named, types, place

    def read_global(self, module: Module) -> None:
        name, _ = _symbol(self._take()), self._take()
        words = set(iter(self._take_unless("global", "constant", "alias", "ifunc"), None))
        kind, linkage = self._take(), _linkage(words)
        if name in ("llvm.global_ctors", "llvm.global_dtors") or kind == "ifunc":
            raise Unsupported("a constructor, destructor or ifunc attribute")
        if name.startswith("llvm."):
            return
        own_type = self._type()
        if kind == "alias":
            self._take()
            module.aliases[name] = linkage, self._term()
            return
        value = None if words & {"external", "extern_weak"} else self._value(own_type)
        section = self._after("section") or ""
        space: Space = "constant" if kind == "constant" else "main"
        if "localexec" in words or "tdata_local" in section or "ldm" in section:
            space = "ldm"
        elif "thread_local" in words:
            space = "private"
        alignment_bytes, site = int(self._after("align") or 1), self._place and self._place.site
        module.globals[name] = Global(space, linkage, value, alignment_bytes, site)

    def function(self, inline_groups: set[str]) -> Function:
        words = set(self._tokens)
        while not self._next.startswith("@"):
            self._take()
        name, parameters, restricted = _symbol(self._take()), [], set()
        self._take()
        while self._next not in (")", "..."):
            own_type, attributes = self._type(), self._attributes()
            parameters.append(Term(own_type, name=self._take()))
            restricted |= {str(parameters[-1].name)} if "noalias" in attributes else set()
            self._accept(",")
        linkage = _linkage(words)
        # An inline function in a header may be defined by several files.
        linkage = "weak" if linkage == "global" and words & inline_groups else linkage
        return Function(name, linkage, parameters, restricted, self._next == "...", self._place)

    def statement(self) -> Statement:
        result = self._take() if self._tokens[-2] == "=" else None
        self._accept("=")
        while self._next in ("tail", "notail", "musttail"):
            self._take()
        statement = self._operation(self._take())
        statement.result, statement.place = result, self._place
        statement.alignment_bytes = int(self._after("align") or statement.alignment_bytes)
        return statement

    def _operation(self, opcode: str) -> Statement:
        if opcode in _REFUSED:
            raise Unsupported(_REFUSED[opcode])
        new = Statement(opcode, words=self._attributes())
        is_enclosed = self._accept("(")  # As a constant expression is.
        if opcode in ("br", "switch"):
            self._read_targets(new)
        elif opcode == "call":
            self._read_call(new)
        elif opcode == "phi":
            new.type = self._type()
            while self._accept("["):
                new.operands.append(self._value(new.type))
                new.labels.append([self._take() for _ in range(3)][1])
                self._accept(",")
        elif opcode in ("load", "alloca", "getelementptr"):
            new.source_type = self._type()
            new.type = new.source_type if opcode == "load" else I64
            new.operands = self._terms() if self._accept(",") else []
        elif opcode in CASTS:
            new.operands, _, new.type = [self._term()], self._take(), self._type()
        elif opcode not in ("unreachable", "fence") and self._next != "void":
            self._read_operands(new)
        if is_enclosed:
            self._take()
        return new

    def _read_operands(self, new: Statement) -> None:
        first = self._term()
        new.operands = [first]
        while self._accept(",") and self._next != "align" and not self._next.startswith("!"):
            if new.opcode.endswith("value") and self._next.isdecimal():
                new.indices.append(int(self._take()))
            else:
                has_type = new.opcode in _WITH_TYPES or self._starts_simple_type()
                new.operands.append(self._term() if has_type else self._value(first.type))
        new.type = _result_type(new)

    def _read_targets(self, new: Statement) -> None:
        while self._next and not self._next.startswith("!"):
            if self._accept("label"):
                new.labels.append(self._take())
            elif self._next in (",", "[", "]"):
                self._take()
            else:
                new.operands.append(self._term())

    def _read_call(self, new: Statement) -> None:
        new.type = self._type()
        self._skip_group()
        if self._accept("asm"):
            new.opcode, new.words = "asm", self._attributes()
            text, _, constraints = self._take(), self._take(), self._take()
            new.assembly = unescaped(text).decode(errors="replace"), unescaped(constraints).decode()
        else:
            new.operands.append(self._value(I64))
        self._take()
        if new.operands[:1] and str(new.operands[0].symbol).startswith("llvm.experimental.noalias"):
            return
        new.operands += self._terms() if self._next != ")" else []

    def _terms(self) -> list[Term]:
        terms = []
        while self._next != "align" and not self._next.startswith("!"):
            terms.append(self._term())
            if not self._accept(","):
                break
        return terms

    def _term(self) -> Term:
        own_type = self._type()
        self._attributes()
        return self._value(own_type)

    def _value(self, own_type: Type) -> Term:
        token = self._take()
        if token[0] == "%":
            return Term(own_type, name=token)
        if token[0] == "@":
            return Term(own_type, symbol=_symbol(token))
        if token in _ZEROS or token == "true":
            return Term(own_type, int(token == "true"))
        if token.startswith('c"'):
            return Term(own_type, items=unescaped(token[1:]))
        if token == "splat":
            self._take()
            return Term(own_type, items=tuple(self._list(self._term, ")")) * own_type.count)
        if token in ("[", "{", "<"):
            return Term(own_type, items=tuple(self._enclosed(token, self._term)))
        if token in _EXPRESSIONS or token in _REFUSED:
            return _folded(self._operation(token))
        if own_type.kind == "int":
            return Term(own_type, int(token))
        if token.startswith("0x"):
            return Term(own_type, int(token, 16))
        return Term(own_type, int.from_bytes(struct.pack("<d", float(token)), "little"))

    def _type(self) -> Type:
        token = self._take()
        if token in _SIMPLE_TYPES:
            return _SIMPLE_TYPES[token]
        if token[0] in "%i":
            if token not in self._types:
                self._types[token] = integer(int(token[1:])) if token[0] == "i" else self._of(token)
            return self._types[token]
        if token == "{" or self._next == "{":
            members = tuple(self._enclosed(token, self._type))
            return Type("struct", members=members, is_packed=token == "<")
        if token not in ("[", "<"):
            raise Unsupported(_REFUSED_TYPES.get(token, f"the type {token}"))
        count, _, element, _ = int(self._take()), self._take(), self._type(), self._take()
        return vector(count, element) if token == "<" else Type("array", 0, count, (element,))

    def _of(self, name: str) -> Type:
        text = self._named[name].replace("opaque", "{}")
        return _Reader(text, self._named, self._types, None)._type()

    def _enclosed(self, opening: str, read: Callable[[], Item]) -> list[Item]:
        if opening == "<" and self._accept("{"):
            items = self._list(read, "}")
            self._take()
            return items
        return self._list(read, {"[": "]", "{": "}", "<": ">"}[opening])

    def _list(self, read: Callable[[], Item], closing: str) -> list[Item]:
        items = []
        while not self._accept(closing):
            items.append(read())
            self._accept(",")
        return items

    def _attributes(self) -> frozenset[str]:
        """Pass the flags and attributes that come before a type or a value."""
        words = []
        while self._next[:1].isalpha() and not (self._starts_simple_type() or self._starts_value()):
            words.append(self._take())
            if words[-1] == "align":
                self._take()
            elif words[-1] not in _FLAGS:
                self._skip_group()
        return frozenset(words)

    def _starts_simple_type(self) -> bool:
        token = self._next
        is_integer = token[:1] == "i" and token[1:].isdecimal()
        return is_integer or token in _SIMPLE_TYPES or token in _REFUSED_TYPES or token == "label"

    def _starts_value(self) -> bool:
        if self._next in _EXPRESSIONS:  # Or else it is the operation of an atomic update.
            return self._tokens[-2] != "ptr"
        is_predicate = self._next in ("true", "false") and self._tokens[-2] in ("float", "double")
        return (self._next in _VALUE_WORDS and not is_predicate) or self._next.startswith('c"')

    def _skip_group(self) -> None:
        depth = int(self._accept("("))
        while depth:
            depth += {"(": 1, ")": -1}.get(self._take(), 0)

    @property
    def _next(self) -> str:
        return self._tokens[-1]

    def _take(self) -> str:
        return self._tokens.pop()

    def _take_unless(self, *ends: str) -> Callable[[], str | None]:
        return lambda: None if self._next in ends else self._take()

    def _accept(self, token: str) -> bool:
        return self._next == token and bool(self._take())

    def _after(self, word: str) -> str | None:
        return self._tokens[self._tokens.index(word) - 1] if word in self._tokens else None


_FLAGS: Final = frozenset({"inbounds", "nuw", "nsw", "nusw"})
"""The operands of a constant expression may follow these."""
_WITH_TYPES: Final = frozenset(
    "select store insertvalue insertelement extractelement shufflevector atomicrmw cmpxchg".split()
)


def _result_type(statement: Statement) -> Type:
    types = [operand.type for operand in statement.operands]
    match statement.opcode:
        case "icmp" | "fcmp":
            return vector(types[0].count, I1) if types[0].kind == "vector" else I1
        case "select" | "atomicrmw":
            return types[1]
        case "cmpxchg":
            return Type("struct", members=(types[1], I1))
        case "extractelement":
            return types[0].element
        case "shufflevector":
            return vector(types[2].count, types[0].element)
        case "extractvalue":
            for index in statement.indices:
                _, types[0] = types[0].member(index)
    return types[0]


def _folded(expression: Statement) -> Term:
    """A constant expression as an address plus a number, if it is one."""
    first, *rest = expression.operands
    is_plain = not any(term.expression for term in expression.operands)
    if is_plain and not any(term.symbol for term in rest) and expression.type == first.type == I64:
        if expression.opcode in CASTS:
            return first
        if expression.opcode == "add":
            return first._replace(number=first.number + rest[0].number)
        if expression.opcode == "getelementptr":
            offset, within = (
                rest[0].number * expression.source_type.size_bytes,
                expression.source_type,
            )
            for index in rest[1:]:
                step, within = within.member(index.number)
                offset += step
            return first._replace(number=first.number + offset)
    return Term(expression.type, expression=expression)


def _linkage(words: set[str]) -> Linkage:
    if words & {"private", "internal"}:
        return "local"
    is_weak = words & {"weak", "linkonce", "linkonce_odr", "weak_odr", "available_externally"}
    return "weak" if is_weak else "global"


def _symbol(token: str) -> str:
    name = unescaped(token[1:]).decode() if token.endswith('"') else token[1:]
    return name.removeprefix("\x01")
