"""The parts of the chip and the network, and the clock that drives them."""
