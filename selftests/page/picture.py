# SPDX-License-Identifier: GPL-2.0-only
"""Take the manual's picture of the page, from a made-up solver: picture.py PICTURE.png"""

import base64
import contextlib
import random
import sys
import tempfile
from pathlib import Path

from page_browser import chromium
from page_recordings import GB, Program, Traffic
from record_support import SECOND, Stretch
from report_support import PLAIN, report

# Regions from the outermost, intervals, GB/s from the CPUs, a disk and a GPU, and samples by stack.
STEP = [(["solve", "stencil"], 22, (275, 1, 24),
         {"solve stencil apply_row": 11, "solve stencil halo_pack memcpy": 4, "solve stencil": 1}),
        (["solve", "offload"], 12, (35, 1, 205),
         {"solve offload wait_for_gpu": 6, "solve offload stage memcpy": 2}),
        (["solve", "reduce"], 8, (110, 1, 8), {"solve reduce dot": 7, "solve reduce allreduce": 3})]
PHASES = [(["setup"], 40, (48, 26, 0), {"read_mesh parse": 8, "read_mesh read": 3}), *STEP * 4,
          (["output"], 32, (64, 38, 0), {"write_results compress": 9, "write_results write": 3})]


def solver(folder: Path) -> Path:
    chance = random.Random(1)
    names = {name for *_, stacks in PHASES for stack in stacks for name in stack.split()}
    recording = Traffic([("dram_total", 0, source) for source in ("cpu", "dma", "c2c0")],
                        Program(folder / "solver", ["main", *sorted(names)]),
                        interval_ns=SECOND // 10, host="made-up")
    recording.capacity("dram_total", 0, 384 * GB)
    before: list[str] = []
    for regions, intervals, means, stacks in PHASES:
        for _ in range(intervals):
            rates = [mean * chance.uniform(0.94, 1.06) for mean in means]
            for name in regions:
                recording.region(name, *(round(rate * SECOND / 10) for rate in rates),
                                 stretches=[Stretch(0, SECOND // 10, int(name not in before))])
            for stack, samples in stacks.items():
                recording.stack(["main", *stack.split()], samples)
            recording.rates(*rates)
            before = regions
    return recording.write(folder / "solver.data")


def main() -> None:
    picture = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as name, chromium() as browser, contextlib.chdir(name):
        folder = Path(name)
        report("-i", solver(folder).name, "--html", "page.html", program=PLAIN)
        browser.open(folder / "page.html")
        browser.choose("#choice", "region solve")
        browser.evaluate("document.activeElement.blur()")
        width, height = browser.evaluate(
            "[document.documentElement.clientWidth, "
            "document.querySelector('.flame').getBoundingClientRect().bottom]")
        shot = browser.driver.execute_cdp_cmd("Page.captureScreenshot", {
            "clip": {"x": 0, "y": 0, "width": width, "height": height + 4, "scale": 1}})
        picture.write_bytes(base64.b64decode(shot["data"]))


if __name__ == "__main__":
    main()
