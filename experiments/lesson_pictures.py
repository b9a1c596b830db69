"""Make docs/lessons/images: the viewer at the moment that each lesson names. It needs Chromium.

python experiments/lesson_pictures.py
"""

import io
import re
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from PIL import Image

from swsim.lessons.attempts import run_lesson
from swsim.lessons.catalog import lessons

ROOT = Path(__file__).absolute().parent.parent
sys.path.append(str(ROOT / "tests"))
from browser import browser_tab  # noqa: E402

DOCS = ROOT / "docs" / "lessons"
SIZE_PX = 1280, 760
COLORS = 64


def main() -> None:
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        chdir(folder),  # A fault's report names the program as a student's would.
        browser_tab(Path(folder) / "profile", pins_fonts=False) as tab,
    ):
        for lesson in lessons():
            text = (DOCS / f"{lesson.number}-{lesson.name}.md").read_text(encoding="utf-8")
            [moment] = re.findall(r"\.html(#[^`]+)`", text)
            page = run_lesson(lesson, Path("lab")).page
            tab.open(page.absolute(), *SIZE_PX, moment)
            picture = Image.open(io.BytesIO(tab.screenshot())).convert("RGB")
            small = picture.quantize(COLORS, Image.Quantize.FASTOCTREE)
            small.save(DOCS / "images" / f"{lesson.name}.png", optimize=True)


if __name__ == "__main__":
    main()
