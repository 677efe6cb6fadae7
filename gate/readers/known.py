"""The exact names whose meaning is known. One that is missing costs a question, so the lists can stay short."""

import re
from functools import lru_cache

from msgspec.structs import replace

from gate.items.metric import Metric

SCORE = "score"
SUCCESS_NAMES = "success is_success succeeded successful correct is_correct passed pass resolved solved"
RATE = Metric(name="", better="higher", low=0, high=1)
TIME = Metric(name="", better="lower", kind="time")
COST = Metric(name="", better="lower", kind="cost")
MEANINGS = {
    f"{SUCCESS_NAMES} score acc acc_norm accuracy exact_match em f1 precision recall iou ndcg mrr progress": RATE,
    "reward sum_reward episode_reward episode_return": Metric(name="", better="higher"),
    "error loss mae mse rmse wer cer perplexity": Metric(name="", better="lower"),
    "latency runtime elapsed wall_clock wall_time response_time execution_time inference_time": TIME,
    "time duration": Metric(name="", kind="time"),
    "cost cost_usd tokens input_tokens output_tokens prompt_tokens completion_tokens total_tokens": COST,
    "steps n_steps num_steps episode_length": Metric(name="", kind="cost"),
}
_MEANINGS = {name: meaning for names, meaning in MEANINGS.items() for name in names.split()}
_SECONDS = {"ns": "ns", "us": "us", "μs": "us", "ms": "ms", "s": "s", "sec": "s", "seconds": "s"}


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """`Policy ID`, `policy-id` and `policyId` are all `policy_id`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z][a-zD])", "_", name).casefold()).strip("_")


def meaning(name: str) -> Metric | None:
    """A listed name may be followed by a cut-off, as in `recall@5`, and a time by its unit, as in `latency_ms`.

    It may be a key under `metrics` or `scores`, which say nothing of it. In `toxicity.score`, the outer key does.
    """
    spelled = plain(re.sub(r"^(metrics|scores)\.(?!score$)|@\d+$", "", name))
    if spelled in _MEANINGS:
        return replace(_MEANINGS[spelled], name=name, said_by="name")
    stem, _, unit = spelled.rpartition("_")
    if stem not in _MEANINGS or _MEANINGS[stem].kind != "time" or unit not in _SECONDS:
        return None
    # Seconds may also count how long something lasted without failing.
    timed = _MEANINGS[stem] if _SECONDS[unit] == "s" else TIME
    return replace(timed, name=name, unit=_SECONDS[unit], said_by="name")


def by_format(meaning: Metric, *names: str, unit: str | None = None) -> dict[str, Metric]:
    """The `meanings` of a harness's own metrics."""
    return {name: replace(meaning, name=name, unit=unit, said_by="format") for name in names}


def is_companion(name: str) -> bool:
    """Whether a column of this name is set aside when the metric is sought."""
    known = meaning(name)
    return known is not None and (known.kind != "quality" or plain(name) == "progress")


def in_unit(name: str, unit: str) -> Metric:
    """The meaning of a column whose unit another column gives. `ns/op` is a time, and `ops/s` is not."""
    if seconds := _SECONDS.get(re.sub(r"/(op|iter)$", "", unit.casefold())):
        return replace(TIME, name=name, unit=seconds, said_by="format")
    known = None if plain(name) == SCORE else meaning(name)
    if known is None:
        return Metric(name=name, unit=unit)
    return replace(known, unit=unit)
