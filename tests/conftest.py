import gc
import os
from pathlib import Path

import pytest

os.environ.setdefault("MPLBACKEND", "Agg")
# The tests run in a process on each core, where a library's further threads would only spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_collection_finish():
    gc.freeze()  # or each collection of garbage walks through all the libraries and tests again


@pytest.fixture(scope="session")
def shared():
    """The folder of data that may not be redistributed, where it lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the folder ../shared, with the outside data, is absent")
    return folder
