"""Time the viewer on one HPGA generation at D = 100, playing its whole exchange. Needs Chromium.

python experiments/viewer_speed.py
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import hpga
import swsim

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from browser import browser_tab

SIZES_PX = (1280, 720), (1920, 1080)
PLAY_THE_EXCHANGE = """new Promise(async (done) => {
  const { cpes } = await import("replay.js");
  const { player } = await import("player.js");
  const cycles = cpes[0].starts.filter((_, n) => cpes[0].activities[n].phase === "exchange");
  const times = [];
  player.speed = 250;
  player.goTo(cycles[0]);
  player.playOrPause();
  requestAnimationFrame(function note(ms) {
    times.push(ms);
    player.cycle < cycles.at(-1) ? requestAnimationFrame(note) : done(times);
  });
})"""


def main() -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        hpga.run(dim=100, islands=1, generations=1, trace=True, out=folder)
        page, start = folder / "view.html", time.perf_counter()
        swsim.view(folder).save(page)
        print(f"{page.stat().st_size / 1e6:.1f} MB, made in {time.perf_counter() - start:.1f} s")
        with browser_tab(folder / "profile", pins_fonts=False) as tab:
            for width, height in SIZES_PX:
                start = time.perf_counter()
                tab.open(page, width, height, "#cpe=27")
                opening_seconds = time.perf_counter() - start
                frames_ms = np.diff(tab.evaluate(PLAY_THE_EXCHANGE))
                print(
                    f"{width} x {height}: opens in {opening_seconds:.1f} s, plays at "
                    f"{1000 / frames_ms.mean():.0f} frames a second; "
                    f"99% of frames take at most {np.percentile(frames_ms, 99):.0f} ms"
                )


if __name__ == "__main__":
    main()
