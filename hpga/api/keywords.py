"""The keywords of `run` and `minimize`, as editors complete them. docs/hpga.md explains each."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from numpy.typing import ArrayLike

from swsim import Machine

Number = float | str
"""Any may be typed as on the command line."""
Count = int | str


class AlgorithmKeywords(TypedDict, total=False):
    """The top-level settings and the host's options. A section takes a dictionary."""

    dim: Count | None
    islands: Count | None
    population: Count | None
    core_groups: Count | None
    generations: Count | None
    max_evaluations: Count | None
    target: Number | None
    x0: ArrayLike | None
    seed: Count | None
    engine: Literal["fast", "packet"] | None
    algorithm: Literal["cellular", "master-slave", "mpe-only", "tlbo", "jaya", "real", "de"] | None
    preset: Literal["paper", "tuned"] | None
    neighborhood: Literal["von-neumann", "cross", "moore", "diamond", "compact"] | None
    torus: bool | None
    encoding: Literal["binary", "gray"] | None
    decoder: Literal["exact", "as-printed"] | None
    bits_per_gene: Count | None
    wire: Literal["byte-per-bit", "packed"] | None
    exchange: Literal["registers", "memory"] | None
    spawn: Literal["once", "every-generation"] | None
    selection: Mapping[str, Any]
    crossover: Mapping[str, Any]
    mutation: Mapping[str, Any]
    operators: Mapping[str, Any]
    migration: Mapping[str, Any]
    offload: Mapping[str, Any]
    seismic: Mapping[str, Any]
    rtm: Mapping[str, Any]
    machine: Machine | str | os.PathLike[str] | Mapping[str, Any] | None
    threads: Count | None
    out: str | os.PathLike[str] | None
    overwrite: bool
    save_population: bool
    checkpoint_every: Count | None
    resume: bool
    max_wall: Number | None
    trace: bool | str | os.PathLike[str]
    trace_cores: str | Sequence[int | str] | None
    trace_window: str | Sequence[int | None] | None
    trace_limit: Count | None


class RunKeywords(AlgorithmKeywords, total=False):
    """With the problem, which `minimize` takes by position."""

    problem: Any
    bounds: Any


class MinimizeKeywords(AlgorithmKeywords, total=False):
    """With the named parameters of `run`."""

    file: str | os.PathLike[str] | None
    set: Mapping[str, Any] | None
    progress: bool
