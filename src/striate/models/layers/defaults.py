"""Which layers to score when none are named, for any architecture.

A network of repeated blocks gives its stem, every block's output and its head. A plain stack
gives every convolution, activation, pooling and linear layer.
"""

from collections import Counter
from collections.abc import Sequence

from torch import nn
from torch.jit import ScriptModule

from striate.errors import InputError, first_few
from striate.models import torchscript
from striate.models.layers.patterns import fitting, matching
from striate.models.layers.tracing import Layer

CONTAINERS = (nn.Sequential, nn.ModuleList, nn.ModuleDict)


def choose_layers(
    model: nn.Module, layers: Sequence[Layer], patterns: Sequence[str] | None
) -> list[Layer]:
    """Among all `layers` that `trace` found."""
    patterns = patterns or getattr(model, "default_layers", None)
    if not patterns:
        return default_layers(model, layers)
    names = [layer.name for layer in layers]
    for pattern in patterns:
        if not fitting(names, pattern) and fitting(torchscript.inner_paths(model), pattern):
            raise InputError(
                f"Layer '{pattern}' lies inside a TorchScript module, of which only the output "
                f"can be seen. Choose from {first_few(names)}, or give the nn.Module that it was "
                "made from."
            )
    chosen = matching(names, patterns)
    return [layer for layer in layers if layer.name in chosen]


def default_layers(model: nn.Module, layers: Sequence[Layer]) -> list[Layer]:
    modules = dict(model.named_modules())
    kinds = block_kinds(model)
    blocks = [path for path, module in modules.items() if type(module) in kinds]
    # Only what holds blocks is looked into; in a plain stack, everything is.
    opened = {outer for path in blocks or [each.path for each in layers] for outer in above(path)}
    visible = [layer for layer in layers if opened.issuperset(above(layer.path))]
    chosen: list[Layer] = []
    for layer, following in zip(visible, [*visible[1:], None], strict=True):
        module = layer.module
        bare_norm = is_norm(module) and is_leaf(module)
        if isinstance(module, nn.modules.dropout._DropoutNd) or (bare_norm and not blocks):
            continue
        # A placeholder counts where it shows a step that is no module. Among blocks, only pooling.
        if isinstance(module, nn.Identity) and chosen and layer.units >= chosen[-1].units:
            shows_a_step = not blocks and not repeats(layer, visible[: visible.index(layer)])
            if not shows_a_step:
                continue
        # Of a stem's convolution, normalisation and activation, only the last counts.
        unfinished = following and (is_norm(following.module) or is_activation(following.module))
        if blocks and unfinished and is_leaf(module):
            continue
        computes = is_activation(module) or "Pool" in type(module).__name__ or has_weights(module)
        if (computes and layer.path not in opened) or not repeats(layer, chosen):
            chosen.append(layer)
    return chosen


def block_kinds(model: nn.Module) -> set[type]:
    """The classes of modules that have two weight layers or more, and stand beside their like."""

    def repeated_in(parents: list[nn.Module]) -> set[type]:
        return {
            kind
            for parent in parents
            for kind, count in Counter(
                type(each) for each in parent.children() if deep(each)
            ).items()
            if count > 1
        }

    def deep(module: nn.Module) -> bool:
        matrices = sum(parameter.ndim > 1 for parameter in module.parameters())
        return matrices > 1 and type(module) not in CONTAINERS and not is_leaf(module)

    modules = list(model.modules())
    return repeated_in([m for m in modules if isinstance(m, CONTAINERS)]) or repeated_in(modules)


def above(path: str) -> list[str]:
    """The paths of the modules that hold this one: "", "a" and "a.b" for "a.b.c"."""
    parts = path.split(".") if path else []
    return [".".join(parts[:depth]) for depth in range(len(parts))]


def repeats(layer: Layer, earlier: Sequence[Layer]) -> bool:
    """Whether it only passes on, or reshapes, an earlier layer."""
    return any(
        (other.units, other.fingerprint) == (layer.units, layer.fingerprint) for other in earlier
    )


def has_weights(module: nn.Module) -> bool:
    return next(module.parameters(), None) is not None


def is_leaf(module: nn.Module) -> bool:
    return isinstance(module, ScriptModule) or next(module.children(), None) is None


def is_norm(module: nn.Module) -> bool:
    return "Norm" in type(module).__name__ and not any(map(has_weights, module.children()))


def is_activation(module: nn.Module) -> bool:
    return "activation" in type(module).__module__ and is_leaf(module)
