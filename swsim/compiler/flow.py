"""The flow of control in a function: its loops, and the order in which to lay its blocks out."""

from dataclasses import dataclass, field
from itertools import count

import networkx as nx

from swsim.compiler.ir import I1, Function, IrBlock, Statement, Term

_CASES_IN_A_CHAIN = 4


@dataclass(eq=False)
class Loop:
    """A natural loop."""

    header: str
    before: str
    """The last block that every way into the loop passes."""
    labels: set[str]
    parent: "Loop | None" = None
    depth: int = 1


@dataclass
class Flow:
    """The reachable blocks, in an order in which each value is defined before it is used."""

    blocks: list[IrBlock]
    loops: dict[str, Loop] = field(default_factory=dict)
    """The innermost around each block that is in any."""


def analyse(function: Function) -> Flow:
    """Switches become branches on the way. Loops stay together, and dead ends come last."""
    blocks = {each.label: each for block in function.blocks for each in _without_switch(block)}
    entry = function.blocks[0].label
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.add_node(entry)
    for label, block in blocks.items():
        graph.add_edges_from((label, to) for to in reversed(block.statements[-1].labels))
    order = list(nx.dfs_postorder_nodes(graph, entry))[::-1]
    rank = {label: place for place, label in enumerate(order)}
    loops = _innermost_loops(graph.subgraph(order).copy(), order, rank)

    def layout(label: str) -> tuple[bool, list[int]]:
        nest, loop = [rank[label]], loops.get(label)
        while loop:
            nest.insert(0, rank[loop.header])
            loop = loop.parent
        return label != entry and blocks[label].statements[-1].opcode == "unreachable", nest

    return Flow([blocks[label] for label in sorted(order, key=layout)], loops)


def _innermost_loops(
    graph: "nx.DiGraph[str]", order: list[str], rank: dict[str, int]
) -> dict[str, Loop]:
    dominators, loops = nx.immediate_dominators(graph, order[0]), dict[str, Loop]()

    def dominates(header: str, label: str) -> bool:
        while rank[label] > rank[header]:
            label = dominators[label]
        return label == header

    for header in order:  # An outer loop comes before those in it.
        waiting = [label for label in graph.predecessors(header) if dominates(header, label)]
        if not waiting:
            continue
        parent = loops.get(header)
        loop = Loop(header, dominators[header], {header}, parent, parent.depth + 1 if parent else 1)
        while waiting:
            if (label := waiting.pop()) not in loop.labels:
                loop.labels.add(label)
                waiting += graph.predecessors(label)
        loops |= dict.fromkeys(loop.labels, loop)
    return loops


def _without_switch(block: IrBlock) -> list[IrBlock]:
    """A binary search through the cases, which ends in short chains of comparisons."""
    switch = block.statements[-1]
    if switch.opcode != "switch":
        return [block]
    (value, *constants), (default, *labels) = switch.operands, switch.labels
    blocks, numbers = [], count()

    def test(predicate: str, constant: Term, yes: str, no: str) -> str:
        name, words = f"{block.label}.{next(numbers)}", frozenset({predicate})
        compare = Statement("icmp", I1, [value, constant], f"{name}?", words, place=switch.place)
        branch = Statement("br", operands=[Term(I1, name=f"{name}?")], labels=[yes, no])
        blocks.append(IrBlock(name, [compare, branch], block.label))
        return name

    def search(cases: list[tuple[Term, str]]) -> str:
        if len(cases) > _CASES_IN_A_CHAIN:
            half = len(cases) // 2
            return test("slt", cases[half][0], search(cases[:half]), search(cases[half:]))
        return test("eq", *cases[0], search(cases[1:])) if cases else default

    first = search(sorted(zip(constants, labels, strict=True), key=lambda case: case[0].number))
    start = [*block.statements[:-1], Statement("br", labels=[first])]
    return [IrBlock(block.label, start, block.label), *blocks]
