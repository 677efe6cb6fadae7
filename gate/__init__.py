"""Decide whether evaluation results justify a merge."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gate.api import Verdict, compare, history, plan, record, run
    from gate.errors import GateError
    from gate.planning.sizes import Plan

__all__ = ["GateError", "Plan", "Verdict", "compare", "history", "plan", "record", "run"]
_HOMES = {"GateError": "errors", "Plan": "planning.sizes"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'gate' has no attribute '{name}'")
    return getattr(import_module(f"gate.{_HOMES.get(name, 'api')}"), name)
