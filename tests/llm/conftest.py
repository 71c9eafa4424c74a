from tests.support.calls import rig

__all__ = ["rig"]
