"""The VOneBlock of Dapello et al. (2020, NeurIPS): noisy simple and complex cells.

Its Gabor filters are drawn from distributions measured in macaque V1.
"""

import hashlib
import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.special import ndtr
from torch import Tensor, nn

Noise = Literal["neuronal", "gaussian", "none"]

SIMPLE_CHANNELS = 256
COMPLEX_CHANNELS = 256
CHANNELS = SIMPLE_CHANNELS + COMPLEX_CHANNELS
KERNEL_SIZE = 25
PIXELS_PER_DEGREE = 224 / 8

# Histograms of cells: bin edges, and counts.
ORIENTATION_EDGES = (-22.5, 22.5, 67.5, 112.5, 157.5)
ORIENTATION_COUNTS = (66, 49, 77, 54)
FREQUENCY_EDGES = (0.5, 0.7, 1, 1.4, 2, 2.8, 4, 5.6, 8)
FREQUENCY_COUNTS = (4, 4, 8, 25, 32, 26, 28, 12)
LOG_N_EDGES = np.log(10 ** (-1 + 0.24 * np.arange(6)))
NX_BY_NY_COUNTS = np.array(
    [[2, 0, 1, 0, 0], [8, 9, 4, 1, 0], [1, 2, 19, 17, 3], [0, 0, 1, 7, 4], [0, 0, 0, 0, 0]]
)
NX_FREQUENCY_CORRELATION = 0.75


@dataclass(frozen=True)
class Tuning:
    """One value per channel."""

    phase: np.ndarray  # degrees
    orientation: np.ndarray  # degrees; 0 is horizontal stripes
    frequency: np.ndarray  # cycles per degree
    nx: np.ndarray  # the envelope's σ across the stripes, in wavelengths
    ny: np.ndarray  # and along them


def quantile(u: ArrayLike, edges: ArrayLike, counts: ArrayLike) -> np.ndarray:
    """The inverse of a histogram's cumulative distribution."""
    cumulative = np.append(0, np.cumsum(counts))
    return np.interp(np.asarray(u), cumulative / cumulative[-1], np.asarray(edges))


def sample_tuning() -> Tuning:
    """The generator and the order of the draws are those that give the published parameters."""
    random = np.random.RandomState(0)
    phase = 360 * random.rand(CHANNELS)
    orientation = quantile(random.rand(CHANNELS), ORIENTATION_EDGES, ORIENTATION_COUNTS) % 180
    covariance = [[1, NX_FREQUENCY_CORRELATION], [NX_FREQUENCY_CORRELATION, 1]]
    u_nx, u_frequency = ndtr(random.multivariate_normal([0, 0], covariance, CHANNELS)).T
    log_frequency = quantile(u_frequency, np.log(FREQUENCY_EDGES), FREQUENCY_COUNTS)
    log_nx = quantile(u_nx, LOG_N_EDGES, NX_BY_NY_COUNTS.sum(axis=1))
    rows = NX_BY_NY_COUNTS[np.searchsorted(LOG_N_EDGES, log_nx) - 1]
    log_ny = [quantile(random.rand(), LOG_N_EDGES, counts) for counts in rows]
    return Tuning(phase, orientation, np.exp(log_frequency), np.exp(log_nx), np.exp(log_ny))


def gabor_kernels(tuning: Tuning, phase_shift: float, colours: np.ndarray) -> Tensor:
    """(512, 3, 25, 25). Each kernel sees only the RGB channel that `colours` gives it."""
    offsets = np.arange(KERNEL_SIZE) - KERNEL_SIZE // 2
    row, column = offsets[:, None, None], offsets[:, None]  # channels lie on the last axis
    theta = np.radians(tuning.orientation)
    u = row * np.cos(theta) + column * np.sin(theta)
    v = column * np.cos(theta) - row * np.sin(theta)
    frequency = tuning.frequency / PIXELS_PER_DEGREE
    sigma_x, sigma_y = tuning.nx / frequency, tuning.ny / frequency
    envelope = np.exp(-((u / sigma_x) ** 2 + (v / sigma_y) ** 2) / 2)
    carrier = np.cos(2 * np.pi * frequency * u + np.radians(tuning.phase + phase_shift))
    gabors = envelope * carrier / (2 * np.pi * sigma_x * sigma_y)

    kernels = np.zeros((CHANNELS, 3, KERNEL_SIZE, KERNEL_SIZE), dtype=np.float32)
    kernels[np.arange(CHANNELS), colours] = np.moveaxis(gabors, -1, 0)
    return torch.from_numpy(kernels)


def filter_bank(kernels: Tensor) -> nn.Conv2d:
    bank = nn.Conv2d(3, CHANNELS, KERNEL_SIZE, stride=4, padding=KERNEL_SIZE // 2, bias=False)
    bank.weight = nn.Parameter(kernels, requires_grad=False)
    return bank


class VOneBlock(nn.Module):
    """256 simple cells, then 256 complex cells, at every fourth pixel.

    The noise is part of the model, so it stays on in eval mode. Each image's noise depends on
    its pixels and on `seed` alone: not on the batch, the order of the images or the device.
    """

    def __init__(self, noise: Noise = "neuronal", seed: int = 0) -> None:
        super().__init__()
        self.noise, self.seed = noise, seed
        self.k_exc = 25.0
        # Neuronal: the gain and spontaneous level that turn a response into a spike count.
        # Gaussian: the scale is the standard deviation.
        self.noise_scale = 4.0 if noise == "gaussian" else 0.35
        self.noise_level = 0.07

        tuning = sample_tuning()
        # As published, the two kernels of a quadrature pair draw their colours independently.
        colours = np.random.default_rng(0).integers(3, size=(2, CHANNELS))
        self.simple_conv_q0 = filter_bank(gabor_kernels(tuning, 0, colours[0]))
        self.simple_conv_q1 = filter_bank(gabor_kernels(tuning, 90, colours[1]))

    def forward(self, images: Tensor) -> Tensor:
        q0, q1 = self.simple_conv_q0(images), self.simple_conv_q1(images)
        simple = q0[:, :SIMPLE_CHANNELS].relu()
        energy = torch.hypot(q0[:, SIMPLE_CHANNELS:], q1[:, SIMPLE_CHANNELS:]) / math.sqrt(2)
        x = self.k_exc * torch.cat([simple, energy], dim=1)
        if self.noise == "none":
            return x
        epsilon = torch.stack([self.draw(image, x.shape[1:]) for image in images.detach().cpu()])
        return self.add_noise(x, epsilon.to(x))

    def draw(self, image: Tensor, shape: torch.Size) -> Tensor:
        """Standard normal numbers that belong to this image."""
        digest = hashlib.sha256(image.float().numpy().tobytes()).digest()
        random = np.random.default_rng([self.seed, int.from_bytes(digest)])
        return torch.from_numpy(random.standard_normal(shape, dtype=np.float32))

    def add_noise(self, x: Tensor, epsilon: Tensor) -> Tensor:
        if self.noise == "gaussian":
            return (x + self.noise_scale * epsilon).relu()
        spikes = (self.noise_scale * x + self.noise_level).relu()  # Poisson: variance = mean
        return (x + epsilon * (spikes + 1e-4).sqrt() / self.noise_scale).relu()
