"""The convergence plot."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hpga.reports.summary import headline
from hpga.runs.result import Result
from swsim.support.files import replacing


def save_convergence_plot(result: Result, path: Path) -> None:
    history, best = result.history, result.best
    optimum = 0.0 if best.error is None else best.value - best.error
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    figure.suptitle(headline(result.settings))
    by_generation, by_time = figure.subplots(1, 2, sharey=True)
    panels = (
        (by_generation, history["generation"], "generation"),
        (by_time, history["simulated_seconds"] * 1e3, "simulated time (ms)"),
    )
    marker = "o" if len(history) < 20 else None
    for axes, across, label in panels:
        for column, name in (("best_value", "best ever seen"), ("mean_value", "population mean")):
            axes.plot(across, history[column] - optimum, label=name, marker=marker)
        axes.set_xlabel(label)
        axes.grid(alpha=0.3)
    if (history["best_value"] > optimum).all():
        by_generation.set_yscale("log")
    by_generation.set_ylabel("value" if best.error is None else "error (value - optimum)")
    by_generation.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    by_generation.legend()
    with replacing(path) as file:
        figure.savefig(file, format="png", dpi=120)
