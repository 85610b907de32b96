from tests.lab.conftest import chromium, page, start

__all__ = ["chromium", "page", "start"]
