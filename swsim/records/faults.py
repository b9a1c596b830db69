"""The ways a simulated program can go wrong."""

from collections.abc import Sequence

from swkit.errors import (
    InputError as InputError,  # For the public names.
    ProgramFault as ProgramFault,
)
from swsim.records.events import CoreId, Site


class CoreFault(ProgramFault):
    """A fault of one core: the `problem`, a `fix` to suggest, and further lines of `details`.

    Whoever runs the core adds where and when it happened, by calling `at`.
    """

    title = "Fault"

    def __init__(
        self, problem: str, fix: str = "", site: Site | None = None, details: Sequence[str] = ()
    ) -> None:
        super().__init__(problem)
        self.problem = problem
        self.fix = fix
        self.site = site
        self.details = details
        self.core: CoreId | None = None
        self.cycle = 0

    def at(self, core: CoreId, cycle: int, site: Site | None = None) -> "CoreFault":
        """Record where and when the fault happened, unless that is known, and return it."""
        if self.core is None:
            self.core, self.cycle, self.site = core, cycle, self.site or site
        return self

    def __str__(self) -> str:
        when = f" on {self.core} at cycle {self.cycle:,}" if self.core else ""
        lines = [f"{self.title}{when}: {self.problem}"]
        if self.site:
            lines.append(f"  {quote(self.site)}")
        lines.extend(f"  {line}" for line in self.details)
        if self.fix:
            lines.append(f"Fix: {self.fix}")
        return "\n".join(lines)


def quote(site: Site | None) -> str:
    """A file and line, with the source where it can be read."""
    if site is None:
        return "before its first operation"
    return f"{site}: {site.text}" if site.text else str(site)


class LdmOverflow(CoreFault):
    """An allocation does not fit in a CPE's local data memory.

    `core`, `cycle` and `site` say which CPE asked, when, and on which line.
    """

    title = "LDM overflow"


class IllegalRoute(CoreFault):
    """A packet was addressed to a CPE that no bus or link joins to its sender."""

    title = "Illegal route"


class BadPayload(CoreFault):
    """What the program gave to send is not something that a packet or a message can hold."""

    title = "Bad payload"


class BadDma(CoreFault):
    """A DMA command has arrays, a size or an alignment that the engine cannot take."""

    title = "Bad DMA"


class BadCall(CoreFault):
    """The program made a call with a bad argument, or at a time when it is not allowed."""

    title = "Bad call"


class ForgottenAwait(CoreFault):
    """The program called an operation and did not await it, so it never ran."""

    title = "Forgotten await"


class UnfinishedWork(CoreFault):
    """A program ended with work still pending, such as a transfer or an unread packet."""

    title = "Unfinished work"


class ProgramError(CoreFault):
    """The program raised an exception of its own, which is this one's `__cause__`."""

    title = "Exception"


class BadAccess(CoreFault):
    """C or assembly read, wrote or jumped to an address that it has nothing at."""

    title = "Bad access"


class StackOverflow(CoreFault):
    """The stack of a C or assembly program ran into its data, or out of its memory."""

    title = "Stack overflow"


class ProgramCrash(CoreFault):
    """A C or assembly program divided by zero, failed an assertion, aborted or loops for ever."""

    title = "Crash"


class Deadlock(ProgramFault):
    """Some cores wait, and nothing is left that could wake them.

    The message says what each is waiting for, and on which line.
    """

    loop: tuple[CoreId, ...] = ()
    """The cycle of waits, if there is one."""


class OverBudget(ProgramFault):
    """The program ran past its limit of cycles or, in a lesson, of lines."""
