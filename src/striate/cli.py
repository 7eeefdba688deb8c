"""The `striate` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from striate.errors import InputError
from striate.project import FOLDER_CONFIG, PACKAGE, ROOT
from striate.report import listing

STARTERS = {
    FOLDER_CONFIG: "config/config.yaml",
    Path("profiles/slurm/config.yaml"): "workflow/profiles/slurm/config.yaml",
}


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    try:
        if arguments[:1] == ["run"]:
            run(arguments[1:])
        options = parser().parse_args(arguments)
        if options.command == "init":
            init()
        elif options.command == "models":
            print(listing.models(options.configfile))
        else:
            print(listing.layers(options.model, options.configfile, options.images, options.all))
    except InputError as error:
        sys.exit(f"Error: {error}")


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="striate", description="How V1-like is this model?")
    version = f"striate {metadata.version('striate')}"
    parser.add_argument("--version", action="version", version=version)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("run", help="run the workflow here; every argument goes to Snakemake")
    commands.add_parser("init", help=f"write a commented {FOLDER_CONFIG} and a Slurm profile here")
    models = commands.add_parser("models", help="list the zoo")
    layers = commands.add_parser("layers", help="list a model's layers and the disk that they take")
    layers.add_argument("model")
    layers.add_argument("--images", type=int, default=515, help="default: NSD's 515")
    layers.add_argument("--all", action="store_true", help="every layer that can be chosen")
    for command in (models, layers):
        command.add_argument("--configfile", type=Path, help=f"default: {FOLDER_CONFIG}, if any")
    return parser


def run(arguments: Sequence[str]) -> None:
    from striate.config import loading

    # Snakemake reads these before the workflow starts, and would not say where one is wrong.
    files = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    files.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    for path in files.parse_known_args(arguments)[0].configfile:
        if not path.is_file():
            raise InputError(f"There is no config file {path}. Targets go before --configfile.")
        loading.read(path)
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    # Last, so that the system's own programs win. Jobs inherit it, on nodes that may lack them.
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), str(PACKAGE / "fallbacks")])
    os.execv(sys.executable, [*snakemake, *arguments])


def init() -> None:
    for path, source in STARTERS.items():
        if path.exists():
            print(f"{path} exists, and is left as it is.")
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((ROOT / source).read_bytes())
        print(f"Wrote {path}.")
    print(f"Edit {FOLDER_CONFIG}, then: striate run --cores all")
