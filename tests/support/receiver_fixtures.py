import pytest

from tests.support.receiver import Receiver


@pytest.fixture
def closed_receiver():
    receiver = Receiver()
    yield receiver
    receiver.close()


@pytest.fixture
def receiver():
    receiver = Receiver().listen()
    yield receiver
    receiver.close()
