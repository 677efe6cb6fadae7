"""What a reader refuses to hold. docs/limits.md states these figures."""

from gate.errors import GateError

MB = 2**20

ALTERNATIVES = 1_000
PATTERN_LENGTH = 4_096
FILES = 100_000
ROWS = 50_000_000
COUNTED_ROWS = 10_000_000
TEST_CASES = 1_000_000
CELLS = 50_000_000
COLUMNS = 2_000
ARMS = 1_000
VALUE_BYTES = 128 * MB
CSV_LINE_BYTES = 16 * MB
XML_TAG_BYTES = 32 * MB
XML_DEPTH = 100
EXPANSION = 200
FREE_EXPANSION = 64 * MB


def check(found: int, most: int, what: str, place: str) -> None:
    if found > most:
        raise GateError(f"{place}: more than the limit of {most:,} {what}. Split the input, or narrow the glob.")


def unpacked(size: int) -> int:
    """The bytes to which a compressed file of this size may expand."""
    return FREE_EXPANSION + EXPANSION * size
