"""What a model is once it is built: its tensors, the user's code, and its output for a probe.

A function may read any file to build its model, so only the model itself can tell whether it is
still the same.
"""

import hashlib
import sys
import sysconfig
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image

from striate.extraction import running
from striate.models.layers import Layer, capture
from striate.models.loading import Model
from striate.project import PACKAGE, ROOT
from striate.workflow import fingerprints

PROJECTIONS = 4  # of each layer's output
ROUNDING = 1e-4  # of its length: what another processor or build of torch may move them by


def identify(
    model: Model, layers: list[Layer], earlier: dict[str, Any] | None = None
) -> dict[str, Any]:
    """The probe of an `earlier` identity is kept if the new one differs only by rounding."""
    outputs = probe(model, layers)
    if earlier and agree(outputs, earlier["probe"]):
        outputs = earlier["probe"]
    return {
        "tensors": tensors(model),
        "code": users_code(model),  # after the probe, during which it may import more
        "preprocessing": vars(model.preprocessing),
        "probe": outputs,
    }


def has_changed(model: Model, earlier: dict[str, Any]) -> bool:
    """Weights that are computed may be rounded otherwise on this machine."""
    if tensors(model) == earlier["tensors"]:
        return False
    with running(model.module, "cpu"):
        layers = model.layers()
    return not agree(probe(model, layers), earlier["probe"])


def tensors(model: Model) -> str:
    checksum = hashlib.sha256()
    for name, tensor in [*model.module.state_dict().items(), *model.module.named_buffers()]:
        if isinstance(tensor, torch.Tensor) and not torch.nn.parameter.is_lazy(tensor):
            values = tensor.dequantize() if tensor.is_quantized else tensor.to_dense()
            checksum.update(f"{name} {tensor.dtype} {tuple(tensor.shape)}".encode())
            checksum.update(
                values.detach().cpu().reshape(-1).contiguous().view(torch.uint8).numpy().data
            )
    return checksum.hexdigest()


def users_code(model: Model) -> list[str]:
    """Digests of the loaded Python files that hold the model's function or are not installed."""
    if model.recipe.source != "python":
        return []
    package = "" if model.recipe.source_file else model.recipe.id.partition(":")[0].split(".")[0]
    installed = [Path(sysconfig.get_path("stdlib")).resolve(), PACKAGE, ROOT / "workflow"]

    def is_users(name: str, path: Path) -> bool:
        is_packaged = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        is_installed = is_packaged or any(map(path.is_relative_to, installed))
        return name.partition(".")[0] == package or not is_installed

    loaded = {
        name: Path(file).resolve()
        for name, module in [*sys.modules.items()]
        if isinstance(file := getattr(module, "__dict__", {}).get("__file__"), str)
        and name not in ("__main__", "__mp_main__", "sitecustomize", "usercustomize")
    }
    files = {path for name, path in loaded.items() if path.suffix == ".py" and is_users(name, path)}
    return sorted(fingerprints.source(path) for path in files if path.is_file())


def probe(model: Model, layers: list[Layer]) -> dict[str, list[list[float]]]:
    """For each layer and probe image: the length of the output, and its random projections."""
    random, outputs = np.random.RandomState(0), {}  # whose numbers no release of NumPy changes
    noises = (random.randint(0, 256, (side, side, 3), np.uint8) for side in (12, 200))
    images = torch.stack([model.preprocessing(Image.fromarray(noise)) for noise in noises])
    with running(model.module, "cpu"):
        captured = capture(model.module, layers, images)
    for name, values in captured.items():
        rows = values.double().nan_to_num(0, 0, 0).numpy()
        signs = random.randint(0, 2, (PROJECTIONS, rows.shape[1]), np.int8) * 2 - 1
        outputs[name] = np.column_stack([np.linalg.norm(rows, axis=1), rows @ signs.T]).tolist()
    return outputs


def agree(probe: dict[str, Any], other: dict[str, Any]) -> bool:
    return list(probe) == list(other) and all(
        np.allclose(row, other_row, rtol=0, atol=ROUNDING * row[0])
        for name in probe
        for row, other_row in zip(probe[name], other[name], strict=True)
    )
