"""The rules of `lint`."""

from gate.lerobot.findings import LintRule

RULES = (
    METADATA := LintRule("DS000", "readable metadata"),
    FPS := LintRule("DS001", "frame rate"),
    VERSION := LintRule("DS002", "format version"),
    INDEXING := LintRule("DS003", "episode index"),
    PRESENCE := LintRule("DS004", "missing and stray shards"),
    STATISTICS := LintRule("DS005", "stored statistics"),
    NORMALIZATION := LintRule("DS006", "statistics for the normalisation"),
    TIMESTAMPS := LintRule("DS007", "timestamps"),
    ALIGNMENT := LintRule("DS008", "state and action alignment"),
    CONSTANT := LintRule("DS009", "constant dimensions"),
    SATURATION := LintRule("DS010", "clipped actions"),
    FINITE := LintRule("DS011", "non-finite values"),
    READABLE := LintRule("DS012", "readable shards"),
)
