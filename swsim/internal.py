"""The one doorway through which hpga reaches what is not public. It may change in any release.

internal.pyi lists the names. Each is loaded on first use, so that a command starts quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub("swsim", __file__)
