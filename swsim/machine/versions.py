"""What tells one release's model of the machine from another's."""

from typing import Final

from swsim.machine.description import PARAMETERS

MODEL_VERSION: Final = 3
"""Of the timing model. It rises whenever equal input may give other cycles than before."""

_COSTS: Final = (
    "vector_bytes int_op_cycles int_multiply_cycles flop_cycles chained_flop_cycles divide_cycles "
    "sqrt_cycles access_cycles vector_access_cycles exp_cycles log_cycles sin_cycles pow_cycles"
)
_FIRST_RELEASE: Final = {
    "": "clock_hz",
    "mesh.": "rows cols",
    "cpe.": f"{_COSTS} ldm_bytes math_table_bytes",
    "mpe.": f"{_COSTS} spawn_join_cycles flag_cycles",
    "regbus.": "latency_cycles broadcast_latency_cycles cycles_per_packet issue_cycles send_slots "
    "receive_slots diagonal_links diagonal_latency_cycles diagonal_cycles_per_packet",
    "barrier.": "cycles span_cpes",
    "memory.": "bytes gb_per_s transaction_bytes turnaround_cycles load_cycles store_cycles",
    "dma.": "queue_depth command_cycles startup_cycles link_bytes_per_cycle "
    "broadcast_bytes_per_cycle bus_bytes_per_cycle cpes_per_bus burst_bytes block_cycles "
    "write_word_bytes partial_write_cycles alignment_bytes",
    "network.": "core_groups_per_chip chips_per_supernode supernodes oversubscription "
    "port_gb_per_s on_chip_gb_per_s latency_ns on_chip_latency_ns supernode_hop_ns send_cycles "
    "receive_cycles copy_bytes_per_cycle rendezvous_bytes rendezvous_cycles rendezvous_port_ns",
}
FIRST_PARAMETERS: Final = frozenset(
    section + name for section, names in _FIRST_RELEASE.items() for name in names.split()
)
"""Every whole machine has these, however old its file."""

LATER_PARAMETERS: Final = tuple(key for key in PARAMETERS if key not in FIRST_PARAMETERS)
"""A file that lacks one of these gets a default."""
