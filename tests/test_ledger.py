"""The rule for what is current, and the fingerprints that it rests on, without Snakemake."""

import os
import random
import shutil
from pathlib import Path

import pytest
import torch
from projects import NET, ROOT

from striate import InputError
from striate.config import loading
from striate.extraction import networks
from striate.extraction.identity import agree
from striate.io import users_code
from striate.models.recipe import Recipe
from striate.project import PACKAGE
from striate.workflow import checksums, fingerprints
from striate.workflow.checksums import Checksums
from striate.workflow.ledger import Ledger, Origin, Task
from striate.workflow.origins import Origins
from striate.workflow.plan import Plan

RESULTS = Path("results")
# Each job's inputs, in an order in which they can run. `layers` is bulky, and `model` volatile.
JOBS = {
    "brain": [],
    "model": [],
    "layers": ["model"],
    "rsa": ["layers", "brain"],
    "ridge": ["layers", "brain"],
    "summary": ["rsa", "ridge"],
    "figure": ["summary"],
}


class Toy:
    """A workflow whose every result spells out all that it was made from."""

    def __init__(self):
        self.settings = dict.fromkeys(JOBS, 0)
        for name in ("betas", "hidden"):
            Path(name).write_text("0")

    def made(self, job, read):
        own = {"brain": "betas", "model": "hidden"}.get(job)
        parts = [Path(own).read_text()[0]] if own else map(read, JOBS[job])  # the rest is ignored
        return f"{job}{self.settings[job]}({' '.join(parts)})"

    def truth(self, job):
        return self.made(job, self.truth)

    def run(self, target, failing=None):
        tasks = {job: self.task(job) for job in upstream(target)}
        ledger, ran = Ledger([RESULTS], Checksums()), []
        ledger.add(tasks.values())
        RESULTS.mkdir(exist_ok=True)

        def due(job):
            if tasks[job] in ledger.current():
                return set()
            return {job}.union(*map(due, JOBS[job]))

        ledger.restore()
        while (job := next((x for x in JOBS if x in due(target)), None)) is not None:
            ledger.set_aside()
            ledger.start(tasks[job])
            (RESULTS / job).unlink(missing_ok=True)
            ran.append(job)
            if job == failing:
                break
            (RESULTS / job).write_text(self.made(job, lambda x: (RESULTS / x).read_text()))
            ledger.finish(tasks[job])
            ledger.restore()
        ledger.close()
        return ran

    def task(self, job):
        files = ["betas"] if job == "brain" else []
        origin = Origin(self.settings[job], files, volatile=job == "model", bulky=job == "layers")
        return Task(RESULTS, job, origin, [f"results/{x}" for x in JOBS[job]], [f"results/{job}"])


def upstream(job):
    return {job}.union(*map(upstream, JOBS[job]))


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Toy()


@pytest.mark.parametrize("seed", range(25))
def test_no_sequence_of_edits_failures_and_deletions_leaves_an_outdated_result(toy, seed):
    choose = random.Random(seed)
    for _ in range(25):
        job, value = choose.choice(list(JOBS)), choose.choice("01")
        match choose.randrange(6):
            case 0:
                toy.settings[job] = value
            case 1:
                Path(choose.choice(["betas", "hidden"])).write_text(value + choose.choice("ab"))
            case 2:
                (RESULTS / job).unlink(missing_ok=True)
            case 3 if (RESULTS / job).exists():
                (RESULTS / job).write_text("cut")
        target = choose.choice(list(JOBS))
        failing = choose.choice([*JOBS, *[None] * 14])
        if failing not in toy.run(target, failing):
            assert (RESULTS / target).read_text() == toy.truth(target)
            assert set(toy.run(target)) <= {"model"}
        shown = {x: (RESULTS / x).read_text() for x in JOBS if (RESULTS / x).exists()}
        for job, text in shown.items():
            assert job not in upstream(target) or text == toy.truth(job)
            assert all(shown[x] in text for x in JOBS[job] if x in shown)


def test_a_job_whose_output_is_as_before_stops_the_rerun(toy):
    toy.run("figure")
    (RESULTS / "layers").unlink()
    Path("betas").write_text("0, saved again")
    assert toy.run("figure") == ["brain", "model"]


