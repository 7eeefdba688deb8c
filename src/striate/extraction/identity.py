"""What a model is once it is built: its tensors, settings and code, and its output for probes.

A function may read any file to build its model, so only the model itself can tell whether it is
still the same.
"""

import hashlib
import os
from pathlib import Path
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np
import torch
from PIL import Image

from striate.extraction.running import running
from striate.io import digests
from striate.io.users_code import users_modules
from striate.models import torchscript
from striate.models.layers.tracing import Layer, capture
from striate.models.loading import Model

PROJECTIONS = 4  # of each layer's output
# How far another processor or build of torch may move them, as a share of the output's length:
ROUNDING = 1e-4  # as a rule
COARSE_ROUNDING = 2e-2  # in half precision, or after a threshold
DEEPEST = 4  # levels of lists and dicts


def identify(model: Model, earlier: dict[str, Any] | None = None) -> dict[str, Any]:
    """Of a model that has not run yet.

    The probe of an `earlier` identity is kept if the new one differs only by rounding.
    """
    found: dict[str, Any] = {"tensors": tensors(model), "values": settings(model)}
    with running(model.module, "cpu"):
        outputs = probe(model, model.readout.layers)
    if earlier and agree(outputs, earlier["probe"]):
        outputs = earlier["probe"]
    # After the probe, during which it may import more.
    code = sorted(digests.source(Path(str(each.__file__))) for each in modules_of(model))
    found["units"] = model.readout.units
    return found | {"code": code, "preprocessing": vars(model.preprocessing), "probe": outputs}


def has_changed(model: Model, earlier: dict[str, Any]) -> bool:
    """This may be another machine, on which computed weights are rounded otherwise."""
    if not model.recipe.origin.is_users_code and tensors(model) == earlier["tensors"]:
        return False
    now = identify(model)
    is_alike = all(now[part] == earlier[part] for part in ("tensors", "values"))
    tolerance = COARSE_ROUNDING if is_alike else ROUNDING
    return now["code"] != earlier["code"] or not agree(now["probe"], earlier["probe"], tolerance)


def tensors(model: Model) -> str:
    checksum = hashlib.sha256()
    for name, tensor in [*model.module.state_dict().items(), *model.module.named_buffers()]:
        if isinstance(tensor, torch.Tensor) and not torch.nn.parameter.is_lazy(tensor):
            checksum.update(f"{name} {tensor_digest(tensor)}".encode())
    return checksum.hexdigest()


def tensor_digest(tensor: torch.Tensor) -> str:
    values = tensor.dequantize() if tensor.is_quantized else tensor.to_dense()
    raw = values.detach().cpu().reshape(-1).contiguous().view(torch.uint8).numpy()
    return f"{tensor.dtype} {tuple(tensor.shape)} {hashlib.sha256(raw.data).hexdigest()}"


def settings(model: Model) -> str:
    """The kinds and settings of a user's modules, and the variables of the user's files.

    A probe would miss a threshold that it does not reach, or a step whose weights are still 0.
    """
    if not model.recipe.origin.is_users_code:
        return ""
    torchs_own = vars(torch.nn.Module())
    parts: list[Any] = [
        [type(part).__name__, {k: plain(v) for k, v in vars(part).items() if k not in torchs_own}]
        for part in model.module.modules()
    ]
    variables = (
        {name: plain(value) for name, value in vars(each).items() if not name.startswith("__")}
        for each in modules_of(model)
    )
    # TorchScript may come from a file that is not Python.
    if compiled := torchscript.compiled_parts(model.module):
        constants = plain(torchscript.constants(model.module))
        parts.append([[part.code for part in compiled.values()], constants])
    return digests.digest([parts, sorted(map(digests.digest, variables))])


def plain(value: Any, depth: int = 0) -> Any:
    """None for a path, which differs in a copy of the project, and for any other object."""
    if isinstance(value, str):
        return None if os.path.lexists(value) else value
    if isinstance(value, int | float | np.number):
        return f"{value:.9g}"
    if isinstance(value, torch.Tensor):
        return tensor_digest(value)
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, FunctionType | BuiltinFunctionType | type):
        return value.__name__
    if isinstance(value, dict) and depth < DEEPEST:
        return [(plain(key), plain(each, depth + 1)) for key, each in value.items()]
    if isinstance(value, list | tuple) and depth < DEEPEST:
        return [plain(each, depth + 1) for each in value]
    return None


def modules_of(model: Model) -> list[ModuleType]:
    return users_modules(model.recipe.id) if model.recipe.origin.is_users_code else []


def probe(model: Model, layers: list[Layer]) -> dict[str, list[list[float]]]:
    """For each layer and probe image: the length of the output, and its random projections."""
    random, outputs = np.random.RandomState(0), {}  # whose numbers no release of NumPy changes
    noises = [random.randint(0, 256, (side, side, 3), np.uint8) for side in (12, 200)]
    checks = np.array([[0, 255], [255, 0]], np.uint8).repeat(64, axis=0).repeat(64, axis=1)
    pictures = [Image.fromarray(each).convert("RGB") for each in (*noises, checks)]
    images = torch.stack([model.preprocessing(picture) for picture in pictures])
    for name, values in capture(model.module, layers, images).items():
        rows = values.double().nan_to_num(0, 0, 0).numpy()
        signs = random.randint(0, 2, (PROJECTIONS, rows.shape[1]), np.int8) * 2 - 1
        outputs[name] = np.column_stack([np.linalg.norm(rows, axis=1), rows @ signs.T]).tolist()
    return outputs


def agree(probe: dict[str, Any], other: dict[str, Any], tolerance: float = ROUNDING) -> bool:
    """The `other` may be an earlier release's, which had other probes."""
    shapes = [[(name, np.shape(rows)) for name, rows in each.items()] for each in (probe, other)]
    return shapes[0] == shapes[1] and all(
        np.allclose(row, other_row, rtol=0, atol=tolerance * row[0])
        for name in probe
        for row, other_row in zip(probe[name], other[name], strict=True)
    )
