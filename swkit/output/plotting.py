"""What every plot shares: users' text is drawn as it is, whatever their matplotlibrc says."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Final

from swkit.output.printing import printable
from swkit.storage.files import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# With no date and no random ids, equal runs give equal files. Publishers refuse Type 3 fonts.
_SETTINGS: Final[dict[Any, Any]] = {"svg.hashsalt": "swsim", "pdf.fonttype": 42}
_METADATA: Final = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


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

    Saving applies this to all text but the labels of ticks, which are made afresh as they are
    drawn.
    """
    return printable(text).encode(errors="replace").decode()


@contextmanager
def _drawing(figure: "Figure") -> Iterator[None]:
    """Save a figure within this block. Its text is made `drawable`, and stays plain.

    Only the ticks of a log axis are parsed as mathematics, which Matplotlib uses for powers.
    """
    from matplotlib import rc_context
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        text.set_text(drawable(text.get_text()))
    # The only text that is made from here on is that of further ticks.
    with rc_context({"text.parse_math": True, "text.usetex": False, **_SETTINGS}):
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            if axis.get_scale() != "linear":
                for tick in (*axis.get_major_ticks(), *axis.get_minor_ticks()):
                    tick.label1.set_parse_math(True)
        yield


def save_figure(path: Path, figure: "Figure", dpi: float) -> None:
    """Replace a .png, .pdf or .svg file, all at once. Raises `OSError` if it cannot."""
    with replacing(path) as file:
        _write(file, figure, path.suffix[1:], dpi)


def svg_of(figure: "Figure") -> bytes:
    """For a page."""
    _write(file := io.BytesIO(), figure, "svg", figure.dpi)
    return file.getvalue()


def _write(file: BinaryIO, figure: "Figure", form: str, dpi: float) -> None:
    with _drawing(figure):
        figure.savefig(file, format=form, dpi=dpi, metadata=_METADATA.get(form))
