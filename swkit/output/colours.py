"""One colour for each phase, in every plot."""

import zlib
from collections.abc import Iterable
from typing import Final

SERIES: Final = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#cc79a7",
    "#e69f00",
    "#56b4e9",
    "#332288",
    "#999933",
)
"""For curves and workloads. From the palettes of Okabe and Ito, and of Paul Tol."""
THE_REST: Final = "(the rest)"
"""The name of several phases that are drawn as one."""

_OF_OUR_PHASES: Final = {
    "setup": "#882255",
    "exchange": "#e69f00",
    "breed": "#56b4e9",
    "evaluate": "#0072b2",
    "mutate": "#cc79a7",
    "reduce": "#f0e442",
    "migrate": "#009e73",
    "migration_wait": "#a6dba0",
    "swap": "#8c510a",
    "spawn": "#d55e00",
    "finish": "#222222",
    "unnamed": "#6b7f99",
    "not running": "#d9dcdf",
    THE_REST: "#999999",
}
_OF_OTHERS: Final = (
    *("#e6194b", "#3cb44b", "#4363d8", "#911eb4", "#42d4f4", "#f032e6", "#bfef45", "#fabed4"),
    *("#469990", "#dcbeff", "#800000", "#808000", "#ffd8b1", "#000075", "#ff8c69", "#1b5e20"),
)
MAX_PHASES: Final = len(_OF_OTHERS)


def phase_colours(phases: Iterable[str]) -> dict[str, str]:
    """A different one for each of up to `MAX_PHASES`.

    A user's phase has the colour that its name hashes to, or if that is taken, the next free one.
    """
    colours = {phase: _OF_OUR_PHASES.get(phase, "") for phase in phases}
    for phase in sorted(phase for phase in colours if not colours[phase]):
        first = zlib.crc32(phase.encode(errors="replace")) % MAX_PHASES
        in_turn = (*_OF_OTHERS[first:], *_OF_OTHERS[:first])
        colours[phase] = next(each for each in in_turn if each not in colours.values())
    return colours
