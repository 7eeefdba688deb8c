"""TorchScript modules, whether scripted, traced or frozen. Only their output can be watched."""

import zipfile
from pathlib import Path

from torch import Tensor, nn
from torch.jit import ScriptModule

from striate.errors import InputError

# The steps that differ between training and eval mode, and the argument that says which.
MODE_ARGUMENTS = {
    "aten::batch_norm": "training",
    **{
        f"aten::{kind}dropout{in_place}": "train"
        for kind in ("", "feature_", "alpha_", "feature_alpha_")
        for in_place in ("", "_")
    },
}


def is_archive(path: Path) -> bool:
    """Whether the file is one of torch.jit.save. Only the names of its members are read."""
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name.endswith("/constants.pkl") for name in archive.namelist())
    except Exception:  # whoever reads the file next says what is wrong with it
        return False


def compiled_parts(network: nn.Module) -> dict[str, ScriptModule]:
    """The network's TorchScript modules that can be called, by path."""
    return {
        path: part
        for path, part in network.named_modules()
        if isinstance(part, ScriptModule) and part._c._has_method("forward")
    }


def inner_paths(network: nn.Module) -> list[str]:
    """Of the modules that lie inside a TorchScript module."""
    return [
        inner
        for path, part in compiled_parts(network).items()
        for inner, _ in part.named_modules(prefix=path)
        if inner != path
    ]


def constants(network: nn.Module) -> dict[str, Tensor]:
    """The tensors that are written into the code, as a frozen module's weights are."""
    return {
        f"{path}.{name}".lstrip("."): value.to_dense()
        for path, part in compiled_parts(network).items()
        for name, value in part.code_with_constants[1].const_mapping.items()
        if isinstance(value, Tensor)
    }


def require_eval_mode(network: nn.Module) -> None:
    """A trace keeps the mode in which it was made, whatever `eval()` says later."""
    for part in compiled_parts(network).values():
        for node in part.inlined_graph.nodes():
            argument = MODE_ARGUMENTS.get(node.kind())
            if argument and node.namedInput(argument).toIValue():
                raise InputError(
                    f"Its TorchScript runs {node.kind().removeprefix('aten::')} as in training. "
                    "Call `eval()` on the network, then trace it again."
                )
