"""Make the viewer's pictures in docs/images: back-pressure, and a pipeline. It needs Chromium.

python experiments/viewer_picture.py
"""

import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import swsim

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "tests"))
from browser import browser_tab  # noqa: E402

PROGRAM = """\
async def kernel(cpe):
    # Round a corner: 0 to 1 to 9.
    for n in range(16):
        if cpe.id == 0:
            data = bytes([n] * 32)
            await cpe.put_row(data, 1)
        elif cpe.id == 1:
            data = await cpe.get_row()
            await cpe.compute(3)
            await cpe.put_col(data, 1)
        elif cpe.id == 9:
            await cpe.get_col()
"""
MOMENT = "#cycle=17522&cpe=0"
STENCIL, STALL = ROOT / "examples" / "c" / "stencil", "#pipeline=9&instruction=58"
SIZE_PX = 1600, 900


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        program, page = folder / "relay.py", folder / "relay.html"
        program.write_text(PROGRAM, encoding="utf-8")
        with chdir(folder):  # The page's title is the program's name as given.
            swsim.view(program.name).save(page)
        with chdir(STENCIL):
            stencil = swsim.CProgram("host.c", "slave.c", {"ROWS": 64})
            swsim.view(stencil, trace_pipeline=9).save(folder / "stencil.html")
        with browser_tab(folder / "profile", pins_fonts=False) as tab:
            tab.open(page, *SIZE_PX, MOMENT)
            (ROOT / "docs" / "images" / "viewer.png").write_bytes(tab.screenshot())
            tab.open(folder / "stencil.html", *SIZE_PX, STALL)
            (ROOT / "docs" / "images" / "pipeline.png").write_bytes(tab.screenshot())


if __name__ == "__main__":
    main()
