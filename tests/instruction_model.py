"""What each computing instruction gives, in Python's exact arithmetic. It reads nothing of swsim.

A model has the type of its sources' lanes, that of its result's, and a function. A scalar or
`each` function takes one lane of each source. A `whole` one takes and gives lists of lanes.
"""

import math
import operator as op
import struct
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np


class Model(NamedTuple):
    reads: str
    writes: str
    function: Callable
    form: str = "scalar"


def signed(value, bits=64):
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def bits(number):
    return struct.unpack("<q", struct.pack("<d", number))[0]


def rounded(exact, kind):
    """To the nearest double or float, in one step."""
    digits, least, most = (53, -1074, 1024) if kind == "d" else (24, -149, 128)
    size = abs(Fraction(exact))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent += size >= Fraction(2) ** exponent
    unit = Fraction(2) ** max(exponent - digits, least)
    size = round(size / unit) * unit
    return (math.inf if size >= 2**most else float(size)) * (-1 if exact < 0 else 1)


def _fused(a, b, c, kind):
    if not (math.isfinite(a) and math.isfinite(b)) or a == 0 or b == 0:
        return a * b + c
    return rounded(Fraction(a) * Fraction(b) + Fraction(c), kind) if math.isfinite(c) else c


def _in_numpy(function, kind):
    return lambda *values: float(function(*map(np.float64 if kind == "d" else np.float32, values)))


def _to_integer(rounding, least=-(2**63), most=2**63 - 1):
    """What does not fit saturates, and NaN gives 0."""
    return lambda a: (
        0 if math.isnan(a) else min(max(rounding(min(max(a, -1e30), 1e30)), least), most)
    )


def _half_away(a):
    return int(Fraction(a) + Fraction(1 if a > 0 else -1, 2))


SIGNS = {"eq": op.eq, "ne": op.ne, "lt": op.lt, "le": op.le, "gt": op.gt, "ge": op.ge}
FLOAT_TESTS = {name: lambda a, test=test: test(a, 0) for name, test in SIGNS.items()}
TESTS = FLOAT_TESTS | {"lbc": lambda a: a % 2 == 0, "lbs": lambda a: a % 2 == 1}
_LOGIC = {
    "and": op.and_, "bis": op.or_, "xor": op.xor, "bic": lambda a, b: a - (a & b),
    "ornot": lambda a, b: a | -1 - b, "eqv": lambda a, b: -1 - (a ^ b),
}  # fmt: skip


def _comparisons(size):
    return {
        "eq": op.eq, "lt": op.lt, "le": op.le,
        "ult": lambda a, b: a % size < b % size, "ule": lambda a, b: a % size <= b % size,
    }  # fmt: skip


def _shifts(width):
    return {
        "sll": lambda a, n: a * 2 ** (n % width),
        "srl": lambda a, n: a % 2**width // 2 ** (n % width),
        "sra": lambda a, n: a // 2 ** (n % width),
    }


def _selections(tests):
    return {f"sel{n}": lambda a, b, c, test=test: b if test(a) else c for n, test in tests.items()}


def _bytes_kept(a, mask):
    return sum(a & 255 << 8 * n for n in range(8) if mask >> n & 1)


def _integers():
    for kind, size in (("w", 2**32), ("l", 2**64)):
        functions = {
            "add": op.add, "sub": op.sub, "mul": op.mul,
            "s4add": lambda a, b: a * 4 + b, "s4sub": lambda a, b: a * 4 - b,
            "s8add": lambda a, b: a * 8 + b, "s8sub": lambda a, b: a * 8 - b,
            "div": lambda a, b: int(Fraction(a, b)),
            "rem": lambda a, b: a - b * int(Fraction(a, b)),
            "udiv": lambda a, b, *, size=size: a % size // (b % size),
            "urem": lambda a, b, *, size=size: a % size % (b % size),
        }  # fmt: skip
        yield from ((name + kind, Model(kind, kind, f)) for name, f in functions.items())
    longs = _LOGIC | _shifts(64) | _selections(TESTS)
    longs |= {f"cmp{name}": f for name, f in _comparisons(2**64).items()}
    longs |= {
        "umulh": lambda a, b: (a % 2**64) * (b % 2**64) // 2**64,
        "zap": lambda a, b: _bytes_kept(a, ~b), "zapnot": _bytes_kept, "mov": int,
        "sextb": lambda a: signed(a, 8), "sexth": lambda a: signed(a, 16),
        "sextw": lambda a: signed(a, 32),
        "ctpop": lambda a: f"{a % 2**64:b}".count("1"),
        "ctlz": lambda a: 64 - (a % 2**64).bit_length(),
        "cttz": lambda a: 64 - len(f"{a % 2**64:064b}".rstrip("0")),
        "fabs": lambda a: a % 2**63, "fneg": lambda a: a + 2**63,
    }  # fmt: skip
    yield from ((name, Model("l", "l", f)) for name, f in longs.items())


