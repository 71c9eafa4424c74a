from tests.support.external import bench
from tests.support.live_arena import live

__all__ = ["bench", "live"]
