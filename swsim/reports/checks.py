"""What `swsim check` prints."""

from typing import Final

from swkit.inputs.units import counted
from swsim.records.checks import Check, Race, SourceLine

_MOST_LISTED: Final = 8
_RACES: Final = {
    "packet": "Packets of {0} and {1} race for the buffer of {2}",
    "message": "Messages of {0} and {1} race for a receive of {2}",
    "memory": "{0} and {1} use the same main memory, and one writes it",
    "transfer": "{0} races with its own DMA",
}


def check_text(check: Check) -> str:
    """The verdict, and then all that bears on it."""
    parts = [[f"{check.verdict}: {check.program}", check.reason]]
    if slots := check.least_slots:
        depths = (
            counted(slots.send_slots, "send slot"),
            counted(slots.receive_slots, "receive slot"),
        )
        parts[0].append(
            f"That holds for these inputs on this mesh, down to {' and '.join(depths)}."
        )
    if check.any_order:
        heading = (
            "It takes these gets at their word, that any order of their packets gives the same:"
        )
        parts.append([heading, *map(_quoted, check.any_order)])
    if example := check.counter_example:
        holds = [f"  {hold}" for hold in example.holds] if len(example.holds) > 1 else []
        parts += [_few(holds, "hold"), [example.outcome]]
    parts += map(_race, check.races[:_MOST_LISTED])
    parts.append(_few([""] * len(check.races), "race")[_MOST_LISTED:])
    return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"


def _few(lines: list[str], noun: str) -> list[str]:
    if (more := len(lines) - _MOST_LISTED) <= 0:
        return lines
    return [*lines[:_MOST_LISTED], f"--json lists {counted(more, f'more {noun}')}."]


def _race(race: Race) -> list[str]:
    heading = _RACES[race.kind].format(*race.cores)
    if race.count > 1:
        heading += f", and likewise {counted(race.count - 1, 'more time')}"
    lines = filter(None, (race.first, race.second, race.taken_at))
    return [f"{heading}:", *dict.fromkeys(map(_quoted, lines))]


def _quoted(line: SourceLine) -> str:
    return f"  {line.file}:{line.line}: {line.text}" if line.file else "  in the library"
