"""The networks that CHMAX is compared with. Each is `features` followed by a `classifier`."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from striate.models.chmax import network
from striate.models.chmax.zooming import zoom, zoomed_side
from striate.studies.scale.presets import CLASSES

VGG_STAGES = ((2, 1), (2, 2), (3, 4), (3, 8), (3, 8))  # convolutions, and their relative width
RESNET_BLOCKS = (3, 4, 6, 3)


class Network(nn.Module):
    classifier: nn.Module

    def features(self, images: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, images: Tensor) -> Tensor:
        return self.classifier(self.features(images))

    def loss(self, images: Tensor, labels: Tensor) -> Tensor:
        return functional.cross_entropy(self(images), labels)


class Cnn(Network):
    """`shrink` divides the side of every image, to save arithmetic."""

    def __init__(self, layers: Sequence[nn.Module], features: int, shrink: float) -> None:
        super().__init__()
        self.layers, self.shrink = nn.Sequential(*layers), shrink
        self.classifier = nn.Linear(features, CLASSES)
        for module in self.modules():
            if isinstance(module, nn.Conv2d):  # as torchvision does
                nn.init.kaiming_normal_(module.weight, mode="fan_out", nonlinearity="relu")

    def features(self, images: Tensor) -> Tensor:
        if self.shrink != 1:
            images = zoom(images, 1 / self.shrink, zoomed_side(images.shape[-1], 1 / self.shrink))
        return self.layers(images)


def vgg16(width: int, hidden: int | None = None, shrink: float = 1) -> Cnn:
    """With batch normalisation. Without `hidden`, a global average replaces the dense layers."""
    layers: list[nn.Module] = []
    inputs = 1
    for count, factor in VGG_STAGES:
        for _ in range(count):
            layers.append(network.Convolution(inputs, width * factor, 3))
            inputs = width * factor
        layers.append(nn.MaxPool2d(2))
    layers += [nn.AdaptiveAvgPool2d(7 if hidden else 1), nn.Flatten()]
    if hidden:
        for units in (inputs * 7 * 7, hidden):
            layers += [nn.Linear(units, hidden), nn.ReLU(inplace=True), nn.Dropout()]
    return Cnn(layers, hidden or inputs, shrink)


def resnet50(width: int, shrink: float = 1) -> Cnn:
    """Torchvision's, whose own class has no setting for the width."""
    from torchvision.models.resnet import Bottleneck, conv1x1

    stem = nn.Conv2d(1, width, 7, stride=2, padding=3, bias=False)
    layers = [stem, nn.BatchNorm2d(width), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, padding=1)]
    inputs = width
    for stage, count in enumerate(RESNET_BLOCKS):
        planes, stride = width * 2**stage, 2 if stage else 1
        shortcut = nn.Sequential(conv1x1(inputs, 4 * planes, stride), nn.BatchNorm2d(4 * planes))
        blocks = [Bottleneck(inputs, planes, stride, shortcut)]
        blocks += [Bottleneck(4 * planes, planes) for _ in range(count - 1)]
        for block in blocks:  # each starts as the identity, so that a short training is enough
            nn.init.zeros_(block.bn3.weight)
        layers += blocks
        inputs = 4 * planes
    return Cnn([*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten()], inputs, shrink)


class Enn(Network):
    """The eccentricity-dependent network: one CNN on concentric crops, and the maximum of all.

    A crop is the central `side` pixels of one of the pyramid's `levels`. Each of the `layers` has
    a filter size, a number of channels, and a pooling size or 0.
    """

    def __init__(self, levels: Sequence[int], side: int, layers: Sequence[Sequence[int]]) -> None:
        super().__init__()
        self.levels, self.side = levels, side
        self.layers, inputs = nn.Sequential(), 1
        for size, channels, pool in layers:
            self.layers.extend([nn.Conv2d(inputs, channels, size), nn.ReLU(inplace=True)])
            self.layers.extend([nn.MaxPool2d(pool, 2)] if pool else [])
            inputs = channels
        self.classifier = network.classifier(inputs, CLASSES)

    def features(self, images: Tensor) -> Tensor:
        crops = [zoom(images, network.magnification(level), self.side) for level in self.levels]
        return torch.stack([self.layers(crop).amax((2, 3)) for crop in crops]).amax(0)
