"""Make docs/parameters.md from the machine's description and the built-in machine files.

python experiments/parameter_page.py
"""

import re
from itertools import groupby
from pathlib import Path

import swsim
from swkit.inputs.settings import dotted_fields
from swsim.machine.description import PARAMETERS
from swsim.machine.loading import MODELS

PAGE = Path(__file__).parent.parent / "docs" / "parameters.md"

INTRODUCTION = """\
# Machine parameters

`python experiments/parameter_page.py` makes this page from the code and the machine files.

Change a parameter with `--set machine.KEY=VALUE`, or in a [machine
file](machine.md#your-own-machine). The [timing rules](machine.md#timing-rules) say how they act.
The value and its basis are the SW26010's. The column Pro has the value of the approximate
`sw26010-pro`, where that differs.
"""
COLUMNS = ("Key", "Value", "Pro", "Unit", "Range", "Meaning", "Basis")


def page_text() -> str:
    chip, pro = swsim.load_machine("sw26010"), swsim.load_machine("sw26010-pro")
    fields = dict(dotted_fields(swsim.Machine))
    lines = [INTRODUCTION]
    for section, keys in groupby(PARAMETERS, lambda key: key.rpartition(".")[0]):
        lines += [f"## `{section}`" if section else "## The clock", "", *header(*COLUMNS)]
        for key in keys:
            parameter, basis = PARAMETERS[key], chip.provenance[key]
            values = shown(chip[key]), shown(pro[key]) if pro[key] != chip[key] else ""
            about = parameter.unit, legal_range(fields[key].metadata), parameter.meaning
            lines.append(row(f"`{key}`", *values, *about, f"{basis.status}: {basis.source}"))
        lines.append("")
    lines += ["## Sources", "", *header("Name", "Source"), *(row(*each) for each in sources())]
    return "\n".join(lines) + "\n"


def sources() -> list[tuple[str, str]]:
    """They are listed in the comment that opens the machine file."""
    text = re.sub(r"\n# {2,}", " ", (MODELS / "sw26010.toml").read_text(encoding="utf-8"))
    return re.findall(r"^# (\w+) {2,}(.+)", text, re.MULTILINE)


def legal_range(constraints: list[object]) -> str:
    ends = [
        getattr(each, end) for end in ("ge", "le") for each in constraints if hasattr(each, end)
    ]
    return " to ".join(map(shown, ends))


def shown(value: float) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if value < 1e6:
        return f"{value:g}"
    if isinstance(value, int) and value.bit_count() == 1:
        return f"2^{value.bit_length() - 1}"
    return re.sub(r"\.?0*e\+0?", "e", f"{value:e}")


def header(*names: str) -> list[str]:
    return [row(*names), "|---" * len(names) + "|"]


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8", newline="\n")
