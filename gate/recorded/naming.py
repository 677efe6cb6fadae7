"""What a suite is called, and whether a change adds one or only gives an old one another name."""

import hashlib
import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from gate.git.workspace import Workspace
from gate.spec.history import DEFAULT_SUITE, HistoryOptions

_HISTORY = re.compile(r"""\bhistory(?:-branch)?(?::[ \t]*|[ =])["']?([\w./-]+)""")
"""An input or a flag, with its value."""


def suite_name(workspace: Workspace, options: HistoryOptions) -> str:
    """The projects of one repository must not be each other's baseline, so each working folder has its own."""
    return options.suite or _of_folder(_folder(workspace))


def is_added(
    workspace: Workspace, options: HistoryOptions, *, start: str, rules: Sequence[str], others: Collection[str]
) -> bool:
    """Whether the change is the first to name the history or the suite in its `rules`, and drops no other name.

    others: the suites that the history holds.
    """
    repository = workspace.repository

    def text(commit: str) -> str:
        blobs = repository.blobs(repository.files(commit, *rules).values())
        return b"\n".join(blobs.values()).decode(errors="replace")

    then, now = text(start), text(repository.head)
    words = [*filter(None, (options.folder, options.branch, options.suite))]
    if not options.suite and (folder := _folder(workspace)) != ".":
        words.append(folder)
    if not any(_names(now, word) and not _names(then, word) for word in words):
        return False
    histories = _HISTORY.findall(then)
    if any(_names(then, word) and not _names(now, word) for word in (*histories, *others) if word != DEFAULT_SUITE):
        return False
    unnamed = options.suite and _of_folder(_folder(workspace)) in others and not _names(then, "suite")
    if unnamed and len(_HISTORY.findall(now)) <= len(histories):
        return False
    deleted = repository.differing(start, repository.head, kinds="D")
    emptied = {str(folder) for name in deleted for folder in PurePosixPath(name).parents}
    return not any(_of_folder(one) in others and not repository.files(repository.head, one) for one in emptied)


def _names(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", text))


def _folder(workspace: Workspace) -> str:
    return workspace.repository.name(workspace.root) or "."


def _of_folder(folder: str) -> str:
    if folder == ".":
        return DEFAULT_SUITE
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9/_-]{0,99}", folder):
        return folder.replace("/", ".")
    return "folder-" + hashlib.sha256(folder.encode(errors="surrogateescape")).hexdigest()[:8]
