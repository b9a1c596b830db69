import os

from hypothesis import HealthCheck, settings

from swkit.host.gc_tuning import collect_less_often

collect_less_often()

# What a command prints must not depend on the terminal that the tests were started in.
for variable in ("FORCE_COLOR", "PY_COLORS", "TTY_COMPATIBLE", "GITHUB_ACTIONS", "TERMINAL_WIDTH"):
    os.environ.pop(variable, None)
os.environ["COLUMNS"] = "80"

settings.register_profile("any speed", deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("any speed")
