"""The manual's commands and Python examples that need no more than fixtures/, run as written."""

import os
import re
import shlex
import shutil
import subprocess

import pytest
from helpers import BIN, ROOT, allennlp, command, write

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NEEDS_MORE = re.compile(r"UD_|^make |^pip |^python |^cd |^jointud init|^#|runs/sv")
DEMO = "allennlp train experiments/demo.jsonnet -s runs/demo"


def steps(page):
    for language, block in re.findall(
        r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.DOTALL
    ):
        if language == "python":
            yield language, block
        elif "#SBATCH" not in block:
            lines = block.replace("\\\n", "").splitlines()
            yield from ((language, line) for line in lines if line and not NEEDS_MORE.search(line))


@pytest.mark.parametrize("page", [p for p in PAGES if any(steps(p))], ids=lambda page: page.name)
def test_the_examples_run(page, demo_run, tmp_path, monkeypatch):
    assert command("jointud", "init", tmp_path).returncode == 0
    shutil.copytree(demo_run[0], tmp_path / "runs" / "demo")  # What `DEMO` makes.
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    for language, step in steps(page):
        if module := re.match(r"# (\w+\.py)\n", step):
            write(tmp_path / module[1], step)
        elif language == "python":
            exec(step, {})
        elif step != DEMO:
            if step.startswith("allennlp "):
                result = allennlp(*shlex.split(step, comments=True)[1:])
            else:
                result = subprocess.run(step, shell=True, capture_output=True)
            assert result.returncode == 0, (step, result.stderr)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8")) if anchor else []
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
        ]
