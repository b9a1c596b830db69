"""Results and machines as people read them."""
