import pytest

from tests.support.server import Server
from tests.support.slack import Slack


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """One for a module's tests that need no settings of their own."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def slack():
    with Slack() as stand_in:
        yield stand_in
