"""One eigendecomposition gives the LSSVM's exact leave-one-out residuals for every C."""

from dataclasses import dataclass

import numpy as np

from softsensor.numerics.distances import squared_norms
from softsensor.numerics.types import Floats


@dataclass(frozen=True)
class Spectrum:
    """Eigenvalues λ (rank,) and eigenvectors U (rows, rank) of a kernel matrix centred for the bias term."""

    values: Floats
    vectors: Floats

    @classmethod
    def of_kernel(cls, kernel: Floats) -> "Spectrum":
        means = kernel.mean(axis=0)
        values, vectors = np.linalg.eigh(kernel - means - (means - means.mean())[:, None])
        return cls(np.maximum(values, 0), vectors - vectors.mean(axis=0))

    @classmethod
    def of_features(cls, features: Floats) -> "Spectrum":
        """For the kernel ΦΦᵀ of features Φ (rows, rank), in time linear in the rows."""
        centred = features - features.mean(axis=0)
        values, rotation = np.linalg.eigh(centred.T @ centred)
        # Directions lost in rounding carry no weight at any usable C.
        kept = values > np.finfo(float).eps * max(values[-1], 1)
        return cls(values[kept], centred @ (rotation[:, kept] / np.sqrt(values[kept])))

    def left_out_errors(self, y: Floats, c: Floats) -> Floats:
        """The leave-one-out RMSE of each C."""
        residuals = self.left_out_residuals(y, c)
        errors: Floats = np.sqrt(squared_norms(residuals.T) / len(y))
        return errors

    def left_out_residuals(self, y: Floats, c: Floats) -> Floats:
        """(rows, len(c)): (y - Hy) / (1 - diag H), where H = 11ᵀ/n + U diag(λ / (λ + 1/C)) Uᵀ."""
        gains = self.values[:, None] / (self.values[:, None] + 1 / c)
        centred = y - y.mean()
        residuals = centred[:, None] - self.vectors @ (gains * (centred @ self.vectors)[:, None])
        left_out: Floats = residuals / (1 - 1 / len(y) - np.square(self.vectors) @ gains)
        return left_out
