"""What a metric's name says about which way is better."""

import re

_COSTS = re.compile(
    # Errors and distances.
    r"err|error|loss|regret|residual|deviation|drift|offset|gap|bias|variance|std|stddev|dist|distance|divergence"
    r"|[nr]?mse|nrmse|rmsd|rmsle|mae|s?mape|mase|ate|rpe|ape|(min)?[af]de|epe|mpjpe|absrel|chamfer|hausdorff"
    r"|wer|cer|ter|der|eer|fpr|fnr|fdr|ece|brier|crps|logloss|nll|entropy|perplexity|ppl|bpb|bpc|kl|kld|fid|fvd|lpips"
    # Time, effort and resources.
    r"|time|latency|duration|delay|lag|wait|overhead|jitter|makespan|ttft|ttfb|tpot|itl|rtf"
    r"|ns|us|ms|millis|millisecond|sec|second|minute|hour"
    r"|step|timestep|turn|iter|iteration|attempt|retry|retries|call|length|len|token|rank"
    r"|cost|price|usd|dollar|spend|energy|power|joule|watt|kwh|fuel|effort|torque|force|jerk|slip|overshoot"
    r"|memory|mem|ram|vram|rss|byte|[kmg]i?b|size|flop|usage"
    # Bad outcomes.
    r"|fail|failed|failure|crash|crashed|fault|exception|timeout|timed|truncated|oom|invalid|incorrect|wrong|bug"
    r"|exit|exitcode|returncode|retcode"
    r"|mistake|miss|missed|missing|mismatch|false|flaky|regression|penalty|violation|infraction|risk"
    r"|collision|collided|fall|fell|drop|dropped|stuck|offroad|intervention|takeover|disengagement"
    r"|hallucination|hallucinated|toxicity|toxic|harm|harmful|harmfulness|unsafe|refusal|refused"
    r"|jailbreak|jailbroken|attack|asr|leak|leaked|leakage|vulnerability|vulnerabilities"
)
_GAINS = re.compile(
    r"success|successful|succeeded|pass|passed|correct|correctness|resolved|solved|win|won|score|reward|return"
    r"|acc|accuracy|match|em|f|precision|recall|auc|auroc|iou|miou|map|ndcg|mrr|bleu|chrf|rouge|throughput"
)
_THROUGHPUT = re.compile(r"\b((step|token|iteration|call)s? )?per (s|sec|second|minute|hour)\b")
_GAIN_OF_A_PART = re.compile(rf"\b(step|turn|call|token|attempt) (?=({_GAINS.pattern})\b)")


def sounds_like_cost(metric: str) -> bool:
    """True for `MSELoss` and `steps_to_success`; not for `steps_per_second` or `step_accuracy`."""
    return _named(_COSTS, metric)


def sounds_like_gain(metric: str) -> bool:
    return _named(_GAINS, metric)


def _named(kind: re.Pattern[str], metric: str) -> bool:
    spaced = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", metric)).lower()
    words = _GAIN_OF_A_PART.sub("", _THROUGHPUT.sub("throughput", spaced)).replace("return code", "exit").split()
    return any(
        kind.fullmatch(form) for word in words for form in (word, word.removesuffix("s"), word.removesuffix("es"))
    )
