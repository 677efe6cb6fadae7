"""One gate's history, as the change under test meets it."""

import posixpath
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gate.errors import GateError, NotComparable, listing
from gate.git import base
from gate.git.repository import CannotTell
from gate.git.workspace import Workspace
from gate.recorded import naming, store
from gate.recorded.covered import WORKFLOWS, Covered
from gate.recorded.lineage import RECENT, Lineage
from gate.recorded.store import Store
from gate.session import Session
from gate.sources.covers import covers_of, from_top, worded
from gate.sources.folder import POINTER
from gate.sources.globs import under
from gate.sources.located import split
from gate.spec.gate import DEFAULT_GATE_FILE, GateFile
from gate.spec.history import HistoryOptions
from gate.spec.policy import Policy

PROOF = "history"
_RECORDS = ("*/runs/??/*-*.json", "*/items/????????????????.json")


class Suite:
    def __init__(self, session: Session, options: HistoryOptions, file: GateFile, policy: Policy) -> None:
        self.workspace, self.options, self.policy = session.workspace, options, policy
        self._file, self._config = file, session.ask.options.config or DEFAULT_GATE_FILE
        self._may_have_source = session.filed
        if file.evidence:
            raise GateError(f"a history holds result files, not {file.evidence} evidence. Leave it out.")

    @cached_property
    def name(self) -> str:
        return naming.suite_name(self.workspace, self.options)

    @cached_property
    def start(self) -> str:
        """The commit that the change was made on. In GitHub's merge of a pull request, that is its base."""
        self.workspace.whole_history("which recorded runs came before this change")
        return self.workspace.base.fork if self.workspace.change else self.workspace.commit("base")

    @cached_property
    def lineage(self) -> Lineage:
        start = self.start
        return Lineage(store_of(self.workspace, self.options), self.workspace.repository, start)

    @property
    def accepted(self) -> bool:
        return self.workspace.labelled(self.policy.label)

    @property
    def by_label(self) -> str:
        return f"have a maintainer add the label `{self.policy.label}`"

    @cached_property
    def covers(self) -> list[str]:
        """As they are given now."""
        return covers_of(self.workspace, self.policy.covers)

    def covered(self, results: Iterable[Path] = (), *, as_base: bool = True) -> Covered:
        """The change may have narrowed `covers`, so what its base recorded counts as well."""
        recorded = [covers for run in self.lineage.latest for covers in run.every_covers] if as_base else []
        policy = self.policy
        always = [*self._rules, *from_top(self.workspace, policy.datasets or ())]
        pinned = (policy.split, policy.decision, policy.plan, policy.models, *(policy.manifests or ()))
        always += self._in_any_source(filter(None, pinned))
        outputs = [*self._records, *self.workspace.names(results)]
        return Covered(self.workspace.repository, [*filter(None, recorded), self.covers], always, outputs)

    def unaffected(self) -> str | None:
        """Why the change needs no evaluation, from its diff alone. None if it does need one."""
        workspace = self.workspace
        if not (self.covers and self._is_a_change()):
            return None
        self.verify_rules()
        self.lineage.store.recordings(self.consulted)  # A damaged record gives no pass, of any kind.
        covered, tree = self.covered(), workspace.tree
        covered.require_matches(self.covers)
        if not all(any(run.every_covers) for run in self.lineage.latest):
            return None  # The base covers everything.
        # What a job leaves lying in the checkout of a pull request is no part of it.
        local = tree.changed if workspace.change else tree.uncommitted
        strays = {name for name in local if not workspace.is_output(name)}
        edited = {*workspace.repository.differing(self.start, tree.commit), *strays & tree.changed}
        if covered.changed(self.start, tree.commit) or covered.among(strays) or under(edited, self._results):
            return None
        files = listing(sorted(edited | strays), most=3) or "no file"
        return (
            f"This change needs no evaluation: since commit {self.start[:12]} it touches {files}, and not the "
            f"gate's rules, its data or anything in {worded(self.covers)}."
        )

    def verify_rules(self) -> list[str]:
        """A change may not drop the best level from view. Gives what the label has accepted."""
        if not self.workspace.change:
            return []
        workspace, edits = self.workspace, []
        altered = under(
            workspace.repository.differing(self.start, workspace.repository.head, kinds="DMT"), self._records
        )
        if altered:
            edits.append(f"alters the history ({listing(sorted(altered), most=2)})")
        if self._anchor_moved():
            edits.append(
                f"accepts a loss by an anchor at {self.options.anchor}, which the base's run was not recorded with"
            )
        if edits and not self.accepted:
            raise NotComparable(f"this change {' and '.join(edits)}. Undo that, or {self.by_label}.", proof=PROOF)
        return [f"The label `{self.policy.label}` allows that this change {edit}." for edit in edits]

    @cached_property
    def anchor(self) -> str | None:
        """The last commit that the anchor shares with the base."""
        if not self.options.anchor:
            return None
        repository, commit = self.workspace.repository, self.workspace.commit(self.options.anchor)
        shared = repository.fork_point(commit, self.start)
        if self.workspace.change and shared != commit and repository.holds(repository.head, commit):
            raise GateError(
                f"the anchor {self.options.anchor} is a commit of this change, which a squash or a rebase would drop. "
                f"Name one of the base, such as {self.start[:12]}."
            )
        if not shared:
            raise GateError(f"the anchor {self.options.anchor} is no commit of this branch. Name one that is.")
        return shared

    @cached_property
    def consulted(self) -> list[str]:
        """The recorded commits that are read, the latest first."""
        commits = [one for place, one in enumerate(self.lineage.commits) if place < RECENT or self.in_view(one)]
        return self.lineage.sampled(commits) if commits else []

    def in_view(self, commit: str) -> bool:
        """Whether the look back reaches an ancestor."""
        return not self.anchor or commit in self._since_anchor

    @cached_property
    def _since_anchor(self) -> set[str]:
        return self.lineage.since(str(self.anchor))

    def is_new(self) -> bool:
        """Whether the change adds the suite, and so can have no baseline."""
        if not self.workspace.change or self.lineage.store.runs:
            return False
        rules, others = [*WORKFLOWS, *self._rules], self.lineage.store.suites()
        return naming.is_added(self.workspace, self.options, start=self.start, rules=rules, others=others)

    def _is_a_change(self) -> bool:
        """The default branch evaluates every time, and a checkout without the change does not show its diff."""
        workspace = self.workspace
        if workspace.change:
            return not base.left_out(workspace.repository, workspace.change)
        repository, tip = workspace.repository, workspace.default_tip
        return bool(tip and not workspace.push and not repository.holds(tip, repository.head))

    def _anchor_moved(self) -> bool:
        """Only a later anchor hides anything."""
        stated = {run.anchor for run in self.lineage.latest}
        if not self.anchor or not stated or self.options.anchor in stated or self._is_the_bases_anchor():
            return False
        later = set()
        for ref in filter(None, stated):
            try:
                later.add(self.workspace.repository.fork_point(self.workspace.commit(ref), self.anchor))
            except CannotTell:
                continue
        return self.anchor not in later

    def _is_the_bases_anchor(self) -> bool:
        """The base's gate file may state it before the base has a run."""
        name = self.workspace.spelled(self.workspace.root / self._config)
        with suppress(GateError):
            if name and (text := self.workspace.repository.read(self.start, name)):
                from gate.spec.gate_file import parse

                history = parse(text, name).history
                return bool(history and history.anchor == self.options.anchor)
        return False

    @cached_property
    def _rules(self) -> list[str]:
        paths = (self.workspace.root / name for name in (self._config, DEFAULT_GATE_FILE, POINTER))
        return list(filter(None, map(self.workspace.spelled, paths)))

    @cached_property
    def _records(self) -> list[str]:
        folder = self.options.folder and self.workspace.spelled(self.workspace.root / self.options.folder)
        return [posixpath.normpath(f"{folder}/{glob}") for glob in _RECORDS] if folder else []

    @cached_property
    def _results(self) -> list[str]:
        globs = [split(pattern, self.workspace.root)[1] for pattern in self._file.patterns]
        return self._in_any_source(
            [*globs, *(one if isinstance(one, str) else one.glob for one in self._file.arms.values())]
        )

    def _in_any_source(self, globs: Iterable[str]) -> list[str]:
        """The source folder need not exist before the evaluation has run, so these match in any folder."""
        globs = list(globs)
        anywhere = [f"*/{posixpath.normpath(glob)}" for glob in globs] if self._may_have_source else []
        return [*from_top(self.workspace, globs), *anywhere]


def store_of(workspace: Workspace, options: HistoryOptions) -> Store:
    if options.branch:
        shelf = store.of_branch(workspace.repository, options.branch)
    else:
        shelf = store.of_folder(workspace, str(options.folder))
    return Store(shelf, naming.suite_name(workspace, options))
