"""The table's meanings as machine code: each is translated to LLVM, as one case of a switch."""

import ast
from collections.abc import Callable, Sequence
from typing import Any, Final

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from swsim.isa.instructions import NUMBERS, OPCODES, PARTIAL_ACCESSES, Kind, Opcode
from swsim.isa.state import INSTRUCTION

# What a switch gives.
NO_CASE, DONE, TAKEN = range(3)

Value = Any
"""An LLVM value, or a Python number that takes its type from its partner."""

_BIT, _LONG, _FLOAT, _DOUBLE = ir.IntType(1), ir.IntType(64), ir.FloatType(), ir.DoubleType()
_TYPES: Final = {
    "b": ir.IntType(8), "h": ir.IntType(16), "w": ir.IntType(32), "l": _LONG,
    "s": _FLOAT, "d": _DOUBLE,
}  # fmt: skip
# The builder's method for integers, and for floats.
_OPERATORS: Final = {
    ast.Add: ("add", "fadd"), ast.Sub: ("sub", "fsub"), ast.Mult: ("mul", "fmul"),
    ast.Div: ("", "fdiv"), ast.BitAnd: ("and_", ""), ast.BitOr: ("or_", ""),
    ast.BitXor: ("xor", ""), ast.LShift: ("shl", ""), ast.RShift: ("ashr", ""),
    ast.FloorDiv: ("sdiv", ""), ast.Mod: ("srem", ""),
}  # fmt: skip
_COMPARISONS: Final = {
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
}  # fmt: skip
_INTRINSICS: Final = {
    "fma": "fma", "sqrt": "sqrt", "ones": "ctpop", "funnel_left": "fshl", "funnel_right": "fshr",
}  # fmt: skip


class _Lane:
    """Evaluates a meaning for lane `number`. The three addresses are the host's."""

    def __init__(self, builder: Any, opcode: Opcode, addresses: Sequence[Value], number: int):
        self._builder, self._opcode, self._number = builder, opcode, number
        self._instruction, self._registers, self._memory = addresses
        self._type = _TYPES[opcode.reads.lower()]

    def result(self) -> Value:
        return self._typed(self._evaluate(ast.parse(self._opcode.meaning, mode="eval").body))

    def write(self, value: Value) -> None:
        view = self._opcode.writes
        value = self._converted(value, _TYPES[view.lower()])
        if self._opcode.kind is Kind.STORE:
            base = self._memory
        else:
            base, value = self._register("d"), self._converted(value, _register_type(view))
        self._builder.store(value, self._pointer(base, value.type, self._number), align=1)

    def _evaluate(self, node: ast.expr) -> Value:
        builder = self._builder
        match node:
            case ast.Constant(number):
                return _BIT(1) if number is True else number
            case ast.Name("i"):
                return self._number
            case ast.Name(source):
                return self._read(source, self._number)
            case ast.Subscript(source, index):
                name = source.id if isinstance(source, ast.Name) else self._chosen(source)
                return self._read(name, self._evaluate(index))
            case ast.UnaryOp(operator, operand):
                value = self._evaluate(operand)
                if isinstance(value, int):
                    return -value if isinstance(operator, ast.USub) else ~value
                if not isinstance(operator, ast.USub):
                    return builder.not_(value)
                return builder.neg(value) if _is_integer(value) else builder.fneg(value)
            case ast.BinOp(left, operator, right):
                return self._binary(operator, self._evaluate(left), self._evaluate(right))
            case ast.Compare(left, [operator], [right]):
                pair = self._typed(self._evaluate(left)), self._typed(self._evaluate(right))
                symbol = _COMPARISONS[type(operator)]
                if _is_integer(pair[0]):
                    return builder.icmp_signed(symbol, *pair)
                compare = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
                return compare(symbol, *pair)
            case ast.IfExp(test, body, otherwise):
                values = (self._typed(self._evaluate(each)) for each in (test, body, otherwise))
                return builder.select(*values)
            case ast.Call(ast.Name(name), arguments):
                return self._call(name, *(self._typed(self._evaluate(each)) for each in arguments))
        raise NotImplementedError(ast.unparse(node))

    def _chosen(self, choice: ast.expr) -> str:
        """The source that `b if i < 2 else a` names in this lane."""
        names = {"i": self._number, "a": "a", "b": "b"}
        return str(eval(ast.unparse(choice), names))

    def _binary(self, operator: ast.operator, left: Value, right: Value) -> Value:
        if isinstance(left, int) and isinstance(right, int):
            return eval(ast.unparse(ast.BinOp(ast.Constant(left), operator, ast.Constant(right))))
        builder, left, right = self._builder, self._typed(left), self._typed(right)
        for_integers, for_floats = _OPERATORS[type(operator)]
        if for_integers in ("shl", "ashr"):
            right = self._shift_count(right)
        if for_integers in ("sdiv", "srem"):  # The least integer over -1 would trap on the host.
            negates = builder.icmp_signed("==", right, right.type(-1))
            left = builder.select(negates, builder.neg(left), left)
            right = builder.select(negates, right.type(1), right)
        return getattr(builder, for_integers if _is_integer(left) else for_floats)(left, right)

    def _call(self, name: str, a: Value, *rest: Value) -> Value:
        builder = self._builder
        match name:
            case "srl":
                return builder.lshr(a, self._shift_count(*rest))
            case "below":
                return builder.icmp_unsigned("<", a, *rest)
            case "unordered":
                return builder.fcmp_unordered("uno", a, *rest)
            case "udiv" | "urem":
                return getattr(builder, name)(a, *rest)
            case "high_product":
                product = builder.mul(*(builder.zext(each, ir.IntType(128)) for each in (a, *rest)))
                return builder.trunc(builder.lshr(product, product.type(64)), _LONG)
            case "byte_mask":
                bits = builder.bitcast(builder.trunc(a, _TYPES["b"]), ir.VectorType(_BIT, 8))
                return builder.bitcast(builder.sext(bits, ir.VectorType(_TYPES["b"], 8)), _LONG)
            case "leading_zeros" | "trailing_zeros":
                return (builder.ctlz if name[0] == "l" else builder.cttz)(a, _BIT(0))
            case "unsigned_to_double" | "unsigned_to_float":
                return builder.uitofp(a, _DOUBLE if name.endswith("double") else _FLOAT)
            case "to_unsigned":
                return self._external("llvm.fptoui.sat.i64.f64", _LONG, a)
            case "bits" | "float_of":
                return builder.bitcast(a, _TYPES["w"] if name == "bits" else _FLOAT)
        if name in _INTRINSICS:
            name = f"llvm.{_INTRINSICS[name]}.{a.type.intrinsic_name}"
        elif a.type == _FLOAT:
            name += "f"
        return self._external(name, a.type, a, *rest)

    def _external(self, name: str, result_type: Any, *arguments: Value) -> Value:
        signature = ir.FunctionType(result_type, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self._builder.module, signature, name)
        return self._builder.call(function, arguments)

    def _read(self, source: str, lane: Value) -> Value:
        builder, view = self._builder, self._opcode.reads
        if source == "m":
            return builder.load(self._pointer(self._memory, self._type, lane), align=1)
        exists = None
        if not isinstance(lane, int):
            exists = builder.icmp_unsigned("<", lane, lane.type(self._opcode.lanes(view)))
            lane = builder.select(exists, lane, lane.type(0))
        pointer = self._pointer(self._register(source), _register_type(view), lane)
        value = self._converted(builder.load(pointer), self._type)
        if _is_integer(value):  # A literal is register 31 plus this.
            value = builder.add(
                value, self._converted(self._field(f"{source}_literal"), value.type)
            )
        return value if exists is None else builder.select(exists, value, value.type(0))

    def _register(self, operand: str) -> Value:
        return self._builder.add(self._registers, self._builder.zext(self._field(operand), _LONG))

    def _field(self, name: str) -> Value:
        dtype, offset = INSTRUCTION.fields[name][:2]  # type: ignore[index]
        address = self._builder.add(self._instruction, _LONG(offset))
        return self._builder.load(self._pointer(address, ir.IntType(8 * dtype.itemsize), 0))

    def _pointer(self, address: Value, element: Any, lane: Value) -> Value:
        start = self._builder.inttoptr(address, element.as_pointer())
        return self._builder.gep(start, [_LONG(lane) if isinstance(lane, int) else lane])

    def _shift_count(self, count: Value) -> Value:
        return self._builder.and_(count, count.type(count.type.width - 1))

    def _typed(self, value: Value) -> Value:
        return self._type(value) if isinstance(value, int | float) else value

    def _converted(self, value: Value, wanted: Any) -> Value:
        builder, given = self._builder, value.type
        if given == wanted:
            return value
        if not isinstance(wanted, ir.IntType):
            if _is_integer(value):
                return builder.sitofp(value, wanted)
            return (builder.fpext if wanted == _DOUBLE else builder.fptrunc)(value, wanted)
        if not _is_integer(value):
            return self._external("llvm.fptosi.sat.i64.f64", _LONG, value)
        if given.width > wanted.width:
            return builder.trunc(value, wanted)
        return (builder.sext if given.width == 32 else builder.zext)(value, wanted)


