import pytest

from activities.converters.conversion import convert


@pytest.fixture
def read():
    return lambda data: [line.text for line in convert(data)]
