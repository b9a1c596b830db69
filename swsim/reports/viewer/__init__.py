"""The mesh viewer and the cycle table. Both replay a trace, and work out no time of their own."""
