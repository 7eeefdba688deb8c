from dataclasses import asdict
from pathlib import Path

from striate.workflow.job import job
from striate.compute.devices import choose_device
from striate.io import torch_files
from striate.io.digests import digest
from striate.io.files import sha256, write_record
from striate.studies.scale import letters, presets
from striate.studies.scale.training import train
from striate.workflow.fingerprints import code

with job(snakemake):
    config, weights = snakemake.config, Path(snakemake.output.weights)
    # The user's letters are no input, or new ones would train anew. But bad ones must stop it now.
    if folder := presets.folder(config["scale"], "hangul"):
        letters.read_pairs(folder)
    setup = presets.setup(config["scale"], snakemake.wildcards.model)
    checkpoint = weights.with_suffix(".checkpoint")
    key = digest([asdict(setup), code("studies.scale.training"), sha256(snakemake.input.digits)])
    digits = torch_files.read(snakemake.input.digits)
    record = train(setup, digits, choose_device(config["device"]), checkpoint, key)
    torch_files.write(weights, {"setup": record["setup"], "state": record.pop("state")})
    write_record(snakemake.output.record, record)
    checkpoint.unlink(missing_ok=True)
