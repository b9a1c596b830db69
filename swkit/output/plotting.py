"""What every plot shares: users' text is drawn as it is, whatever their matplotlibrc says."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from swkit.output.printing import printable
from swkit.storage.files import write_png

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@contextmanager
def plain_text() -> Iterator[None]:
    """Text that is made in this block is neither mathematics nor TeX."""
    from matplotlib import rc_context  # Slow to load, and a table does not need it.

    with rc_context(
        {"text.parse_math": False, "text.usetex": False, "axes.formatter.use_mathtext": False}
    ):
        yield


def drawable(text: object) -> str:
    """The text without control characters or stray bytes, which no font can draw.

    `drawing` applies this to all text but the labels of ticks, which are made afresh as they are
    drawn.
    """
    return printable(text).encode(errors="replace").decode()


@contextmanager
def drawing(figure: "Figure") -> Iterator[None]:
    """Save a figure within this block. Its text is made `drawable`, and stays plain.

    Only the ticks of a log axis are parsed as mathematics, which Matplotlib uses for powers.
    """
    from matplotlib import rc_context
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        text.set_text(drawable(text.get_text()))
    # The only text that is made from here on is that of further ticks.
    with rc_context({"text.parse_math": True, "text.usetex": False}):
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            if axis.get_scale() != "linear":
                for tick in (*axis.get_major_ticks(), *axis.get_minor_ticks()):
                    tick.label1.set_parse_math(True)
        yield


def save_png(path: Path, figure: "Figure", dpi: float) -> None:
    """Write the figure to a PNG file, with any text that cannot be drawn made safe."""
    with drawing(figure):
        write_png(path, figure, dpi)
