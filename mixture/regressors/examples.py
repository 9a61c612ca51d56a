"""Synthetic regression problems on [0, 1], for the tests, the benchmarks and the notebooks."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from mixture._base.arrays import Floats


def sample(target: Callable[[Floats], Floats], rows: int, seed: int = 0) -> tuple[Floats, Floats]:
    """y and x, where x is uniform on [0, 1) and y is target(x) plus a noise uniform on [−½, ½].

    Args:
        target: a function on [0, 1], such as `rough`.
        rows: how many to draw.
        seed: of the random draws.
    """
    random = np.random.default_rng(seed)
    x = random.random(rows)
    return target(x) + random.uniform(-0.5, 0.5, rows), x


def rough(x: Floats) -> Floats:
    """A 1-Lipschitz function whose slope flips between 1 and −1 at ten scales.

    Args:
        x: points from 0 to 1.
    """
    edges = np.linspace(0, 1, 2**16 + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    slopes = np.sign(sum(np.sin(2 * np.pi * 2**j * middles + j) for j in range(10)))
    return 0.2 + np.interp(x, edges, np.append(0, np.cumsum(slopes)) / 2**16)


def smooth(x: Floats) -> Floats:
    """A wave whose slope is under 1, and whose second derivative is under 6.

    Args:
        x: points from 0 to 1.
    """
    return 0.2 + 0.15 * np.sin(2 * np.pi * x)


def line(x: Floats) -> Floats:
    """The line 0.2 + 0.3 (2x − 1), which is one of `lines`.

    Args:
        x: points from 0 to 1.
    """
    return 0.2 + 0.3 * (2 * x - 1)


def lines(x: Floats) -> pd.DataFrame:
    """A family of 121 lines a + b (2x − 1), with a and b from −0.5 to 0.5.

    Args:
        x: points from 0 to 1.
    """
    steps = np.arange(-5, 6) / 10
    return pd.DataFrame({f"{a:g}{b:+g}z": a + b * (2 * x - 1) for a in steps for b in steps})


def adversarial(rows: int, cells: int, seed: int = 0) -> tuple[Floats, Floats, Floats]:
    """y, x and a 1-Lipschitz rival, where y flips between 1 and −1 in the middle of each cell.

    No step function on those cells can follow it.

    Args:
        rows: how many to draw.
        cells: how many equal cells cover [0, 1].
        seed: of the random draws.
    """
    x = np.random.default_rng(seed).random(rows)
    half, position = np.divmod(2 * cells * x, 1)
    y = 1 - 2 * (half % 2)
    return y, x, y * np.minimum(position, 1 - position) / (2 * cells)
