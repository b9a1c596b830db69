"""From the IR's metadata to lines of the user's C."""

import re
from pathlib import Path
from typing import Final

from swsim.compiler.ir import Place
from swsim.records.events import Site

_NODE: Final = re.compile(r"^(!\d+) = (.*)", re.MULTILINE)
_FIELD: Final = re.compile(r'(\w+): ("[^"]*"|!?\d+)')


def unescaped(quoted: str) -> bytes:
    """The bytes of a string of the IR, given with its quotes."""
    escapes = rb"\\([0-9A-Fa-f]{2}|\\)"
    text = quoted[1:-1].encode(errors="surrogateescape")
    return re.sub(escapes, lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), text)


class DebugInfo:
    """Code inlined from a file in the `hidden` folders belongs to the line that used it."""

    def __init__(self, ir: str, hidden: tuple[Path, ...]) -> None:
        self._nodes, self._hidden = dict(_NODE.findall(ir)), hidden
        self._places: dict[str, Place | None] = {}
        self._scopes: dict[str, tuple[str | None, str]] = {}

    def place(self, node: str) -> Place | None:
        """Of a location, a function or a variable. None if the optimiser has merged several."""
        if node not in self._places:
            self._places[node] = self._find(node)
        return self._places[node]

    def signature(self, function: str) -> list[str]:
        """Its result and its parameters: "void", NumPy's names of numbers, "other", or "...".

        A pointer is a `*`, after the name of the numbers that it points to, if it does.
        """
        types = self._fields(self._fields(function).get("type", "")).get("types", "")
        result, *parameters = re.findall(r"null|!\d+", self._nodes.get(types, "")) or ["null"]
        return [self._type(result), *(self._type(x).replace("void", "...") for x in parameters)]

    def _type(self, node: str) -> str:
        text, base = self._nodes.get(node, ""), self._fields(node).get("baseType", "null")
        if "DW_TAG_pointer_type" in text:
            target = self._type(base)
            return f"{target}*" if target[-1].isdigit() else "*"
        if text.startswith("!DIDerivedType") or "DW_TAG_enumeration_type" in text:
            return self._type(base)
        encoding = re.search(r"encoding: DW_ATE_(float|signed|unsigned|boolean)", text)
        if encoding and (bits := int(self._fields(node)["size"])) <= 64:
            return {"float": "float", "signed": "int"}.get(encoding[1], "uint") + str(bits)
        return "other" if text else "void"

    def _find(self, node: str) -> Place | None:
        fields = self._fields(node)
        if "var" in fields:
            return self.place(fields["var"])
        file, function = self._scope(node if "file" in fields else fields.get("scope", node))
        if file and (line := int(fields.get("line", 0))):
            return Place(Site(file, line), function)
        return self.place(fields["inlinedAt"]) if "inlinedAt" in fields else None

    def _scope(self, node: str) -> tuple[str | None, str]:
        """Its file unless that is hidden, and its function."""
        if node not in self._scopes:
            fields = owner = self._fields(node)
            while "name" not in owner and "scope" in owner:
                owner = self._fields(owner["scope"])
            file = self._fields(fields.get("file", ""))
            path = Path(_text(file.get("directory")), _text(file.get("filename"))).absolute()
            is_shown = file and not any(map(path.is_relative_to, self._hidden))
            self._scopes[node] = str(path) if is_shown else None, _text(owner.get("name"))
        return self._scopes[node]

    def _fields(self, node: str) -> dict[str, str]:
        return dict(_FIELD.findall(self._nodes.get(node, "")))


def _text(quoted: str | None) -> str:
    return unescaped(quoted or '""').decode(errors="surrogateescape")
