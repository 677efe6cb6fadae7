"""The settings of a measurement, and where those of two arms differ."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from gate.items import labels

JUDGE, SCORER, VERSION = "judge", "scorer", "version"
PROCESSOR, INTERPRETER = "processor", "interpreter"
SETTINGS = (JUDGE, SCORER, VERSION, PROCESSOR, INTERPRETER)
"""The names that `--expect-change` takes."""
DEFAULT_JUDGE = "the default"
_OF = " of "
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def key(setting: str, *about: object) -> str:
    """A setting is stated of each task, scorer or test, so that adding one changes nothing that was there."""
    return setting + _OF + "/".join(map(labels.text, filter(None, about)))


def setting_of(stated: str) -> str:
    return stated.partition(_OF)[0]


def fingerprint(options: object) -> str:
    """Options may hold a prompt or a key, so they are hashed, but for the addresses that Python prints of functions.

    Switches and numbers are spelled out too, so that a refusal shows which of them changed.
    """
    named = sorted(options.items()) if isinstance(options, dict) else []
    plain = [f"{name}={labels.text(value)}" for name, value in named if isinstance(value, int | float)]
    return " ".join(["options", *plain, labels.digest(_ADDRESS.sub("", labels.text(options)))[:8]])


def unlike(ours: Iterable[Mapping[str, str]], theirs: Iterable[Mapping[str, str]]) -> Iterator[tuple[str, str, str]]:
    """Each key that both state and disagree on, with their values."""
    own, other = _values(ours), _values(theirs)
    for stated in sorted(own.keys() & other.keys()):
        if own[stated] != other[stated]:
            yield stated, " and ".join(sorted(own[stated])), " and ".join(sorted(other[stated]))


def _values(runs: Iterable[Mapping[str, str]]) -> Mapping[str, set[str]]:
    found = defaultdict(set)
    for run in runs:
        for stated, value in run.items():
            found[stated].add(value)
    return found
