import sys

import pytest

from tests.docs.pages import ROOT
from tests.servers import free_port, serving


@pytest.fixture(autouse=True)
def git_identity(monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Reader")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "reader@example.com")


@pytest.fixture(scope="session")
def library():
    """The address of the sample server."""
    port = free_port()
    with serving([sys.executable, ROOT / "examples/library/server.py", str(port)], port) as url:
        yield url
