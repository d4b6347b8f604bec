"""These tests need root, and skip without it. tests/run gives them a stage of their own."""
import contextlib

import pytest

from enforcing import ALICE, BOB, Client, Enforcer, UserScene, scratch_file_system, what_is_lacking


@pytest.fixture(scope="package")
def scratch():
    if lacking := what_is_lacking():
        pytest.skip(lacking)
    with scratch_file_system() as folder:
        yield folder


@pytest.fixture
def enforcer(scratch):
    with contextlib.closing(Enforcer()) as enforcer:
        yield enforcer


@pytest.fixture
def alice(enforcer):
    with contextlib.closing(UserScene(ALICE)) as scene:
        yield scene


@pytest.fixture
def bob(enforcer):
    with contextlib.closing(UserScene(BOB)) as scene:
        yield scene


@pytest.fixture
def connect(enforcer):
    """Connects to the enforcer as the user with a given number."""
    with contextlib.ExitStack() as stack:
        yield lambda uid: stack.enter_context(contextlib.closing(Client(enforcer, uid)))
