from tests.support.calls import rig
from tests.support.local_models import local_extra

__all__ = ["local_extra", "rig"]
