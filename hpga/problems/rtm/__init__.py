"""RTM block tuning: the block size at which a wave stencil runs fastest on a core group."""
