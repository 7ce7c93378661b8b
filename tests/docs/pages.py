"""The manual's pages, and the code blocks in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
README, CHINESE_README = ROOT / "README.md", ROOT / "README.zh.md"
PAGES = [README, CHINESE_README, *sorted(ROOT.glob("docs/*.md"))]
FIRST_PATHS = [ROOT / "docs" / name for name in ("developer.md", "tester.md", "langchain-user.md")]
REFERENCE = [page for page in PAGES if page not in (*FIRST_PATHS, CHINESE_README)]

BLOCK = re.compile(r"(?ms)^```(\w*)\n(.*?)^```")
LINK = re.compile(r'\]\((?!http)([^)#\s]*)#?([^)\s]*)(?: "(\w+)")?\)')  # path, anchor, title


def blocks(page, language=None):
    """Each block of a page as (language, text), in order."""
    return [block for block in BLOCK.findall(page.read_text("utf-8")) if language in (None, block[0])]


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def lines_of(script):
    return [line for line in script.replace("\\\n", " ").splitlines() if line.strip()]
