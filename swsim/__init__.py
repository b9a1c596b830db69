"""A timing simulator of the Sunway SW26010 many-core processor."""

import lazy_loader as _lazy_loader

# The names in __init__.pyi load on first use, so that `--help` waits for no heavy import.
__getattr__, __dir__, __all__ = _lazy_loader.attach_stub(__name__, __file__)
