"""How an evaluation of the user's objective was priced, in words."""

from typing import Final

from hpga.problems.own.calling import ASSUMED_FLOPS_PER_VARIABLE
from hpga.problems.own.constant_data import DATA_PURPOSE
from hpga.runs.result import Result, SampledCost

_PLACEHOLDER: Final = (
    f"a placeholder of {ASSUMED_FLOPS_PER_VARIABLE} flops a variable, and not your function's "
    "time. Declare a cost, or write the function in C"
)


def evaluation_cost(result: Result) -> str:
    """To follow "the cost of an evaluation is". Empty if it is built in or declared."""
    if result.problem.cost_is_assumed:
        return _PLACEHOLDER
    if not (cost := result.problem.sampled_cost):
        return ""
    text = _sampled(cost)
    most_read_bytes = cost.ldm_accesses * result.settings.machine.cpe.vector_bytes
    if _is_streamed(result) and most_read_bytes < result.problem.data_bytes:
        text += (
            f". All its data streams for each evaluation, though it makes only "
            f"{cost.ldm_accesses:,} accesses, so direct loads might be quicker"
        )
    return text


def data_place(result: Result) -> str:
    """Where the objective's constant data is. Empty if the CPEs read none."""
    data = f"{result.problem.data_bytes:,} bytes of {DATA_PURPOSE}"
    if _is_streamed(result):
        return f"{data} stream by DMA"
    return f"{data} are resident" if f"resident {DATA_PURPOSE}" in result.ldm_bytes else ""


def _is_streamed(result: Result) -> bool:
    return f"tiles of {DATA_PURPOSE}" in result.ldm_bytes


def _sampled(cost: SampledCost) -> str:
    source = f"its code on a simulated {cost.core.upper()} at {cost.points:,} random points"
    if cost.least_cycles == cost.most_cycles:
        return (
            f"{cost.charged_cycles:,} cycles, from {source}, all of which took the same. "
            "Other points may differ"
        )
    rule = "the mean"
    if cost.cores_in_step > 1:
        rule += f" and the expected wait for the slowest of {cost.cores_in_step:,}"
    return (
        f"{cost.charged_cycles:,} cycles: {rule}, from {source}. It varies with the point: "
        f"least {cost.least_cycles:,}, mean {cost.mean_cycles:,.0f}, most {cost.most_cycles:,}. "
        "Points near the optimum may differ"
    )
