import shutil

import pytest
from support import penguins

import sortal

QUIET = ["gpu", "quic", "background-networking", "component-update", "sync"]


@pytest.fixture(scope="module")
def birds():
    table = penguins().drop(columns="year")
    return table.drop(columns="species"), table["species"]


@pytest.fixture(scope="module")
def tree(birds):
    return sortal.Cobweb(3).fit(birds[0])


@pytest.fixture(scope="module")
def tree_page(tree, birds):
    return sortal.report(tree, None, *birds)


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on PATH; on Debian, apt-get install chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = [f"--disable-{name}" for name in QUIET]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def visit(browser, tmp_path):
    """Open some markup as a file. The test fails if the page complains or asks for anything."""
    contexts, complaints = [], []

    def open_page(markup, name="report.html", **options):
        file = tmp_path / name
        file.write_text(markup, "utf-8")
        contexts.append(browser.new_context(reduced_motion="reduce", **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(15_000)
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda r: r.url.startswith(file.as_uri()) or complaints.append(r.url))
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not complaints
