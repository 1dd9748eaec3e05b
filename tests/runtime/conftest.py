from tests.hosts.conftest import tiny_model

__all__ = ["tiny_model"]
