"""The ways a simulated program can go wrong."""

from collections.abc import Sequence

from swkit.errors import InputError as InputError  # For the public names.
from swkit.errors import ProgramFault as ProgramFault
from swsim.records.events import CoreId, Site


class CoreFault(ProgramFault):
    """A fault of one core. Whoever runs the core fills in where and when it happened."""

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
    title = "LDM overflow"


class IllegalRoute(CoreFault):
    title = "Illegal route"


class BadPayload(CoreFault):
    title = "Bad payload"


class BadDma(CoreFault):
    title = "Bad DMA"


class BadCall(CoreFault):
    title = "Bad call"


class ForgottenAwait(CoreFault):
    title = "Forgotten await"


class UnfinishedWork(CoreFault):
    title = "Unfinished work"


class ProgramError(CoreFault):
    """The program raised an exception of its own, which is this one's `__cause__`."""

    title = "Exception"


class Deadlock(ProgramFault):
    """Some cores wait, and nothing is left that could wake them."""

    loop: tuple[CoreId, ...] = ()
    """The cycle of waits, if there is one."""


class OverBudget(ProgramFault):
    """The program ran past its cycle budget."""