def _is_integer(value: Value) -> bool:
    return isinstance(value.type, ir.IntType)


def _register_type(view: str) -> Any:
    return {"W": _TYPES["w"]}.get(view, _DOUBLE if view in "sdSD" else _LONG)


def _switch(*kinds: Kind) -> Callable[[int, int, int, int], int]:
    """A compiled function of an opcode's number, and the addresses that `_Lane` takes."""
    opcodes = [
        each
        for each in OPCODES.values()
        if each.kind in kinds and each.name not in PARTIAL_ACCESSES
    ]

    def generate(context: Any, builder: Any, signature: Any, arguments: Sequence[Value]) -> Value:
        number, *addresses = arguments
        end = builder.append_basic_block()
        outcomes = [(_LONG(NO_CASE), builder.block)]
        switch = builder.switch(number, end)
        for opcode in opcodes:
            builder.position_at_end(builder.append_basic_block(opcode.name))
            switch.add_case(NUMBERS[opcode.name], builder.block)
            count = opcode.lanes(opcode.writes)
            lanes = [_Lane(builder, opcode, addresses, lane) for lane in range(count)]
            results = [lane.result() for lane in lanes]  # Before any write: d may be a source.
            if opcode.kind is Kind.BRANCH:
                with builder.if_then(results[0]):
                    outcomes.append((_LONG(TAKEN), builder.block))
                    builder.branch(end)
            else:
                for lane, result in zip(lanes, results, strict=True):
                    lane.write(result)
            outcomes.append((_LONG(DONE), builder.block))
            builder.branch(end)
        builder.position_at_end(end)
        outcome = builder.phi(_LONG)
        for pair in outcomes:
            outcome.add_incoming(*pair)
        return outcome

    def typed(context: Any, number: Any, instruction: Any, registers: Any, memory: Any) -> Any:
        return types.int64(*[types.int64] * 4), generate

    return intrinsic(typed)  # type: ignore[no-any-return]


compute: Final = _switch(Kind.COMPUTE, Kind.BRANCH)
compute_slowly: Final = _switch(Kind.DIVIDE, Kind.ROUTINE)
move: Final = _switch(Kind.LOAD, Kind.STORE)
