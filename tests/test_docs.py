"""The manual's examples run, page by page, in the order in which they stand."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import sortal

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.filterwarnings("ignore::sortal.SortalWarning")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, sortal_command):
    shutil.copytree(ROOT / "examples", "examples")
    text, names, printed = page.read_text(), {}, ""
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.S | re.M):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        elif language == "sh":
            for line in re.findall(r"^(?:uv run )?sortal (.*)", code.replace("\\\n", ""), re.M):
                run = sortal_command(*shlex.split(line.partition(" > ")[0], comments=True))
                assert run.code == 0, f"{line}: {run.err}"
                printed += run.out
        elif language == "text" and page.name == "README.md":
            assert code in printed
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


def test_the_reference_names_everything_public():
    reference = (ROOT / "docs" / "reference.md").read_text()
    assert [name for name in sortal.__all__ if f"`{name}" not in reference] == []
    assert all(hasattr(sortal, name) for name in sortal.__all__)
