from pathlib import Path

import pytest
from hypothesis import settings

from tui.faults import kept_tracebacks

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Public reference data, which is kept beside the checkout rather than in it."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("the public reference data is not beside this checkout")
    return folder


@pytest.fixture(autouse=True)
def faults():
    """The dashboard survives its own faults, so each one that it logs has to fail the test that met it."""
    with kept_tracebacks() as tracebacks:
        yield tracebacks
    assert not tracebacks, next(iter(tracebacks))
