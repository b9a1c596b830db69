"""Assembly for the tests of traced pipelines, with its cycles worked out by hand."""

import swsim
from c_helpers import written

WORKED = """\
    vldd $1, 256($31)
    vmad $1, $1, $1, $2
    addl $3, 1, $3
    fdivd $4, $4, $5
    fdivd $4, $4, $6
    mov 2, $7
again: subl $7, 1, $7
    bne $7, again
    vldd $8, 264($31)
    lib.floor $4, $9
"""
CHANGES = {
    "mpe.spawn_join_cycles": 0,
    "mesh.rows": 1,
    "cpe.divider_busy_cycles": 30,
    "cpe.unaligned_cycles": 50,
}


def calling(folder, text, cols=1):
    """A kernel in which each CPE calls these lines in cycle 0, and the options to run it with."""
    source = f".globl f; f:\n{text}\nret\n.data\nfar: .skip 64\n"
    routines = swsim.compile(written(folder / "f.s", source))

    async def kernel(cpe):
        await cpe.call(routines.f)

    return kernel, {"set": CHANGES | {"mesh.cols": cols}}


def view_of(folder, text, cols=1, **more):
    kernel, options = calling(folder, text, cols)
    return swsim.view(kernel, **options, **more)


def loop(label, laps, body):
    return f"mov {laps}, $7\n{label}: {body}\nsubl $7, 1, $7\nbne $7, {label}\n"


PASSING = """\
    rcsr $1, 0
    bne $1, second
    .rept 3; vmad $2, $2, $2, $2; .endr
    putr $2, 1
    br meet
second: getr $2
meet: mov 0xff, $3
    synr $3
    ldi $4, far
    ldl $5, 0($4)
"""
