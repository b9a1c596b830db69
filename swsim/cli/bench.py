"""`swsim bench`: one micro-benchmark at any size."""

import json
import math
from typing import Annotated, Any, Literal

import typer

from swkit.cli.app import Json, make_app
from swkit.cli.flags import with_options
from swkit.errors import InputError
from swsim.cli.options import MACHINE_OPTIONS, chosen_machine

app = make_app("Run a micro-benchmark on the simulator.", example="swsim bench regbus")

_UNITS = {"gb_per_s": "GB/s", "latency_us": "µs latency", "latency_cycles": "cycles latency"}


def _print(as_json: bool, **figures: float) -> None:
    if as_json:
        print(json.dumps({key: n if math.isfinite(n) else None for key, n in figures.items()}))
    else:
        print(", ".join(f"{round(n, 3):,g} {_UNITS[key]}" for key, n in figures.items()))


@app.command(epilog="Example: swsim bench dma --op get --bytes 2KB --cpes 64")
@with_options(MACHINE_OPTIONS)
def dma(
    flags: dict[str, Any],
    op: Annotated[
        Literal["get", "put"], typer.Option(case_sensitive=False, help="The direction.")
    ] = "get",
    size: Annotated[
        str, typer.Option("--bytes", metavar="N", help="Bytes in each command.")
    ] = "32KB",
    cpes: Annotated[
        str | None,
        typer.Option(metavar="K", help="The first K CPEs take part.", show_default="all"),
    ] = None,
    block: Annotated[
        str | None, typer.Option(metavar="B", help="Stride: blocks of B bytes, with gaps.")
    ] = None,
    gap: Annotated[
        str | None, typer.Option(metavar="G", help="Bytes between blocks.", show_default="B")
    ] = None,
    as_json: Json = False,
) -> None:
    """The total rate when CPEs repeat a blocking transfer on one buffer."""
    from swkit.inputs.units import size_in_bytes, whole_number
    from swsim.benchmarks.memory import dma_gb_per_s

    chosen = chosen_machine(flags)
    count = chosen.mesh.size if cpes is None else whole_number("cpes", cpes)
    size_bytes = size_in_bytes("bytes", size)
    block_bytes = None if block is None else size_in_bytes("block", block)
    if gap is not None and block is None:
        raise InputError("--gap is the space between blocks: give --block too")
    gap_bytes = None if gap is None else size_in_bytes("gap", gap)
    _print(as_json, gb_per_s=dma_gb_per_s(chosen, op, size_bytes, count, block_bytes, gap_bytes))


@app.command(epilog="Example: swsim bench stream --kernel triad --chunk 8KB")
@with_options(MACHINE_OPTIONS)
def stream(
    flags: dict[str, Any],
    kernel: Annotated[
        Literal["copy", "scale", "add", "triad"],
        typer.Option(case_sensitive=False, help="Which of STREAM's four."),
    ] = "triad",
    chunk: Annotated[
        str, typer.Option(metavar="BYTES", help="What a CPE gets of each array at a time.")
    ] = "8KB",
    as_json: Json = False,
) -> None:
    """STREAM on all CPEs, with blocking DMA."""
    from swkit.inputs.units import size_in_bytes
    from swsim.benchmarks.memory import stream_gb_per_s

    chosen = chosen_machine(flags)
    _print(as_json, gb_per_s=stream_gb_per_s(chosen, kernel, size_in_bytes("chunk", chunk)))


@app.command(epilog="Example: swsim bench mpi --bytes 64KB --across-supernodes")
@with_options(MACHINE_OPTIONS)
def mpi(
    flags: dict[str, Any],
    size: Annotated[str, typer.Option("--bytes", metavar="N", help="Bytes in a message.")] = "1MB",
    across_supernodes: Annotated[
        bool,
        typer.Option("--across-supernodes", help="Every chip of one supernode sends to the next."),
    ] = False,
    as_json: Json = False,
) -> None:
    """One-way streaming rate and ping-pong latency between two chips."""
    from swkit.inputs.units import size_in_bytes
    from swsim.benchmarks.messages import mpi_gb_per_s, mpi_latency_us

    case = chosen_machine(flags), size_in_bytes("bytes", size), across_supernodes
    _print(as_json, gb_per_s=mpi_gb_per_s(*case), latency_us=mpi_latency_us(*case))


@app.command(epilog="Example: swsim bench regbus --broadcast")
@with_options(MACHINE_OPTIONS)
def regbus(
    flags: dict[str, Any],
    broadcast: Annotated[
        bool, typer.Option("--broadcast", help="One sender for each row, not pairs of CPEs.")
    ] = False,
    as_json: Json = False,
) -> None:
    """The rate of one core group's register buses, and their latency."""
    from swsim.benchmarks.registers import regbus_gb_per_s, regbus_latency_cycles

    case = chosen_machine(flags), broadcast
    _print(as_json, gb_per_s=regbus_gb_per_s(*case), latency_cycles=regbus_latency_cycles(*case))
