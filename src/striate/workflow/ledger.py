"""Which results are current: those whose settings, code and input files are the same in content.

Each finished job leaves a record of what it was made from. Times of files play no part, so the
records hold in a copy of the project. A result that they do not vouch for is renamed, so that
nobody takes it for current, and gets its name back if it proves current after all.
"""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from striate.errors import InputError
from striate.io.digests import digest
from striate.io.files import outdated, read_record, remove, write_record
from striate.workflow.checksums import Checksums


@dataclass(frozen=True)
class Origin:
    """What a job's result depends on, besides its script and the outputs of other jobs."""

    settings: Any = None  # values of the config, and digests of code that is imported by name
    files: Iterable[str | Path] = ()  # the user's, of which the content counts and not the name
    optional: Iterable[str] = ()  # outputs of other jobs, which it uses if they are current
    volatile: bool = False  # nobody can tell what it reads, so it runs every time
    bulky: bool = False  # its outputs are too large to read, and are known by what made them


@dataclass(eq=False)
class Task:
    """One job, as far as the ledger cares."""

    root: Path  # the folder whose records/ holds its record
    name: str
    origin: Origin
    inputs: list[str]
    outputs: list[str]
    files: dict[str, str | None] = field(default_factory=dict)  # checksums, as the run found them

    @classmethod
    def recorded(cls, root: Path, path: Path) -> Self:
        """A job of an earlier run, such as one for a model that this run leaves out."""
        record, name = read_record(path), str(path.relative_to(root / "records").with_suffix(""))
        origin = Origin(**{key: record[key] for key in ("settings", "files", "optional", "bulky")})
        return cls(root, name, origin, record["inputs"], list(record["outputs"]))

    @property
    def path(self) -> Path:
        return self.root / "records" / f"{self.name}.json"

    @cached_property
    def record(self) -> dict[str, Any]:
        with suppress(OSError, InputError, KeyError):
            return read_record(self.path)
        return {}

    def owns(self, path: str) -> bool:
        """A copied project's records may name files of the original, which must be left alone."""
        return Path(os.path.normpath(path)).is_relative_to(self.root)


