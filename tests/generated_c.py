"""Seeded C without undefined behaviour, whose function `check` gives a digest of all that it did.

Its inputs are volatile, so the optimiser cannot work the answer out. Many values stay live at
once and across calls, which makes the allocator spill.
"""

import random

INTEGERS = [
    f"{sign}{kind}"
    for sign in ("signed ", "unsigned ")
    for kind in ("char", "short", "int", "long")
]
FLOATS = ["float", "double"]
HEAD = """
#include <stdarg.h>
#include <string.h>
typedef unsigned long u64;
typedef double Reals __attribute__((vector_size(32)));
typedef unsigned Words __attribute__((vector_size(32)));
typedef struct { signed a : 5; unsigned b : 11; short c[3]; double d; char e; } Mixed;
typedef struct { long x; double y; } Pair;
static u64 mix(u64 h, u64 x) { return (h ^ x) * 0x100000001b3UL + (h >> 29); }
static u64 bits(double x) { u64 b; memcpy(&b, &x, 8); return x != x ? 1 : b; }
static long whole(double x) { return x > -1e18 && x < 1e18 ? (long)x : 7; }
__attribute__((noinline)) static Pair swap(Pair p) { return (Pair){whole(p.y), p.x % 1000}; }
__attribute__((noinline)) static u64 total(int n, ...) {
    va_list rest; u64 h = 0;
    va_start(rest, n);
    while (n--) h = mix(h, n & 1 ? bits(va_arg(rest, double)) : (u64)va_arg(rest, long));
    va_end(rest);
    return h;
}
"""


