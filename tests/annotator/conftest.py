import pytest

import wnenrich


@pytest.fixture(scope="session")
def graded():
    return wnenrich.Annotator(rule="graded")
