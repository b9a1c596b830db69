"""The run loop and its fault reports, for any front end; `python` is one, and `offload` uses it."""
