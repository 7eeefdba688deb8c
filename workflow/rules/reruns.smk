# Snakemake reruns a job when a file is newer, and trusts one whose input is missing. For the rules
# that have the parameter `origin`, Striate's ledger decides instead, by content. An input that is
# marked `ancient` must exist before such a job starts, but its content does not count.
from dataclasses import replace

import snakemake.dag
import snakemake.workflow
from snakemake.io import apply_wildcards

from striate.errors import first_few
from striate.project import ROOT
from striate.workflow import fingerprints
from striate.workflow.checksums import Checksums
from striate.workflow.ledger import Ledger, Task, rename_as_outdated


def has_origin(rule):
    return "origin" in rule.params.keys() and str(rule.script).startswith("../scripts/")


def root_of(rule):
    """The folder that holds the rule's logs/, and so its records/."""
    return Path(str(rule.log[0]).partition("{")[0].rpartition("/logs/")[0])


def task_of(job):
    root, origin = root_of(job.rule), job.params.origin
    script = fingerprints.script(ROOT / "workflow/scripts" / Path(job.rule.script).name)
    return Task(
        root=root,
        name=str(Path(job.log[0]).relative_to(root / "logs").with_suffix("")),
        origin=replace(origin, settings=fingerprints.digest([origin.settings, script])),
        inputs=[str(path) for path in job.input if not path.is_ancient],
        outputs=[str(path) for path in job.output],
    )


class ContentDAG(snakemake.dag.DAG):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.tasks, self.planned, self.skipped = {}, set(), set()
        self.has_started = False
        self.forced_by_user = set(self.forcefiles)  # Snakemake will add those of killed jobs
        own_rules = filter(has_origin, self.workflow.rules if self.workflow.is_main_process else [])
        self.ledger = Ledger(set(map(root_of, own_rules)), Checksums())

    @property
    def makes_files(self):
        """Not in a dry run, for a report, or in the process that runs a single job on a cluster."""
        run = self.workflow
        return run.is_main_process and run.executor_plugin and not (run.dryrun or run.touch)

    def due(self):
        """Striate's jobs that the targets need and that are not current."""
        if new := {x: task_of(x) for x in self.jobs if has_origin(x.rule) and x not in self.tasks}:
            self.tasks |= new
            self.ledger.add(new.values(), [new[job] for job in new if self.is_forced(job)])
        if "failed" in config:  # the run that started this one has just built the volatile models
            self.ledger.doubted.clear()
        current = self.ledger.current()
        done = {job for job, task in self.tasks.items() if task in current or self.finished(job)}
        needed = self.bfs(self.dependencies, *self.targetjobs, stop=done.__contains__)
        return self.tasks.keys() & set(needed)

    def is_forced(self, job):
        return job.rule in self.forcerules or not self.forced_by_user.isdisjoint(job.output)

    async def update_needrun(self, **options):
        if not self.workflow.is_main_process:
            return await super().update_needrun(**options)
        self.planned = self.due()
        if self.makes_files:
            self.ledger.restore()
        for job in self.jobs:
            self.reason(job).updated_input_run.clear()  # that job may have proved current since
        # While Snakemake decides about the other rules, it sees the due jobs as forced, the rest of
        # Striate's as finished, and none of them as following from an earlier job.
        depending, forcefiles = self.depending, self.forcefiles
        self.skipped = self.tasks.keys() - self.planned
        self.forcefiles = forcefiles.union(*(job.output for job in self.planned))
        self.depending = depending.copy()
        for job, later in depending.items():
            self.depending[job] = {x: files for x, files in later.items() if x not in self.tasks}
        try:
            await super().update_needrun(**options)
        finally:
            self.depending, self.forcefiles, self.skipped = depending, forcefiles, set()

    def finished(self, job):
        return job in self.skipped or super().finished(job)

    def register_running(self, jobs):
        super().register_running(jobs)
        if self.makes_files and jobs:
            if not self.has_started:
                self.has_started = True
                self.ledger.set_aside()
                self.set_aside_unrecorded()
            for job in jobs:
                for task in self.tasks_in(job if job.is_group() else [job]):
                    self.ledger.start(task)

    async def update_checkpoint_dependencies(self, jobs=None):
        """Called with each finished job. If its outputs are as before, later jobs drop out."""
        if not (jobs and self.makes_files):
            return await super().update_checkpoint_dependencies(jobs)
        for task in self.tasks_in(jobs):
            self.ledger.finish(task)
        self.ledger.restore()
        self.ledger.set_aside()
        self.planned -= set(jobs)
        is_updated = await super().update_checkpoint_dependencies(jobs)
        if self.due() == self.planned:
            return is_updated
        await self.postprocess()
        return True

    def cleanup_workdir(self):
        """Called once no more jobs will run."""
        if self.makes_files:
            self.ledger.close()
        super().cleanup_workdir()
        if self.ledger.disturbed:
            names = first_few(dict.fromkeys(self.ledger.disturbed))
            raise WorkflowError(f"{names} changed during the run. Run the same command again.")

    def tasks_in(self, jobs):
        return [self.tasks[job] for job in jobs if job in self.tasks]

    def set_aside_unrecorded(self):
        """Tables and figures of an earlier release, which are known by their job's log."""
        roots = {task.root for task in self.ledger.tasks if task.root.parts[0] == "results"}
        for own in (x for x in self.workflow.rules if has_origin(x) and root_of(x) in roots):
            names, logged = (found := glob_wildcards(own.log[0]))._fields, zip(*found)
            for values in logged if names else [()]:
                for pattern in [*own.output, *own.params.get("may_write", [])]:
                    path = apply_wildcards(pattern, dict(zip(names, values)))
                    is_result = (
                        Path(path).is_relative_to(root_of(own)) and Path(path).suffix != ".h5"
                    )
                    if is_result and path not in self.ledger.maker and Path(path).exists():
                        rename_as_outdated(path)

    def has_run_all_it_could(self):
        """Whether every job that is left waits for one that failed. Not so after Ctrl-C."""
        return self.planned <= set(self.bfs(self.depending, *self.workflow.scheduler.failed))


snakemake.workflow.DAG = ContentDAG
