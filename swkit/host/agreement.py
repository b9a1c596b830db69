"""Under MPI, ranks that were given different work would blend it into one wrong result."""

from collections.abc import Mapping

from swkit.errors import InputError, shortened
from swkit.host.ranks import Ranks


def check_ranks_agree(ranks: Ranks, given: Mapping[str, object]) -> None:
    """All ranks call this. All raise `InputError` if any has another value than the first rank."""
    if ranks.size == 1:
        return
    first = ranks.broadcast(dict(given))
    with ranks.sharing_errors():
        for name in {**first, **given}:
            if (mine := given.get(name)) != (theirs := first.get(name)):
                raise disagreement(f"{name} is {shortened(mine)}", shortened(theirs))


def disagreement(on_this_rank: str, on_the_other: str, other: str = "rank 0") -> InputError:
    """The error for a value that differs between this rank and `other`.

    `on_this_rank` is a clause, as in "seed is 2", and `on_the_other` is only the value.
    """
    return InputError(
        f"{on_this_rank}, and on {other} it is {on_the_other}. The ranks share one run, so each "
        "must be given the same settings and data. For a separate run on each, set the "
        "environment variable SWSIM_MPI=0."
    )
