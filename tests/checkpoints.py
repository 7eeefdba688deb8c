"""Checkpoints with random weights, laid out as the published files are."""

import argparse
import csv
import math
from pathlib import Path

import numpy as np
import torch

GOLDEN = Path(__file__).parent / "golden"
VONENET_ARCHS = {"vonealexnet": "alexnet", "voneresnet50": "resnet50", "vonecornets": "cornets"}
NAMES = (*VONENET_ARCHS, "cornet_s", "slip_vitb16")
VONENET_FLAGS = {
    "stride": 4,
    "simple_channels": 256,
    "complex_channels": 256,
    "k_exc": 25,
    "noise_mode": "neuronal",
    "noise_scale": 0.35,
    "noise_level": 0.07,
}
# A sample of what a SLIP file holds beside its visual tower.
SLIP_OTHER_SHAPES = {
    "module.logit_scale": (),
    "module.positional_embedding": (77, 512),
    "module.text_projection": (512, 512),
    "module.transformer.resblocks.0.attn.in_proj_weight": (1536, 512),
    "module.transformer.resblocks.0.ln_1.weight": (512,),
    "module.ln_final.weight": (512,),
    "module.image_mlp.layer1.bias": (4096,),
}


def published_shapes(name):
    """The shape under each key of the published checkpoint's `state_dict`."""
    with (GOLDEN / f"keys_{name}.tsv").open(newline="") as file:
        return {
            row["key"]: tuple(int(side) for side in row["shape"].split(",") if side)
            for row in csv.DictReader(file, delimiter="\t")
        }


def random_tensor(key, shape, generator):
    """Values that neither blow activations up nor let them die out."""
    if key.endswith("num_batches_tracked"):
        return torch.tensor(1000)
    is_gain = key.endswith(".weight") and len(shape) == 1
    if is_gain or key.endswith("running_var"):
        return 0.75 + 0.5 * torch.rand(shape, generator=generator)
    scale = 1 / math.sqrt(math.prod(shape[1:])) if len(shape) > 1 else 0.05
    if "vone_block" in key:
        scale /= VONENET_FLAGS["k_exc"] / 5  # leaves the signal above the noise
    return torch.randn(shape, generator=generator).mul_(scale)


def training_state():
    """What SLIP's script saves beside the weights. Its schedule of learning rates is NumPy's."""
    weight = torch.nn.Parameter(torch.ones(3))
    optimizer = torch.optim.AdamW([weight])
    weight.sum().backward()
    optimizer.step()
    optimizer.param_groups[0]["lr"] = np.linspace(3e-3, 1e-5, 5)[2]
    return {
        "optimizer": optimizer.state_dict(),
        "scaler": {"scale": 65536.0, "_growth_tracker": 0},
        "best_acc1": np.float32(40.5),
        "args": argparse.Namespace(model="SLIP_VITB16", ssl_mlp_dim=4096, betas=(0.9, 0.98)),
    }


def random_checkpoint(name, path):
    """Writes the same file every time for one of `NAMES`, and returns its path."""
    shapes = published_shapes(name)
    checkpoint = {"epoch": 1}
    if name in VONENET_ARCHS:
        checkpoint["flags"] = {"arch": VONENET_ARCHS[name], **VONENET_FLAGS}
    if name == "slip_vitb16":
        shapes |= SLIP_OTHER_SHAPES
        checkpoint |= training_state()
    generator = torch.Generator().manual_seed(0)
    state = {key: random_tensor(key, shape, generator) for key, shape in shapes.items()}
    torch.save({**checkpoint, "state_dict": state}, path)
    return path