def test_a_failure_costs_no_result_that_is_current_again_later(toy):
    toy.run("figure")
    toy.run("figure", failing="model")
    assert {path.name for path in RESULTS.iterdir() if not path.suffix} == {"brain", "records"}
    assert toy.run("figure") == ["model"]
    assert not list(RESULTS.glob("*.outdated"))


def test_deleting_one_output_of_a_job_that_is_left_out_outdates_no_other(toy):
    RESULTS.mkdir()
    paths = [RESULTS / "kept", RESULTS / "deleted"]
    ledger, task = (
        Ledger([RESULTS], Checksums()),
        Task(RESULTS, "two", Origin(), [], [*map(str, paths)]),
    )
    ledger.add([task])
    for path in paths:
        path.write_text("1")
    ledger.finish(task)
    paths[1].unlink()
    toy.run("brain")
    assert paths[0].exists()


def test_a_file_that_changes_under_a_job_leaves_no_record(toy):
    ledger, task = Ledger([RESULTS], Checksums()), toy.task("brain")
    ledger.add([task])
    ledger.start(task)
    RESULTS.mkdir()
    for path in (Path("betas"), RESULTS / "brain"):
        path.write_text("1")
    ledger.finish(task)
    assert ledger.disturbed == ["betas"] and not ledger.current()


def test_the_records_of_a_copy_leave_the_originals_files_alone(toy, tmp_path):
    elsewhere = tmp_path / "scratch.h5"
    elsewhere.write_text("the original's")
    ledger = Ledger([RESULTS], Checksums())
    ledger.add(
        [task := Task(RESULTS, "layers", Origin(), [], [str(elsewhere), "results/../betas"])]
    )
    RESULTS.mkdir()
    ledger.finish(task)
    toy.run("layers")
    assert elsewhere.exists() and Path("betas").exists()


def test_a_checksum_sees_a_new_content_with_the_old_size_and_time(tmp_path, monkeypatch):
    monkeypatch.setattr(checksums, "SETTLED", -1)
    path, known = tmp_path / "betas", Checksums(tmp_path / "cache")
    path.write_text("old")
    before, status = known(path), path.stat()
    known.save()
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        path.write_text("new")
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert Checksums(tmp_path / "cache")(path) != before


@pytest.fixture
def library(tmp_path, monkeypatch):
    """Writes a library in the place of Striate's, and gives the files that a module imports."""

    def forget():
        for function in vars(fingerprints).values():
            getattr(function, "cache_clear", int)()

    def imported(statement):
        files = {"__init__": "", "a/__init__": "", "a/start": statement, "a/near": "", "top": ""}
        for name, text in (files | {"b/__init__": "import striate.top", "b/far": ""}).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / f"{name}.py").write_text(text)
        found = fingerprints.imported(["a.start"])
        return {str(path.relative_to(tmp_path).with_suffix("")) for path in found}

    monkeypatch.setattr(fingerprints, "PACKAGE", tmp_path)
    forget()
    yield imported
    forget()


@pytest.mark.parametrize(
    ("statement", "more"),
    [
        ("import os, striate.top as t", {"top"}),
        ("from . import near", {"a/near"}),
        ("from .near import name", {"a/near"}),
        ("def f():\n  from ..b.far import name", {"b/far", "b/__init__", "top"}),
        ("from striate.b import name", {"b/__init__", "top"}),
        ("from striate import top, name", {"top"}),
        ("if TYPE_CHECKING:\n  import striate.top\nelse:\n  from . import near", {"a/near"}),
    ],
)
def test_every_kind_of_import_is_followed(library, statement, more):
    assert library(statement) == {"__init__", "a/__init__", "a/start"} | more


def test_an_unknown_module_is_an_error(library):
    with pytest.raises(ModuleNotFoundError, match="'gone'"):
        library("from striate.gone import name")
    with pytest.raises(ModuleNotFoundError, match=r"'a\.strat'"):
        fingerprints.code("a.strat")


