from tests.support.external import bench

__all__ = ["bench"]
