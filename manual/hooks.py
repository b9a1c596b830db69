"""What MkDocs adds to docs/: the README, the reference from the code, and the cited files.

The pages link to source files as they lie in the repository. Each such file becomes a page of the
site, so that the site is whole without a network.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

import hpga
import swsim
from reference import formats_page, package_page

ROOT = Path(__file__).parent.parent.resolve()
DOCS = ROOT / "docs"
ADOPTED = {"index.md": ROOT / "README.md", "contributing.md": ROOT / "CONTRIBUTING.md"}
LINK = re.compile(r"^```.*?^```$|`[^`\n]+`|\]\((?!\w+:)([^)#\s]+)", re.MULTILINE | re.DOTALL)
"""It matches code too, with no group, so that nothing there is taken for a link."""


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = {name: text_of(path) for name, path in ADOPTED.items()}
    pages |= {f"reference/{each.__name__}.md": package_page(each) for each in (swsim, hpga)}
    pages["reference/formats.md"] = formats_page()
    pages["iframe-worker.js"] = text_of(Path(__file__).with_name("iframe-worker.js"))
    for path in {x for page in [*DOCS.rglob("*.md"), *ADOPTED.values()] for x in cited_by(page)}:
        pages[name_on_site(path)] = source_page(path)
    for name, content in pages.items():
        files.append(File.generated(config, name, content=content))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if (name := page.file.src_uri).startswith("source/"):
        return markdown
    folder = ADOPTED.get(name, DOCS / name).parent

    def moved(link: re.Match[str]) -> str:
        if not link[1]:
            return link[0]
        target = name_on_site((folder / link[1]).resolve())
        return f"]({Path(os.path.relpath(target, Path(name).parent)).as_posix()}"

    return LINK.sub(moved, markdown)


def cited_by(page: Path) -> Iterator[Path]:
    """The files and folders outside the manual. One that is missing fails the strict build."""
    for link in filter(None, LINK.findall(text_of(page))):
        if name_on_site(path := (page.parent / link).resolve()).startswith("source/"):
            yield from [path] if path.exists() else []


def name_on_site(path: Path) -> str:
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    adopted = {file: name for name, file in ADOPTED.items()}
    return adopted.get(path) or f"source/{path.relative_to(ROOT).as_posix().lstrip('.')}.md"


def source_page(path: Path) -> str:
    """A folder shows the text files that it holds. None of this is searched."""
    inside = sorted(path.rglob("*")) if path.is_dir() else [path]
    shown = [x for x in inside if x.is_file() and x.suffix not in (".pyc", ".png", ".npz", ".o")]
    parts = [f"---\nsearch: {{exclude: true}}\n---\n# `{path.relative_to(ROOT).as_posix()}`"]
    for file in shown:
        parts += [f"## `{file.relative_to(path).as_posix()}`"] if file != path else []
        language = {".S": "asm", ".h": "c", ".pyi": "py"}.get(file.suffix, file.suffix[1:])
        parts.append(f"``````{language or 'text'}\n{text_of(file)}\n``````")
    return "\n\n".join(parts)


def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8")
