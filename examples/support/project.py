"""Make a git repository of the support bot, with twelve recorded commits: `python examples/support/project.py DIR`."""

import os
import random
import subprocess
import sys
from pathlib import Path

from generate import write

import gate

FORGETS = [0.5] * 6 + [0.02] * 6
"""How often the bot of each commit forgets the policy. The seventh commit mends it."""


def git(*arguments: str) -> None:
    author = ["-c", "user.name=example", "-c", "user.email=example@example.invalid", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *author, *arguments], check=True, stdout=subprocess.DEVNULL)


def main(folder: Path) -> None:
    if folder.exists():
        sys.exit(f"{folder} exists. Name a new folder.")
    (folder / "out").mkdir(parents=True)
    os.chdir(folder)
    git("init", "--initial-branch", "main")
    Path(".gitignore").write_text("/out/\n")
    rng = random.Random(2)
    for version, forgets in enumerate(FORGETS, 1):
        Path("prompt.txt").write_text(f"Answer questions about returns. This is version {version}.\n")
        git("add", ".")
        git("commit", "--message", f"Write version {version} of the prompt")
        write(Path("out/bot.csv"), forgets, 1.0, rng)
        gate.record("out/bot.csv", metric="success", history="out/history")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
