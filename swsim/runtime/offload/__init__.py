"""Offload in two calls, submit and collect, after the GPU framework of Yoshimi et al."""
