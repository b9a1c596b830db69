"""Several workloads as one, so that all their runs share the cores and a journal."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Final

from swkit.host.ranks import Ranks
from swsim.records.results import Result
from swsim.studies.workload import Case, Changes, Reading, Workload

WORKLOAD: Final = "workload"
"""The key of a point's changes that names its workload."""


@dataclass(frozen=True)
class Suite:
    """A case's subject is the name of its workload, and that one's own case."""

    workloads: Mapping[str, Workload]
    result_type: ClassVar[type[Any]] = Result

    def case(self, changes: Changes) -> Case[Any]:
        """Its fingerprint leaves out the name, so a workload may be renamed."""
        workload = self.workloads[name := changes[WORKLOAD]]
        own = workload.case({key: value for key, value in changes.items() if key != WORKLOAD})
        return replace(
            own,
            subject=(name, own),
            family=hashlib.sha256(repr((name, own.family)).encode()).hexdigest(),
            result_type=workload.result_type,
        )

    def run(self, cases: Sequence[Case[Any]], threads: int) -> list[Reading]:
        """The cases of one family are of one workload."""
        return self.workloads[cases[0].subject[0]].run([case.subject[1] for case in cases], threads)

    def still_holds(self, case: Case[Any], reading: Reading) -> bool:
        """As its own workload judges."""
        name, own = case.subject
        return self.workloads[name].still_holds(own, reading)

    def check_same_on(self, ranks: Ranks) -> None:
        """Each workload in turn."""
        for workload in self.workloads.values():
            workload.check_same_on(ranks)
