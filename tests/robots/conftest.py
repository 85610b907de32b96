import pytest

from upsy_hw.adapters.sim.bullet import Bullet


@pytest.fixture
def bullet():
    bullet = Bullet(window=False)
    yield bullet
    bullet.close()
