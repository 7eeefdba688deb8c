"""Striate outside its checkout."""

import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import yaml
from projects import ROOT


def test_a_wheel_runs_the_workflow_in_any_folder(project, tmp_path):
    run = {"check": True, "text": True, "stdout": subprocess.PIPE}
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, **run)
    venv.create(tmp_path / "env")
    (packages,) = (tmp_path / "env").glob("lib/*/site-packages")
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python"]
    subprocess.run([*pip, "install", "--no-deps", *tmp_path.glob("*.whl")], **run)
    # Only the dependencies are borrowed: the path to the checkout is not followed from there.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    striate = tmp_path / "env/bin/striate"

    subprocess.run([striate, "init"], **run)
    assert Path("profiles/slurm/config.yaml").exists()
    starter = yaml.safe_load(Path("striate.yaml").read_text())
    Path("striate.yaml").write_text(yaml.safe_dump(starter | project.config))
    arguments = ["run", "--cores", "2", "--config", "models=net", "reference=null"]
    assert "1  net" in subprocess.run([striate, *arguments], **run).stdout
    where = "from striate.project import ROOT; print(ROOT)"
    assert str(packages) in subprocess.run([tmp_path / "env/bin/python", "-c", where], **run).stdout
    project.config |= {"models": ["net"], "reference": None}
    project.assert_scores_are_current()


def test_the_workflow_is_a_module_in_a_users_snakefile(project):
    project.config |= {"models": ["net"], "reference": None}
    Path("Snakefile").write_text(f"""
from striate.project import ROOT

module striate:
    snakefile: str(ROOT / "Snakefile")
    config: {project.config!r}

use rule * from striate as striate_*

rule mine:
    default_target: True
    input: "results/lab/V1/summary.tsv"
    output: "copy.tsv"
    shell: "cp {{input}} {{output}}"
""")
    subprocess.run([sys.executable, "-m", "snakemake", "--cores", "2"], check=True)
    assert Path("copy.tsv").read_text() == project.result("summary.tsv").read_text()
    project.assert_scores_are_current()


def test_conda_and_pip_get_the_same_versions():
    def pins(lines):
        return {re.sub(r"[-_]", "-", line.lower()) for line in lines}

    conda = yaml.safe_load((ROOT / "envs/striate.yaml").read_text())["dependencies"][-1]["pip"]
    assert pins(conda) <= pins((ROOT / "envs/constraints.txt").read_text().splitlines())


def test_scoring_and_extraction_import_with_the_numerical_libraries_alone():
    absent = ["timm", "torchvision", "PIL", "snakemake", "yaml", "matplotlib", "nibabel", "natsort"]
    absent += ["ot"]
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}))\n"
        "import importlib, pkgutil, striate.extraction.running, striate.metrics\n"
        "for module in pkgutil.walk_packages(striate.metrics.__path__, 'striate.metrics.'):\n"
        "    importlib.import_module(module.name)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_light_commands_and_the_snakefile_load_nothing_heavy():
    code = (
        "import sys, striate.cli, striate.report.captions\n"
        "from striate.workflow import ledger, origins, plan, scale, unfinished\n"
        "striate.cli.main(['models'])\n"
        "assert not {'torch', 'numpy', 'pandas', 'requests', 'snakemake'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_tables_and_figures_are_made_without_torch():
    code = (
        "import sys, striate, striate.figures.drawing, striate.report.check\n"
        "assert striate.load and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
