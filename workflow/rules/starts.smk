# Makes starting a job cheap.
# Snakemake starts a new Python for each script, which then spends seconds on imports. Where that
# would be Snakemake's own Python on this machine, Striate's scripts fork from a warm one instead.
import threading
from contextlib import nullcontext

import snakemake.script
from snakemake.benchmark import benchmarked
from snakemake.scheduling.job_scheduler import JobScheduler

from striate.project import ROOT

# What Snakemake sets for a job.
THREAD_VARIABLES = [f"{x}_NUM_THREADS" for x in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")]
TMPDIR_VARIABLES = ["TMPDIR", "TMP", "TEMPDIR", "TEMP"]


class WarmScript(snakemake.script.PythonScript):
    def can_fork(self):
        folder = Path(self.path.get_path_or_uri(secret_free=True)).parent
        own_setup = [self.conda_env, self.container_img, self.env_modules, self.shadow_dir]
        return (
            sys.platform == "linux"  # on macOS, a fork after such imports may crash
            and folder.resolve() == (ROOT / "workflow/scripts").resolve()
            and workflow.is_main_process
            and workflow.local_exec
            and not self.resources.get("gpu_jobs")  # CUDA fails in a fork if an import started it
            and not any([*own_setup, shell._process_prefix, shell._process_suffix])
        )

    def execute_script(self, fname, edit=False):
        if not self.can_fork():
            return super().execute_script(fname, edit)
        from striate.workflow import warm

        environment = os.environ | dict.fromkeys(THREAD_VARIABLES, str(self.threads))
        if tmpdir := self.resources.get("tmpdir"):
            environment |= dict.fromkeys(TMPDIR_VARIABLES, tmpdir)
        warm.run(fname, environment, self.measure)

    def measure(self, pid):
        return benchmarked(pid, self.bench_record) if self.bench_record else nullcontext()


def look_again_later(scheduler, seconds):
    """With one timer. Snakemake adds one with each finished job, and each fires every second."""
    if hasattr(scheduler, "timer"):
        scheduler.timer.cancel()
    scheduler.timer = threading.Timer(seconds, scheduler._open_jobs.release)
    scheduler.timer.daemon = True  # or the run would wait for it at its end
    scheduler.timer.start()


snakemake.script.PythonScript = WarmScript
JobScheduler._schedule_reevalutation = look_again_later
