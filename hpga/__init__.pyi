from . import problems as problems
from .api.balancing import (
    balance_evaluations as balance_evaluations,
    balance_shots as balance_shots,
)
from .api.functions import minimize as minimize, resume as resume, run as run
from .api.reporting import report as report
from .api.scaling_study import scaling as scaling
from .api.studies import compare as compare, sensitivity as sensitivity, sweep as sweep
from .operators.operator import Operator as Operator
from .problems.own.problem import Problem as Problem
from .runs.result import Result as Result
from .runs.storage import load as load
