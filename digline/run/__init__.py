"""Declaring a suite and running it. What is listed here is the public API."""

from digline.cases.case_files import load_cases
from digline.core.cases import Calibration, Case, Response
from digline.run.execution import execute
from digline.run.judging import default_mapper
from digline.run.plan import planned_calls
from digline.run.suite import Suite

__all__ = [
    "Calibration",
    "Case",
    "Response",
    "Suite",
    "default_mapper",
    "execute",
    "load_cases",
    "planned_calls",
]
