"""The `striate` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from striate.errors import InputError
from striate.project import FOLDER_CONFIG, PACKAGE, ROOT
from striate.report import listing

STARTERS = {
    FOLDER_CONFIG: "config/config.yaml",
    Path("profiles/slurm/config.yaml"): "workflow/profiles/slurm/config.yaml",
}
FILES = f"default: {FOLDER_CONFIG}, if there is one"


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    try:
        if arguments[:1] == ["run"]:
            run(arguments[1:])
        options = parser().parse_args(arguments)
        match options.command:
            case "init":
                init()
            case "check":
                check(users_config(options.configfile, options.config))
            case "datasets":
                print(listing.datasets())
            case "models":
                print(listing.models(users_config(options.configfile)))
            case "layers":
                config = users_config(options.configfile)
                print(listing.layers(options.model, config, options.images, options.all))
    except InputError as error:
        sys.exit(f"Error: {error}")


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="striate", description="How V1-like is this model?")
    version = f"striate {metadata.version('striate')}"
    parser.add_argument("--version", action="version", version=version)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("run", help="run the workflow here; every argument goes to Snakemake")
    commands.add_parser("init", help=f"write a commented {FOLDER_CONFIG} and a Slurm profile here")
    check = commands.add_parser("check", help="read all data, and say what was understood")
    check.add_argument("--config", nargs="*", default=[], metavar="KEY=VALUE", help="as for `run`")
    commands.add_parser("datasets", help="list the data sets that can be run by name")
    models = commands.add_parser("models", help="list the zoo")
    layers = commands.add_parser("layers", help="list a model's layers and the disk that they take")
    layers.add_argument("model")
    layers.add_argument("--images", type=int, default=515, help="default: NSD's 515")
    layers.add_argument("--all", action="store_true", help="every layer that can be chosen")
    check.add_argument(
        "--configfile", "--configfiles", type=Path, nargs="+", default=[], help=FILES
    )
    for command in (models, layers):
        command.add_argument("--configfile", type=Path, action="append", default=[], help=FILES)
    return parser


def users_config(files: Sequence[Path], keys: Sequence[str] = ()) -> dict[str, Any]:
    """As the workflow gets it. Each of the `keys` is KEY=VALUE."""
    if not files and FOLDER_CONFIG.exists():
        files = [FOLDER_CONFIG]
    for path in files:
        if not path.is_file():
            raise InputError(f"There is no config file {path}. Targets go before --configfile.")
    if not files and not keys:
        return {}
    from striate.config import loading  # slower to import than the listings are to print

    return loading.merged([*map(loading.read, files), *map(loading.read_key, keys)])


def check(config: dict[str, Any]) -> None:
    from striate.config import loading
    from striate.config.study import Study

    study = Study(loading.load(config))
    from striate.api.check import check  # slow to import

    print(check(study))


def run(arguments: Sequence[str]) -> None:
    own = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    own.add_argument("--configfile", "--configfiles", nargs="*", type=Path, default=[])
    own.add_argument("--cores", "-c", "--jobs", "-j", nargs="?", const="all", dest="cores")
    own.add_argument("--profile", "--executor", "-e", default=os.getenv("SNAKEMAKE_PROFILE"))
    options = own.parse_known_args(arguments)[0]
    # Snakemake reads these before the workflow starts, and would not say where one is wrong.
    users_config(options.configfile)
    if not (options.cores or options.profile):
        arguments = ["--cores=all", *arguments]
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
    print(f"Edit {FOLDER_CONFIG}, then: striate check, and striate run")
