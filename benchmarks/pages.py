"""A measured section, put in its place in a page of the docs."""

import re


def with_section(page: str, section: str) -> str:
    """The page with `section` in place of the one that has its `##` heading, or else at the end."""
    heading = section.partition("\n")[0]
    old = re.search(rf"(?ms)^{re.escape(heading)}\n.*?(?=^## |\Z)", page)
    before, after = (page[: old.start()], page[old.end() :]) if old else (f"{page}\n", "")
    return f"{before}{section}\n\n{after}".rstrip() + "\n"
