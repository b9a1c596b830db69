"""Give Numba a new operation, stated as a few LLVM instructions."""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core.typing.templates import AbstractTemplate, infer, infer_global
from numba.extending import lower_builtin

Emitter = Callable[..., Any]
"""Takes an LLVM builder and the operands' values, and returns the value of the result."""


def define(function: Callable[..., Any], signature: Any, emit: Emitter) -> None:
    """Let compiled code call `function`, which may be an operator, with this signature."""

    def lower(context: Any, builder: Any, _signature: Any, operands: Any) -> Any:
        result = emit(builder, *operands)
        return context.get_dummy_value() if result is None else result

    @infer
    class Template(AbstractTemplate):  # type: ignore[misc]
        key = staticmethod(function)

        def generic(self, given: tuple[Any, ...], _keywords: Any) -> Any:
            if len(given) != len(signature.args):
                return None
            # An operator on plain numbers must keep its usual meaning.
            if function is not emit and all(isinstance(kind, types.Number) for kind in given):
                return None
            convertible = all(map(self.context.can_convert, given, signature.args))
            return signature if convertible else None

    infer_global(function, types.Function(Template))
    lower_builtin(function, *signature.args)(lower)
