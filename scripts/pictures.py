"""Draw docs/comment.png and docs/report.png from examples/support: `python -m scripts.pictures STYLESHEET`.

STYLESHEET is github-markdown.css, of the npm package github-markdown-css. It needs Chromium, pngquant and
an emoji font.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import cmarkgfm

import gate
from gate.reports import html
from tests.reports import browser

ROOT = Path(__file__).parent.parent
FRAME = """<!doctype html><meta charset="utf-8"><style>{stylesheet}
body {{ margin: 0; }} body.markdown-body {{ padding: 16px; font-size: 14px; }}</style>
<body class="markdown-body">{body}"""


def as_on_github(markdown: str, stylesheet: str) -> str:
    body = cmarkgfm.github_flavored_markdown_to_html(markdown, options=cmarkgfm.Options.CMARK_OPT_UNSAFE)
    return FRAME.format(stylesheet=stylesheet, body=body)


def main(stylesheet: Path) -> None:
    verdict = gate.compare("examples/support/*.csv", baseline="main", metric="success", show_text=True)
    pages = {
        "comment": (as_on_github(verdict.render("markdown"), stylesheet.read_text()), 860),
        "report": (html.render(verdict), 1100),
    }
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        browser.opened(browser.find(), folder) as tab,
    ):
        for name, (page, width) in pages.items():
            path = Path(folder, f"{name}.html")
            path.write_text(page, encoding="utf-8")
            tab.visit(path, width=width)
            small = subprocess.check_output(["pngquant", "128", "-"], input=tab.screenshot(most=1000))
            (ROOT / "docs" / f"{name}.png").write_bytes(small)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
