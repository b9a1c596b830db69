"""Strength reduction, which clang leaves to a back end: a product with a counter becomes a sum.

The `k * n` of a walk down a column gets a counter of its own, which steps by `n`.
"""

from itertools import count

from swsim.compiler.flow import Flow, Loop
from swsim.compiler.ir import Statement, Term


def reduce_products(flow: Flow) -> None:
    """Rewrite each product of a loop's counter and a value that the loop does not change."""
    reducer = _Reducer(flow)
    for block in flow.blocks:
        if loop := flow.loops.get(block.label):
            for product in [each for each in block.statements if each.opcode == "mul"]:
                if product.type.view in ("w", "l"):
                    reducer.reduce(product, block.statements, loop)


class _Reducer:
    def __init__(self, flow: Flow) -> None:
        self._blocks = {block.label: block for block in flow.blocks}
        self._makers = {
            statement.result: (statement, block.label)
            for block in flow.blocks
            for statement in block.statements
            if statement.result
        }
        self._counters: dict[tuple[Statement, Term], Term] = {}
        self._numbers = count()

    def reduce(self, product: Statement, statements: list[Statement], loop: Loop) -> None:
        for varying, factor in (product.operands, product.operands[::-1]):
            phi, offset = self._counter_behind(varying, loop)
            is_fixed = factor.name and self._home(factor) not in loop.labels
            if phi and is_fixed and (scaled := self._scaled(phi, factor, loop)):
                extra = self._new("mul", factor, Term(factor.type, offset))
                statements.insert(statements.index(product), extra)
                product.opcode, product.words = "add", frozenset()
                product.operands = [scaled, _result(extra)]
                return

    def _counter_behind(self, term: Term, loop: Loop) -> tuple[Statement | None, int]:
        """The phi of the loop's header that a value is, plus a constant."""
        offset = 0
        while term.name in self._makers:
            maker, label = self._makers[term.name]
            if maker.opcode == "phi":
                return maker if label == loop.header else None, offset
            if maker.opcode != "add" and "disjoint" not in maker.words:
                break
            term, step = maker.operands
            if step != Term(step.type, step.number):
                break
            offset += step.number
        return None, 0

    def _scaled(self, phi: Statement, factor: Term, loop: Loop) -> Term | None:
        """A new counter that is always `phi` times `factor`, if `phi` takes a constant step."""
        if (phi, factor) not in self._counters:
            ways_in = zip(phi.labels, phi.operands, strict=True)
            ways = sorted(ways_in, key=lambda way: way[0] in loop.labels)
            is_simple = [label in loop.labels for label, _ in ways] == [False, True]
            if not is_simple or ways[0][0] not in self._blocks:
                return None
            (before, first), (latch, following) = ways
            stepped, step = self._counter_behind(following, loop)
            if stepped is not phi:
                return None
            counter, start = self._new("phi", first), self._new("mul", first, factor)
            stride = self._new("mul", factor, Term(factor.type, step))
            advance = self._new("add", _result(counter), _result(stride))
            counter.operands, counter.labels = [_result(start), _result(advance)], [before, latch]
            self._blocks[loop.header].statements.insert(0, counter)
            self._blocks[before].statements.insert(-1, start)
            self._blocks[latch].statements[-1:-1] = stride, advance
            self._counters[phi, factor] = _result(counter)
        return self._counters[phi, factor]

    def _home(self, term: Term) -> str | None:
        return self._makers[term.name][1] if term.name in self._makers else None

    def _new(self, opcode: str, *operands: Term) -> Statement:
        return Statement(opcode, operands[0].type, list(operands), f"%step.{next(self._numbers)}")


def _result(statement: Statement) -> Term:
    return Term(statement.type, name=statement.result)
