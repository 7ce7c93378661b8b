import asyncio
import os
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

import casewright as cw


@pytest.mark.slow
def test_the_sdks_client_uses_each_tool_inside_the_workspace(tmp_path):
    (workspace := tmp_path / "project").mkdir()
    (workspace / "lib.py").write_text("def double(n: int) -> int:\n    return n * 2\n\nprint('loaded')\n")
    (workspace / "test_mine.py").write_text("def test_it():\n    assert len('four') == 5\n")
    Path("outside.py").write_text("def f():\n    return 1\n")
    calls = [
        ("run", {"code": "def test_a():\n    assert 1 == 2\n"}),
        ("ask", {"instruction": 'run lib.py and confirm it prints "loaded"'}),
        ("generate", {"sources": ["lib.py"], "budget": 1}),
        ("generate", {"sources": ["../outside.py"]}),
        ("generate", {"sources": ["lib.py"], "out": str(tmp_path)}),
        ("run", {"code": "def test_a():\n    assert 1\n", "filename": "../test_a.py"}),
        ("edit_test_file", {"path": "../test_a.py", "append": "x = 1"}),
        ("search_project", {"pattern": "def double"}),
        ("edit_test_file", {"path": "test_mine.py", "replace": [{"old": "== 5", "new": "== 4"}]}),
    ]

    async def talk():
        arguments = ["-m", "casewright", "mcp", "--workspace", "project"]
        async with Client(
            StdioServerParameters(command=sys.executable, args=arguments, env={**os.environ})
        ) as client:
            offered = {tool.name for tool in (await client.list_tools()).tools}
            assert offered >= {"run", "generate", "ask", *(tool.name for tool in cw.testing_tools())}
            return [await client.call_tool(*call) for call in calls]

    results = asyncio.run(talk())
    assert [it.structured_content["outcome"] for it in results[:3]] == ["failed", "passed", "passed"]
    assert all(it.is_error and "outside the workspace" in it.content[0].text for it in results[3:-2])
    assert results[-2].content[0].text.startswith("lib.py:1: def double")
    assert results[-1].is_error
    assert "needs the user's yes" in results[-1].content[0].text