class Ledger:
    def __init__(self, roots: Iterable[Path], checksums: Checksums) -> None:
        """`roots` are the folders that hold the records of earlier runs."""
        self.checksums = checksums
        self.tasks: set[Task] = set()  # of this run
        self.earlier = {task.path: task for task in earlier_tasks(roots)}
        self.maker: dict[str, Task] = {}
        self.seen: set[Task] = set()
        self.intact: set[Task] = set()  # whose outputs are those of their records
        self.doubted: set[Task] = set()  # volatile, and not yet run again
        self.forced: set[Task] = set()
        self.running: set[Task] = set()
        self.renamed: set[Task] = set()  # whose outputs may get their names back
        self.swept: set[Task] = set()  # whose outputs need no second look
        self.disturbed: list[str] = []  # files that changed while a job was reading them

    def add(self, tasks: Iterable[Task], forced: Collection[Task] = ()) -> None:
        """Jobs of this run, which take the place of earlier ones of the same name."""
        for task in tasks:
            self.tasks.add(task)
            self.earlier.pop(task.path, None)
            if task.origin.volatile:
                self.doubted.add(task)
            # Not the jobs that this run leaves out: an earlier run may have known more about them.
            if any(outdated(path).exists() for path in task.outputs):
                self.renamed.add(task)
        everyone = [*self.earlier.values(), *self.tasks]
        self.maker = {path: task for task in everyone for path in task.outputs}
        for task in set(everyone) - self.seen:
            self.seen.add(task)
            task.files = self.users_files(task)
            if task.record and self.has_recorded_outputs(task):
                self.intact.add(task)
        self.checksums.save()
        # Whatever reads bulky outputs is forced too, since it cannot tell whether they changed.
        while forced:
            self.forced.update(forced)
            bulky = {path for task in forced if task.origin.bulky for path in task.outputs}
            forced = [task for task in self.tasks if bulky & set(task.inputs)]

    def current(self) -> set[Task]:
        """The jobs that need not run."""
        survey = Survey(self, self.doubted | self.forced)
        return set(filter(survey.is_current, self.tasks))

    def start(self, task: Task) -> None:
        for path in {*task.outputs, *filter(task.owns, task.record.get("outputs", ()))}:
            remove(outdated(path))
            if path not in task.outputs:  # such as a figure that this run has nothing to show in
                remove(Path(path))
        task.path.unlink(missing_ok=True)
        self.running.add(task)
        if task not in self.doubted:  # or all that follows from it would be renamed at every run
            self.intact.discard(task)

    def finish(self, task: Task) -> None:
        for pending in (self.running, self.doubted, self.forced, self.intact, self.swept):
            pending.discard(task)
        now = self.users_files(task)
        changed = [path for path, checksum in task.files.items() if now[path] != checksum]
        self.disturbed += changed
        key, outputs = Survey(self).key(task), self.outputs_now(task)
        if changed or key is None or None in outputs.values():
            return
        task.record = {
            "key": key,
            "settings": task.origin.settings,
            "files": list(task.files),
            "optional": list(task.origin.optional),
            "bulky": task.origin.bulky,
            "inputs": task.inputs,
            "outputs": outputs,
        }
        task.path.parent.mkdir(parents=True, exist_ok=True)
        write_record(task.path, task.record)
        self.intact.add(task)

    def close(self) -> None:
        """At the end of a run, when the jobs that still count as running have failed."""
        self.intact -= self.running
        self.running.clear()
        self.swept.clear()
        self.set_aside()
        self.checksums.save()

    def set_aside(self) -> None:
        """Renames the results that are not known to be current."""
        survey = Survey(self)
        for task in {*self.earlier.values(), *self.tasks} - self.running - self.swept:
            if task.root.parts[0] == "results" and not survey.is_current(task):
                self.swept.add(task)
                paths = {*task.outputs, *task.record.get("outputs", ())}
                for path in filter(task.owns, paths):
                    if self.maker.get(path, task) is task and Path(path).exists():
                        rename_as_outdated(path)
                        self.renamed.add(task)

    def restore(self) -> None:
        """Gives back their names to the results that have proved current."""
        survey = Survey(self)
        for task in filter(survey.is_current, self.renamed - self.running):
            self.renamed.discard(task)
            self.swept.discard(task)
            for path in filter(task.owns, task.outputs):
                if (found := located(path)) != Path(path):
                    found.replace(path)

    def users_files(self, task: Task) -> dict[str, str | None]:
        return {str(path): self.checksums(path) for path in task.origin.files}

    def has_recorded_outputs(self, task: Task) -> bool:
        """Of a job that this run leaves out, the rest is still true if some were deleted."""
        now, recorded = self.outputs_now(task), task.record["outputs"]
        if task in self.tasks:
            return now == recorded
        return all(value in (None, recorded[path]) for path, value in now.items())

    def outputs_now(self, task: Task) -> dict[str, str | int | None]:
        measure = size if task.origin.bulky else self.checksums
        return {path: measure(located(path)) for path in task.outputs}


class Survey:
    """The state of all jobs at one moment. None stands for what is not known until a job runs."""

    def __init__(self, ledger: Ledger, doubted: Iterable[Task] = ()) -> None:
        self.ledger, self.doubted = ledger, set(doubted)
        self.keys: dict[Task, str | None] = {}

    def is_current(self, task: Task) -> bool:
        is_whole = task in self.ledger.intact and task not in self.doubted
        return is_whole and self.key(task) == task.record["key"]

    def key(self, task: Task) -> str | None:
        """A digest of everything that the job's result is made from."""
        if task not in self.keys:
            inputs = [self.content(path) for path in task.inputs]
            optional = [self.content(path) for path in task.origin.optional]
            parts = task.origin.settings, list(task.files.values()), inputs, optional
            self.keys[task] = None if None in inputs else digest(parts)
        return self.keys[task]

    def content(self, path: str) -> str | None:
        task = self.ledger.maker.get(path)
        if task is None:
            return self.ledger.checksums(path)
        if task.origin.bulky:  # so its readers stay current when it is deleted
            return self.key(task)
        if task in self.ledger.tasks:
            return task.record["outputs"][path] if self.is_current(task) else None
        # This run would not make it again, so it does not matter whether it still exists.
        return task.record["outputs"][path] if self.key(task) == task.record["key"] else None


def earlier_tasks(roots: Iterable[Path]) -> Iterable[Task]:
    for root in roots:
        for path in sorted((root / "records").rglob("*.json")):
            with suppress(InputError, KeyError):  # a damaged record vouches for nothing
                yield Task.recorded(root, path)


def rename_as_outdated(path: str | Path) -> None:
    remove(outdated(path))
    Path(path).replace(outdated(path))


def located(path: str) -> Path:
    return outdated(path) if not Path(path).exists() and outdated(path).exists() else Path(path)


def size(path: Path) -> int | None:
    return path.stat().st_size if path.exists() else None
