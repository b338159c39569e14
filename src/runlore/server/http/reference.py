"""The API reference: one page, with no script and nothing loaded from elsewhere."""

from functools import cache

from jinja2 import Environment, PackageLoader

from runlore.server.http.openapi import description


@cache
def reference_page() -> str:
    pages = Environment(loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
    return pages.get_template("reference.html").render(api=description())
