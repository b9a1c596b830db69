"""How an individual lies in an LDM and travels: its chromosome, padding, then its fitness."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from hpga.evolution.rules import Genes

Record = NDArray[np.uint8]

FITNESS_BYTES: Final = 8
_GENE = np.dtype("<u4")
_FITNESS = np.dtype("<f8")


@dataclass(frozen=True)
class Wire:
    """The layout of a record, which is one individual as bytes."""

    genes: int
    bits_per_gene: int
    is_packed: bool
    """Eight bits to a byte. The paper's 75 packets imply one."""
    alignment_bytes: int

    @cached_property
    def length_bits(self) -> int:
        """The bits in a chromosome."""
        return self.genes * self.bits_per_gene

    @cached_property
    def chromosome_bytes(self) -> int:
        """The bytes that those bits take."""
        return math.ceil(self.length_bits / 8) if self.is_packed else self.length_bits

    @cached_property
    def record_bytes(self) -> int:
        """The size of a whole record, padded so that DMA can move it."""
        unit = math.lcm(FITNESS_BYTES, self.alignment_bytes)
        return math.ceil((self.chromosome_bytes + FITNESS_BYTES) / unit) * unit

    def write_genes(self, genes: Genes, record: Record) -> None:
        """Store genes as the record's chromosome, lowest bit first."""
        words = genes.astype(_GENE).view(np.uint8).reshape(self.genes, _GENE.itemsize)
        bits = np.unpackbits(words, axis=1, count=self.bits_per_gene, bitorder="little").ravel()
        packed = np.packbits(bits, bitorder="little") if self.is_packed else bits
        record[: self.chromosome_bytes] = packed

    def read_genes(self, record: Record) -> Genes:
        """The genes of the record's chromosome, as a new array."""
        bits = record[: self.chromosome_bytes]
        if self.is_packed:
            bits = np.unpackbits(bits, count=self.length_bits, bitorder="little")
        words = np.zeros((self.genes, 8 * _GENE.itemsize), np.uint8)
        words[:, : self.bits_per_gene] = bits.reshape(self.genes, self.bits_per_gene)
        return np.packbits(words, bitorder="little").view(_GENE).astype(np.uint32)

    @staticmethod
    def write_fitness(value: float, record: Record) -> None:
        """Store a value in the record's last eight bytes."""
        record[-FITNESS_BYTES:].view(_FITNESS)[0] = value

    @staticmethod
    def read_fitness(record: Record) -> float:
        """The value in the record's last eight bytes."""
        return float(record[-FITNESS_BYTES:].view(_FITNESS)[0])


@dataclass(frozen=True)
class RealWire(Wire):
    """A layout in which a gene is a float64. `read_genes` gives a view, to compute on in place."""

    traits: int = 0
    """Further numbers, which follow the point."""

    @cached_property
    def chromosome_bytes(self) -> int:
        """With the traits."""
        return (self.genes + self.traits) * _FITNESS.itemsize

    def write_genes(self, genes: NDArray[Any], record: Record) -> None:
        """Put the genes into a record, as float64."""
        self.read_genes(record)[:] = genes

    def read_genes(self, record: Record) -> NDArray[Any]:
        """The genes of a record."""
        return record[: self.chromosome_bytes].view(np.float64)