class Writer:
    def __init__(self, seed):
        self.random, self.functions = random.Random(seed), []

    def program(self):
        inputs = ", ".join(f"{self.number()}UL" for _ in range(16))
        bodies = [self.function(f"f{n}") for n in range(4)]
        name, types = self.functions[-1]
        arguments = ", ".join(f"({kind})(input[{n}] % 99991)" for n, kind in enumerate(types))
        check = f"u64 check(void) {{ return {name}({arguments}); }}"
        return "\n".join([HEAD, f"static volatile u64 input[] = {{{inputs}}};", *bodies, check, ""])

    def number(self):
        bits = self.random.choice([3, 7, 8, 15, 16, 31, 32, 33, 63, 64])
        return self.random.choice([self.random.getrandbits(bits), 2**bits - 1, 2 ** (bits - 1)])

    def function(self, name):
        pick = self.random.choice
        types = [pick(INTEGERS + FLOATS) for _ in range(self.random.randint(1, 10))]
        own = [pick(INTEGERS + FLOATS) for _ in range(pick([4, 12, 36]))]
        self.types = {f"v{n}": kind for n, kind in enumerate(types + own)}
        parameters = ", ".join(f"{kind} v{n}" for n, kind in enumerate(types))
        lines = [f"__attribute__((noinline)) static u64 {name}({parameters}) {{"]
        lines += [f"{kind} v{n} = input[{n % 16}];" for n, kind in enumerate(own, len(types))]
        lines += [
            "u64 h = 0; int n = input[0] % 5 + 8; short line[n]; memset(line, 3, sizeof line);",
            "long grid[8][5] = {{1, 2}}; Mixed m = {0}, kept = m;",
            "Reals p = {1, 2, 3, 4}; Words q = {5};",
        ]
        lines += [self.statement(0) for _ in range(14)]
        lines += [f"h = mix(h, {self.digest(each)});" for each in self.types]
        lines += [
            "for (int i = 0; i < 40; i++) h = mix(h, grid[i / 5][i % 5] ^ line[i % n] ^ q[i & 7]);",
            "return mix(mix(h, bits(p[0] + p[1] * p[2] - p[3] + kept.d)), kept.a + kept.c[1]); }",
        ]
        self.functions.append((name, types))
        return "\n".join(lines)

    def digest(self, name):
        return f"bits({name})" if self.types[name] in FLOATS else name

    def statement(self, depth):
        pick, integer, real = self.random.choice, self.integer, self.real
        name = pick(list(self.types))

        def block():
            return "{ " + " ".join(self.statement(depth + 1) for _ in range(pick([1, 2, 4]))) + " }"

        def loop():
            i, start, step = f"i{depth}", pick([0, 1, 2]), pick([1, 1, 2, 3])
            walk = f"grid[{i} & 7][{pick(range(5))}] ^= line[{i} % n] + {i} * {pick([1, 12, -5])};"
            walk += f" h += {pick(['(u64)', '(unsigned)'])}({i} + {start}) * {integer(0)};"
            leave = f"if ({self.condition()}) {pick(['break', 'continue'])};" * pick([0, 1])
            bound = pick(["5", "n", "(input[1] & 7)"])
            head = f"for (int {i} = {start}; {i} < {bound}; {i} += {step})"
            return f"{head} {{ {walk} {leave} {block()} }}"

        def switch():
            labels = self.random.sample(range(-3, 9), pick([2, 7]))
            cases = (f"case {x}: {self.statement(2)} {pick(['break;', ''])}" for x in labels)
            return f"switch ((long){integer(1)} % 9) {{ {' '.join(cases)} default: h++; }}"

        def call():
            callee, types = pick(self.functions)
            arguments = ", ".join(real(1) if kind in FLOATS else integer(1) for kind in types)
            return f"h = mix(h, {callee}({arguments}));"

        def assign():
            return f"{name} = {real(3) if self.types[name] in FLOATS else integer(3)};"

        kinds = [assign] * 8 + [
            lambda: f"grid[{integer(1)} & 7][(u64){integer(1)} % 5] = {integer(2)};",
            lambda: (
                f"m.{pick('abe')} = {integer(2)}; m.c[1] ^= m.a + m.b; m.d = {real(1)}; kept = m;"
            ),
            lambda: (
                f"p = p {pick('+-*/')} (Reals){{{real(1)}, 3, {real(1)}, p[{integer(0)} & 3]}};"
            ),
            lambda: f"q = (q {pick('+-*^|')} (unsigned){integer(1)}) {pick(['<<', '>>'])} 3;",
            lambda: f"q[{integer(0)} & 7] += 9; q += (Words)(q > 77);",
            lambda: f"h = mix(h, swap((Pair){{{integer(1)}, {real(1)}}}).x);",
            lambda: f"h ^= total(8{4 * f', {real(0)} * 1.0, (long){integer(0)}'});",
        ]
        kinds += [
            lambda: f"if ({self.condition()}) {block()} else {block()}",
            loop,
            loop,
            switch,
        ] * (depth < 2)
        kinds += [call] * (bool(self.functions) and not depth)
        return pick(kinds)()

    def condition(self):
        pick = self.random.choice
        side = pick([self.integer, self.integer, self.real])
        return f"{side(1)} {pick(['<', '<=', '>', '>=', '==', '!='])} {side(1)}"

    def integer(self, depth):
        pick, kind = self.random.choice, self.random.choice(INTEGERS)
        names = [name for name, own in self.types.items() if own not in FLOATS]
        if not depth:
            return pick([*names, *names, "n", f"({kind}){self.number()}UL"])
        a, b = self.integer(depth - 1), self.integer(depth - 1)
        word, width = pick([("unsigned", 32), ("u64", 64)])
        signed, divisor = "int" if width == 32 else "long", pick([2, 3, 7, 10, 64, 641, 2**31 - 1])
        forms = [
            f"({word}){a} {pick('+-*')} ({word}){b}",
            f"{a} {pick('&|^')} {b}",
            f"({word}){a} << ({b} & {width - 1})",
            f"({pick([word, signed])}){a} >> {pick([f'({b} & {width - 1})', 1, width - 1])}",
            f"({pick([word, signed])}){a} {pick('/%')} {pick([divisor, f'(({b} & 0xffff) + 1)'])}",
            f"{a} {pick(['<', '>=', '=='])} {b} ? {b} : ~{a}",
            f"({word}){a} << 5 | ({word}){a} >> {width - 5}",
            f"__builtin_{pick(['popcountl', 'bswap32', 'bswap64', 'clz', 'ctzl'])}({a} | 256)",
            f"((unsigned __int128){a} * {b} {pick('+-')} h) >> ({b} & 127)",
            f"whole({self.real(depth - 1)})",
            f"line[(u64){a} % n] + m.a",
        ]
        return f"(({kind})({pick(forms)}))"

    def real(self, depth):
        pick, kind = self.random.choice, self.random.choice(FLOATS)
        names = [name for name, own in self.types.items() if own in FLOATS]
        if not depth:
            return pick([*names, *names, "0.1f", "2.5", "1e-3"])
        a, b = self.real(depth - 1), self.real(depth - 1)
        forms = [f"{a} {sign} {b}" for sign in "+-*/"]
        forms += [self.integer(depth - 1), f"{a} < {b} ? {a} : -{b}", f"__builtin_fabs({a})"]
        return f"(({kind})({pick(forms)}))"


def generated_program(seed):
    return Writer(seed).program()
