"""Which settings a run has no use for."""

from hpga.settings.algorithms import ALGORITHMS
from hpga.settings.model import Settings
from swkit.inputs.settings import dotted_fields


def unused_settings(settings: Settings) -> dict[str, str]:
    """The dotted keys that play no part in this run, each with the reason as a clause.

    Any other value for one of them is refused, or gives the same result. The one exception is
    `migration.mode = "master"`, which gathers the populations even if nothing migrates.
    """
    algorithm, migration = ALGORITHMS[settings.algorithm], settings.migration
    family = settings.problem.partition(":")[0]
    reasons = dict.fromkeys(algorithm.ignores, f"the algorithm {settings.algorithm} ignores it")
    for section in {"seismic", "rtm"} - {family}:
        reasons[section] = f"the problem is not {section}"
    if not algorithm.offloads:
        reasons["offload"] = f"the algorithm {settings.algorithm} offloads nothing"
    elif family == "rtm":
        reasons["offload"] = "an evaluation of rtm takes its island's whole core group"

    used = set()
    if not settings.migrates:
        is_alone = settings.islands == 1
        reasons["migration"] = "there is one island" if is_alone else "the islands are isolated"
        if not is_alone:
            used.add("migration.topology")
        if migration.mode == "master":
            used.add("migration.mode")
    elif migration.emigrants == "proportional":
        used.add("selection.weights")
    return {
        key: reason
        for key, _ in dotted_fields(Settings)
        if key not in used and (reason := reasons.get(key) or reasons.get(key.partition(".")[0]))
    }
