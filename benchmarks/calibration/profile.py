"""How often `profile` sees competing actions, where there are none and where there are."""

from statistics import mean

from benchmarks.calibration.simulation import table
from benchmarks.robot_data import demonstrations
from gate.lerobot.profile import ProfileSettings, profile

NOISES = ("Gaussian", "t(8)", "t(5)", "t(3)", "uniform", "exponential", "state-dependent", "autocorrelated")
WIDTHS, SEEDS = (1, 2, 6), 10


def row(noise: str, gap: float) -> list[str]:
    cells, claims = [], 0
    for width in WIDTHS:
        runs = [
            profile(*demonstrations(noise, gap=gap, width=width, seed=seed), ProfileSettings()) for seed in range(SEEDS)
        ]
        shares = [100 * reading.multimodal for run in runs for reading in run.readings]
        cells.append(f"{mean(shares):.1f} ({min(shares):.1f} to {max(shares):.1f})")
        claims += sum(run.multimodal for run in runs)
    return [noise, f"two, {gap} apart" if gap else "one", *cells, f"{claims} of {SEEDS * len(WIDTHS)}"]


def section() -> str:
    header = ["noise", "modes", *(f"{width}-D action" for width in WIDTHS), "datasets called multimodal"]
    rows = [row(noise, 0) for noise in NOISES]
    rows += [row(noise, gap) for noise in ("Gaussian", "t(3)") for gap in (4, 6, 10)]
    return (
        "## `profile`\n\n"
        f"The percentage of neighbourhoods that split in two, at the default settings: the mean and range\n"
        f"over {SEEDS} generated datasets of 9,000 frames and both embeddings. With one mode, each is a false alarm,\n"
        "and the target is at most 7%. The distance between two modes is in units of the noise's scale.\n\n"
        f"{table(header, rows, labels=2)}"
    )