def _floats():
    plain = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "div": np.divide}
    signs = {"ma": (1, 1), "ms": (1, -1), "nma": (-1, 1), "nms": (-1, -1)}
    tests = {"eq": op.eq, "lt": op.lt, "le": op.le, "un": lambda a, b: a != a or b != b}
    copies = {
        "cpys": lambda a, b: (a < 0) * 2**63 + b % 2**63,
        "cpysn": lambda a, b: (a >= 0) * 2**63 + b % 2**63,
        "cpyse": lambda a, b: a - a % 2**52 + b % 2**52,
    }
    for prefix, form in (("f", "scalar"), ("v", "each")):
        for k in "ds":
            for name, function in (plain | {"sqrt": np.sqrt}).items():
                yield prefix + name + k, Model(k, k, _in_numpy(function, k), form)
            for name, (x, y) in signs.items():
                fused = lambda a, b, c, x=x, y=y, k=k: _fused(x * a, b, y * c, k)  # noqa: E731
                yield prefix + name + k, Model(k, k, fused, form)
        for name, test in tests.items():
            model = Model("d", "d", lambda a, b, test=test: 2.0 * test(a, b), form)
            yield f"{prefix.strip('f')}fcmp{name}", model
        for name, function in _selections(FLOAT_TESTS).items():
            yield prefix + name, Model("d", "d", function, form)
        yield from ((prefix + name, Model("l", "l", f, form)) for name, f in copies.items())
    for k in "ds":
        yield f"fcvtl{k}", Model("l", k, lambda a, k=k: rounded(a, k))
        yield f"fcvtul{k}", Model("l", k, lambda a, k=k: rounded(a % 2**64, k))
    roundings = {"": round, "_z": int, "_n": math.floor, "_p": math.ceil, "_g": _half_away}
    yield from ((f"fcvtdl{name}", Model("d", "l", _to_integer(f))) for name, f in roundings.items())
    yield "fcvtdul_z", Model("d", "l", _to_integer(int, 0, 2**64 - 1))
    yield "fcvtds", Model("d", "s", _in_numpy(float, "s"))
    yield "vfcvtds", Model("d", "s", _in_numpy(float, "s"), "each")
    yield "fimovs", Model("s", "w", lambda a: int(np.float32(a).view(np.int32)))
    yield "ifmovs", Model("w", "s", lambda a: float(np.int32(a).view(np.float32)))


def _shift_all(direction):
    def shift(a, b):
        whole = sum(lane % 2**64 << 64 * n for n, lane in enumerate(a))
        whole = direction(whole, b[0])
        return [whole >> 64 * n for n in range(len(a))]

    return shift


def _shuffle(a, b, c):
    lanes = []
    for half in range(0, len(a), 4):
        lanes += [x[half + (c[0] >> 2 * n) % 4] for n, x in enumerate((b, b, a, a))]
    return lanes


def _shuffle_words(a, b, c):
    lanes = []
    for half in range(0, len(a), 8):
        lanes += [x[half + (c[0] >> 4 * n) % 8] for n, x in enumerate([b] * 4 + [a] * 4)]
    return lanes


def _by_truth_table(a, b, c):
    def word(x, y):
        return sum((c[0] >> 2 * (x >> n & 1) + (y >> n & 1) & 1) << n for n in range(32))

    return list(map(word, a, b))


def _vectors():
    words = {"add": op.add, "sub": op.sub} | _LOGIC | _selections(TESTS)
    words |= {f"cmp{name}": f for name, f in _comparisons(2**32).items()}
    yield from ((f"v{name}w", Model("w", "w", f, "each")) for name, f in words.items())
    shifts = _shifts(32) | {"rol": lambda a, n: a % 2**32 * (2**32 + 1) >> 32 - n % 32}
    for name, f in shifts.items():
        yield f"v{name}w", Model("w", "w", lambda a, b, f=f: [f(x, b[0]) for x in a], "whole")
    yield "vaddl", Model("l", "l", op.add, "each")
    yield "vsubl", Model("l", "l", op.sub, "each")
    yield "vfmov", Model("l", "l", int, "each")
    yield "sllow", Model("l", "l", _shift_all(op.lshift), "whole")
    yield "srlow", Model("l", "l", _shift_all(op.rshift), "whole")
    yield "vshff", Model("l", "l", _shuffle, "whole")
    yield "vshuffle", Model("w", "w", _shuffle_words, "whole")
    yield "vlog2x", Model("w", "w", _by_truth_table, "whole")
    yield "vmatch", Model("w", "l", lambda a, b: b[0] in a[:8], "whole")

    def insert(a, b, c):
        return [a[0] if n == c[0] else lane for n, lane in enumerate(b)]

    for letter, k in (("f", "l"), ("w", "w")):
        yield f"vext{letter}", Model(k, k, lambda a, b: dict(enumerate(a)).get(b[0], 0), "whole")
        yield f"vins{letter}", Model(k, k, insert, "whole")
        yield f"vcpy{letter}", Model(k, k, lambda a: [a[0]] * len(a), "whole")


MODELS = dict([*_integers(), *_floats(), *_vectors()])
MODELS |= {f"{name}.64": model for name, model in MODELS.items() if model.form != "scalar"}

MATHS = {
    name: getattr(math, name, None)
    for name in [
        *("exp", "exp2", "expm1", "sinh", "cosh", "tanh", "erf", "erfc", "fmod", "remainder"),
        *("hypot", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "asin", "acos", "atan"),
        *("atan2", "pow", "cbrt", "asinh", "acosh", "atanh", "lgamma", "floor", "ceil", "trunc"),
    ]
} | {"tgamma": math.gamma, "round": _half_away, "rint": round, "fmin": min, "fmax": max}
