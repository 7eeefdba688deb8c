"""The demo's voxels: Gabor energy, pooled by a Gaussian receptive field and compressed."""

from collections.abc import Sequence

import numpy as np
from PIL import Image
from scipy import fft

DEGREES = 8.4  # the width of NSD's images
PIXELS, MARGIN, GRID = 112, 8, 28
FREQUENCIES = np.array([0.5, 1.0, 2.0, 4.0])  # cycles per degree
ORIENTATIONS = np.arange(4) * np.pi / 4

# For V1, V2, V3 and hV4: a field's sigma in degrees at the fovea, its growth with eccentricity,
# and the exponent that compresses the pooled energy.
FOVEAL_SIGMA = np.array([0.25, 0.3, 0.4, 0.6])
SIGMA_SLOPE = np.array([0.12, 0.17, 0.25, 0.4])
EXPONENT = np.array([0.5, 0.4, 0.3, 0.2])


def gabor_energy(images: Sequence[Image.Image]) -> np.ndarray:
    """Images × frequencies × orientations × positions on a square grid."""
    small = [image.convert("L").resize((PIXELS, PIXELS)) for image in images]
    contrast = np.array(small, dtype=np.float32) / 127.5 - 1
    margins = ((0, 0), (MARGIN, MARGIN), (MARGIN, MARGIN))
    spectra = fft.fft2(np.pad(contrast, margins))  # on grey, as the screen was
    spectra[:, 0, 0] = 0
    axis = fft.fftfreq(PIXELS + 2 * MARGIN, DEGREES / PIXELS)
    plane = axis + 1j * axis[:, None]

    def energy(frequency: float, orientation: float) -> np.ndarray:
        distance = abs(plane - frequency * np.exp(1j * orientation))
        gabor = np.exp(-0.5 * (distance / (0.3 * frequency)) ** 2).astype(np.float32)
        power = abs(fft.ifft2(spectra * gabor)[:, MARGIN:-MARGIN, MARGIN:-MARGIN]) ** 2
        step = PIXELS // GRID
        pooled = power.reshape(-1, GRID, step, GRID, step).mean(axis=2).mean(axis=-1)
        return pooled.reshape(len(images), -1)

    bank = [[energy(f, orientation) for orientation in ORIENTATIONS] for f in FREQUENCIES]
    return np.moveaxis(np.array(bank), 2, 0).copy()


def population_responses(
    energy: np.ndarray, areas: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """One subject's images × voxels, without noise and z-scored, and their fields' centres.

    `areas` counts from 0, V1. A centre is rightward + i · upward, in degrees.
    """
    count = len(areas)
    field_scale, frequency_scale = random.lognormal(0, 0.2, 2)  # what sets this subject apart

    # Even steps in log eccentricity, as cortical magnification has it.
    eccentricity = np.exp(random.uniform(np.log(0.4), np.log(DEGREES / 2), count))
    centre = eccentricity * np.exp(2j * np.pi * random.random(count))
    sigma = field_scale * (FOVEAL_SIGMA[areas] + SIGMA_SLOPE[areas] * eccentricity)
    axis = ((np.arange(GRID) + 0.5) / GRID - 0.5) * DEGREES
    positions = (axis + 1j * axis[:, None]).reshape(-1, 1)
    fields = np.exp(-0.5 * (abs(positions - centre) / sigma) ** 2)
    fields[fields < 1e-6] = 0  # subnormal numbers would slow the product

    preferred = frequency_scale * random.lognormal(0, 0.3, count) / np.sqrt(sigma / 2)
    frequency_tuning = np.exp(-0.5 * np.log2(FREQUENCIES[:, None] / preferred) ** 2)
    angle = ORIENTATIONS[:, None] - random.uniform(0, np.pi, count)
    orientation_tuning = np.exp(random.uniform(0, 1.5, count) * np.cos(2 * angle))

    pooled = energy.reshape(-1, GRID**2) @ fields.astype(np.float32)
    pooled = pooled.reshape(*energy.shape[:3], count)
    drive = np.einsum("ifov,fv,ov->iv", pooled, frequency_tuning, orientation_tuning)
    responses = drive ** EXPONENT[areas]
    return (responses - responses.mean(axis=0)) / responses.std(axis=0), centre.conj()