def test_a_misspelt_model_of_striates_is_named_at_the_start():
    zoo = {"mine": {"source": "striate", "id": "hmx:Hmax"}}
    with pytest.raises(InputError, match=r"'mine'.*no model 'hmx:Hmax'"):
        loading.load({"models": ["mine"], "zoo": zoo})


def test_the_code_of_metrics_and_readers_is_no_part_of_a_networks_activations():
    modules = fingerprints.imports(ROOT / "workflow/scripts/extract.py")
    files = fingerprints.imported([*modules, "extraction.networks", "models.sources.timm"])
    assert not {"datasets", "metrics", "inference", "figures", "report"} & {
        path.relative_to(PACKAGE).parts[0] for path in files
    }


@pytest.fixture(autouse=True)
def without_the_tests_own_modules(monkeypatch):
    """In a job, the only files that are loaded but not installed are the model's."""
    every = users_code.users_modules

    def models_own(place):
        return [x for x in every(place) if x.__name__ == "striate_user_net"]

    monkeypatch.setattr("striate.extraction.identity.users_modules", models_own)


def identity(name="net.pt", earlier=None, **changes):
    model = networks.Extractor.obtain(Recipe.of(NET | {"weights": name} | changes))
    return model.identify({"": earlier})[""]  # its one setting's


def test_an_identity_follows_one_weight_and_not_the_name_of_its_file(project):
    first = identity()
    shutil.copy("net.pt", "copy.pt")
    assert identity("copy.pt") == first
    state = torch.load("net.pt")
    state["0.weight"][0, 0, 0, 0] *= 1 + 1e-6
    torch.save(state, "net.pt")
    assert identity(earlier=first)["tensors"] != first["tensors"]


def test_a_probe_allows_for_rounding_but_sees_what_is_neither_tensor_nor_code(project):
    Path("net.py").write_text("""
import os, torch

class Power(torch.nn.Module):
    def forward(self, x):
        return x.abs() ** float(os.environ["POWER"])
""")
    settings = {"id": "net.py:Power", "weights": None}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POWER", "0.5")
        first = identity(**settings)
        patch.setenv("POWER", "0.500001")
        assert identity(**settings) != first == identity(earlier=first, **settings)
        assert identity(earlier={"probe": {"output": [[1.0]]}}, **settings)["units"]
        patch.setenv("POWER", "0.501")
        assert not agree(identity(earlier=first, **settings)["probe"], first["probe"])


@pytest.mark.parametrize(
    "source",
    [
        "def build(): return nn.Hardtanh(0, float(os.environ['VALUE']) * 1000)",
        "LIMIT = {'top': float(os.environ['VALUE']) * 1000}\ndef build(): return nn.Tanh()",
    ],
)
def test_an_identity_follows_settings_that_no_probe_reaches(project, monkeypatch, source):
    Path("net.py").write_text(f"import os\nfrom torch import nn\n{source}")
    found = []
    for value in "121":
        monkeypatch.setenv("VALUE", value)
        found.append(identity(id="net.py:build", weights=None))
    assert found[0] == found[2] != found[1] and found[0]["probe"] == found[1]["probe"]


@pytest.mark.parametrize("change", ["weights", "code"])
def test_a_model_that_changes_before_its_extraction_is_refused(project, change):
    first = identity()
    if change == "weights":
        project.train("net.pt", 1)
    else:
        Path("net.py").write_text(Path("net.py").read_text().replace("ReLU", "ELU"))
    with pytest.raises(InputError, match="not the model that it was when the run began"):
        networks.Extractor.obtain(Recipe.of(NET)).require_unchanged({"": first})


def test_of_a_series_only_the_first_step_is_built_at_every_run(project):
    for step in (1, 2):
        project.train(f"ck{step}.pt", step)
    Path("hub").mkdir()
    zoo = {
        "run": NET | {"weights": "ck{step}.pt"},
        "local": {"source": "transformers", "id": "hub"},
    }
    study = Plan(loading.load({"models": ["run", "local", "resnet18"], "zoo": zoo}))
    origins = Origins(study)
    assert [x for x in study.models if origins.weights(x).volatile] == ["run_step1", "local"]
    assert origins.first_step("run_step2") == ["run_step1"]
