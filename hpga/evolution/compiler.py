"""The decorators of every compiled loop in hpga. Any of them may call those of `evolution`."""

from swkit.compiling import Compiler

_COMPILER = Compiler("evolution")
compiled, lean, inlined = _COMPILER.compiled, _COMPILER.lean, _COMPILER.inlined
