"""The same shots, servers and outages under each strategy."""

from hpga.balancers.shots.programs import execute
from hpga.balancers.shots.result import ShotBalance
from hpga.balancers.shots.servers import lower_bound_cycles, servers_of
from hpga.balancers.shots.settings import ShotSettings
from hpga.balancers.shots.strategies import strategies_for


def compare_strategies(settings: ShotSettings) -> ShotBalance:
    servers, machine = servers_of(settings), settings.machine
    bound_cycles = lower_bound_cycles(list(servers.values()), settings.shots)
    outcomes = {
        name: execute(strategy, servers, settings.shots, machine)
        for name, strategy in strategies_for(settings, servers).items()
    }
    return ShotBalance(
        lower_bound_seconds=bound_cycles / machine.clock_hz, strategies=outcomes, settings=settings
    )
