"""VOneNets (Dapello et al. 2020, NeurIPS): a VOneBlock in place of a network's first stage.

Modules are named as in the published checkpoints.
"""

from collections.abc import Mapping
from typing import Any, Literal, get_args

from torch import Tensor, nn

from striate.errors import InputError, suggest
from striate.models.cornet import LAYERS_AFTER_V1, areas_after_v1, named
from striate.models.vonenet.block import (
    CHANNELS,
    COMPLEX_CHANNELS,
    SIMPLE_CHANNELS,
    Noise,
    VOneBlock,
)

Backend = Literal["alexnet", "resnet50", "cornet_s"]

# The adversarially trained checkpoint holds these, and nothing uses them.
UNUSED_KEYS = ("vone_block.div_u.weight", "vone_block.div_t.weight")


def alexnet() -> nn.Module:
    features = nn.Sequential(
        nn.Conv2d(64, 192, 5, stride=2, padding=2),
        nn.ReLU(),
        nn.MaxPool2d(3, stride=2, padding=1),
        nn.Conv2d(192, 384, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(384, 256, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(256, 256, 3, padding=1),
        nn.ReLU(),
        nn.MaxPool2d(3, stride=2, padding=1),
    )
    classifier = nn.Sequential(
        nn.Dropout(),
        nn.Linear(256 * 7 * 7, 4096),
        nn.ReLU(),
        nn.Dropout(),
        nn.Linear(4096, 4096),
        nn.ReLU(),
        nn.Linear(4096, 1000),
    )
    return named(
        features=features,
        avgpool=nn.AdaptiveAvgPool2d(7),
        flatten=nn.Flatten(),
        classifier=classifier,
    )


def resnet50() -> nn.Module:
    import torchvision  # takes seconds to import

    whole = torchvision.models.resnet50()
    stages = {name: stage for name, stage in whole.named_children() if name.startswith("layer")}
    return named(**stages, avgpool=whole.avgpool, flatten=nn.Flatten(), fc=whole.fc)


def cornet_s() -> nn.Module:
    return named(**areas_after_v1())


# How to build each back end, and its default layers.
BACKENDS = {
    "alexnet": (alexnet, ("features.*", "avgpool", *(f"classifier.{i}" for i in (1, 2, 4, 5, 6)))),
    "resnet50": (resnet50, (*(f"layer{i}.*" for i in (1, 2, 3, 4)), "avgpool", "fc")),
    "cornet_s": (cornet_s, LAYERS_AFTER_V1),
}


def checked_noise(name: str) -> Any:
    if name not in get_args(Noise):
        raise InputError(f"A VOneNet has no noise '{name}'. {suggest(name, get_args(Noise))}")
    return name


class VOneNet(nn.Module):
    """Takes 224 px images, normalised with mean 0.5 and standard deviation 0.5.

    With a checkpoint, `noise="neuronal"` gives way to the noise that it was trained with.
    "gaussian" swaps that for Gaussian noise of standard deviation 4, and "none" turns it off.
    Another `seed` gives another trial of the noise.
    """

    def __init__(self, backend: Backend, noise: Noise = "neuronal", seed: int = 0) -> None:
        super().__init__()
        if backend not in BACKENDS:
            raise InputError(f"A VOneNet has no back end '{backend}'. {suggest(backend, BACKENDS)}")
        self.backend = backend
        self.noise = checked_noise(noise)
        build, layers = BACKENDS[backend]
        self.default_layers = ("vone_block", "bottleneck", *(f"model.{name}" for name in layers))
        self.vone_block = VOneBlock(noise, seed)
        self.bottleneck = nn.Conv2d(CHANNELS, 64, 1, bias=False)
        self.model = build()

    def receptive_fields(self) -> list[Tensor]:
        """The first simple cells', each of which sees one colour."""
        return list(self.vone_block.simple_conv_q0.weight[:12].sum(dim=1))

    def forward(self, images: Tensor) -> Tensor:
        return self.model(self.bottleneck(self.vone_block(images)))

    def configure(
        self, checkpoint: Mapping[str, Any], state: dict[str, Tensor]
    ) -> dict[str, Tensor]:
        """Adopts the settings in the checkpoint's `flags`, and returns the state to load."""
        flags = checkpoint.get("flags", {})
        self.check_architecture(flags)
        block = self.vone_block
        block.k_exc = flags.get("k_exc", block.k_exc)
        for bank in (block.simple_conv_q0, block.simple_conv_q1):
            bank.stride = (flags.get("stride", bank.stride[0]),) * 2
        trained_with = checked_noise(str(flags.get("noise_mode", "neuronal")).lower())
        if self.noise in ("neuronal", trained_with):
            block.noise = trained_with
            block.noise_scale = flags.get("noise_scale", block.noise_scale)
            block.noise_level = flags.get("noise_level", block.noise_level)
        return {key: value for key, value in state.items() if key not in UNUSED_KEYS}

    def check_architecture(self, flags: Mapping[str, Any]) -> None:
        arch = str(flags.get("arch", flags.get("model_arch", self.backend)))
        if arch.lower().replace("_", "") != self.backend.replace("_", ""):
            raise InputError(
                f"The checkpoint has the back end '{arch}', but this VOneNet has "
                f"'{self.backend}'. Give the weights to the model that they belong to."
            )
        # Another split of the 512 channels would load without complaint, and respond wrongly.
        expected = {"simple_channels": SIMPLE_CHANNELS, "complex_channels": COMPLEX_CHANNELS}
        for flag, count in expected.items():
            if flags.get(flag, count) != count:
                raise InputError(
                    f"The checkpoint has {flag} = {flags[flag]}, but this VOneNet has {count}. "
                    "Give a checkpoint with the published numbers of channels."
                )
