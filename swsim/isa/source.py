"""The text of assembly: its statements, with macros expanded, and its constant expressions."""

import ast
import operator
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Final, NamedTuple

from swkit.errors import InputError
from swsim.machine.limits import MAX_INSTRUCTIONS, MAX_MACRO_DEPTH
from swsim.records.events import Site
from swsim.records.faults import quote

SYMBOL: Final = r"[A-Za-z_.$\x80-\U0010ffff][\w.$\x80-\U0010ffff]*"
STRING: Final = r'"(?:[^"\\]|\\.)*"'

_LINE_MARKER: Final = re.compile(rf"#(?:line)? (\d+) ({STRING})")
_STATEMENT: Final = re.compile(rf"#.*|//.*|((?:{STRING}|/(?!/)|[^;#\"/])+)")
_LEADING_LABEL: Final = re.compile(rf"\s*((?:{SYMBOL}|\d+):)")
_BLOCK_COMMENT: Final = re.compile(rf"{STRING}|#.*|(/\*(?s:.*?)\*/)")
_TERM: Final = re.compile(rf"(0[xX][0-9a-fA-F]+|0[bB][01]+|\d+)(?![\w])|(\d+[bf]|{SYMBOL})#?")
_OPERATORS: Final = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul,
    ast.Div: operator.floordiv, ast.Mod: operator.mod, ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_, ast.BitXor: operator.xor, ast.RShift: operator.rshift,
    ast.LShift: lambda value, count: value << min(count, 64),
    ast.USub: operator.neg, ast.UAdd: operator.pos, ast.Invert: operator.invert,
}  # fmt: skip


class CompileError(InputError):
    """C or assembly that cannot be compiled or linked. The message names the file and line."""

    @classmethod
    def at(cls, site: Site | None, problem: str) -> "CompileError":
        """The error for a problem on one line, which it quotes."""
        if site is None:
            return cls(problem)
        return cls(f"{site}: {problem}" + (f"\n  {quote(site)}" if site.text else ""))


class Value(NamedTuple):
    """A number, or the address of a symbol plus that number."""

    number: int
    symbol: str | None = None


def statements(text: str, file: str) -> Iterator[tuple[Site, str]]:
    """Each statement with its line, without comments. `.rept` and `.macro` are expanded."""
    for count, statement in enumerate(_expanded(_plain_statements(text, file), {}, 0)):
        if count > 4 * MAX_INSTRUCTIONS:
            raise CompileError.at(statement[0], f"more than {MAX_INSTRUCTIONS:,} instructions")
        yield statement


def evaluate(text: str, constants: Mapping[str, int]) -> Value:
    """Raises `ValueError` unless it is a constant, or a symbol plus or minus one."""
    if text.isdecimal() and (text[0] != "0" or len(text) == 1):
        return Value(int(text))
    symbols: list[str] = []

    def as_python(term: re.Match[str]) -> str:
        if number := term[1]:
            return str(int(number, 8 if number.isdecimal() and number[0] == "0" else 0))
        if term[2] in constants:
            return f"({constants[term[2]]})"
        symbols.append(term[2])
        return "symbol"

    try:
        tree = ast.parse(_TERM.sub(as_python, text).strip() or "0", mode="eval").body
        number = _evaluated(tree, 0)
        if len(symbols) > 1 or (symbols and _evaluated(tree, 1) != number + 1):
            raise ValueError
    except (SyntaxError, KeyError, ValueError, ZeroDivisionError, RecursionError, MemoryError):
        raise ValueError(f"cannot read {text!r} as a number or an address") from None
    return Value(number, *symbols)


def string_bytes(literal: str) -> bytes:
    """The bytes of a quoted string with C's escapes."""
    return literal[1:-1].encode(errors="surrogateescape").decode("unicode_escape").encode("latin-1")


def _evaluated(node: ast.expr, symbol: int) -> int:
    match node:
        case ast.Constant(int(number)):
            return number
        case ast.Name():
            return symbol
        case ast.UnaryOp(sign, operand):
            return int(_OPERATORS[type(sign)](_evaluated(operand, symbol)))  # type: ignore[operator]
        case ast.BinOp(left, sign, right):
            pair = _evaluated(left, symbol), _evaluated(right, symbol)
            return int(_OPERATORS[type(sign)](*pair))  # type: ignore[operator]
    raise ValueError


def _plain_statements(text: str, file: str) -> Iterator[tuple[Site, str]]:
    if "/*" in text:
        text = _BLOCK_COMMENT.sub(lambda m: "\n" * m[1].count("\n") if m[1] else m[0], text)
    number = 0
    for line in text.split("\n"):
        number += 1
        if marker := _LINE_MARKER.match(line):
            name = string_bytes(marker[2]).decode(errors="surrogateescape")
            file, number = str(Path(name).absolute()), int(marker[1]) - 1
            continue
        for statement in _STATEMENT.findall(line):
            # A label stands apart, so that `.rept` or a macro may follow it.
            while label := _LEADING_LABEL.match(statement):
                yield Site(file, number), label[1]
                statement = statement[label.end() :]
            if statement := statement.strip():
                yield Site(file, number), statement


_Macro = tuple[dict[str, str], list[tuple[Site, str]]]
"""Its parameters with their defaults, and its body."""


def _expanded(
    source: Iterator[tuple[Site, str]], macros: dict[str, _Macro], depth: int
) -> Iterator[tuple[Site, str]]:
    for site, statement in source:
        label, colon, after = statement.partition(":")
        if macros and colon and "".join(after.split()[:1]) in macros:
            yield site, f"{label}:"
            statement = after.strip()
        word, *rest = statement.split(maxsplit=1)
        if word not in (".rept", ".macro") and word not in macros:
            yield site, statement
            continue
        if depth == MAX_MACRO_DEPTH:
            raise CompileError.at(site, f"macros are nested more than {MAX_MACRO_DEPTH} deep")
        arguments = re.findall(r"[^\s,]+", "".join(rest))
        if word == ".rept":
            body = _body(source, site, word, ".endr")
            for _ in range(_repeats(site, "".join(rest)) if body else 0):
                yield from _expanded(iter(body), macros, depth + 1)
        elif word == ".macro":
            defaults = dict(argument.partition("=")[::2] for argument in arguments[1:])
            macros["".join(arguments[:1])] = defaults, _body(source, site, word, ".endm")
        else:
            defaults, body = macros[word]
            values = defaults | dict(zip(defaults, arguments, strict=False))
            lines = ((place, _substituted(line, values)) for place, line in body)
            yield from _expanded(lines, macros, depth + 1)


def _repeats(site: Site, text: str) -> int:
    try:
        count, symbol = evaluate(text, {})
    except ValueError as error:
        raise CompileError.at(site, str(error)) from None
    if symbol or count > MAX_INSTRUCTIONS:
        raise CompileError.at(site, f".rept needs a number, of at most {MAX_INSTRUCTIONS:,}")
    return count


def _substituted(line: str, values: Mapping[str, str]) -> str:
    return re.sub(r"\\(\w+)", lambda name: values.get(name[1], name[0]), line).replace(r"\()", "")


def _body(
    source: Iterator[tuple[Site, str]], start: Site, opening: str, closing: str
) -> list[tuple[Site, str]]:
    body: list[tuple[Site, str]] = []
    depth = 1
    for site, statement in source:
        depth += {opening: 1, closing: -1}.get(statement.split(maxsplit=1)[0], 0)
        if not depth:
            return body
        body.append((site, statement))
    raise CompileError.at(start, f"this {opening} has no {closing}")
