# SPDX-License-Identifier: GPL-2.0-only
"""The size of an hour's page, and how long Chromium takes to open it and to answer the reader."""

import resource
import sys
import tempfile
from pathlib import Path
from typing import Callable

from page_browser import Browser, chromium
from page_recordings import GB, Traffic, an_hour
from record_support import SECOND
from report_support import PLAIN, report

MOST_BYTES = 5 * 10**6
MOST_MS_TO_OPEN = 2000
MOST_MS_TO_ANSWER = 500
REPEATS = 3


def a_plain_hour(path: Path) -> Path:
    """Three requesters and no profile, so that every interval has room as a step of its own."""
    recording = Traffic([("dram_total", 0, source) for source in ("cpu", "dma", "c2c0")],
                        interval_ns=SECOND // 10)
    recording.capacity("dram_total", 0, 384 * GB)
    for index in range(36000):
        recording.rates(100 + index % 97, 1 + index % 7, 20 + index % 31)
    return recording.write(path)


def await_drawing(browser: Browser) -> None:
    browser.driver.execute_async_script(
        "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")


def cpu_ms(browser: Browser, action: Callable[[], None]) -> float:
    """The CPU time of the page's thread, from the action until two more frames are drawn."""
    def clock() -> float:
        metrics = browser.driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
        return float(next(each["value"] for each in metrics if each["name"] == "ThreadTime"))

    start = clock()
    action()
    await_drawing(browser)
    return 1000 * (clock() - start)


def opening_ms(browser: Browser) -> float:
    """Elapsed time, since loading a page resets the clock of its thread."""
    browser.driver.refresh()
    await_drawing(browser)
    return float(browser.evaluate("performance.now()"))


def measure(browser: Browser, page: Path) -> dict[str, float]:
    actions: dict[str, Callable[[], None]] = {
        "point": lambda: browser.point(1000, press=False),
        "select": lambda: browser.point(600, 3000),
        "zoom in": lambda: browser.click_on("#zoom-in"),
        "zoom out": lambda: browser.click_on("#zoom-out"),
    }
    browser.open(page)
    browser.driver.execute_cdp_cmd("Performance.enable", {})
    runs = [{"open": opening_ms(browser),
             **{name: cpu_ms(browser, action) for name, action in actions.items()}}
            for _ in range(REPEATS)]
    return {name: sorted(run[name] for run in runs)[REPEATS // 2] for name in runs[0]}


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> int:
    faults = []
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        page = Path(folder) / "page.html"
        for name, recording in (("3 requesters", a_plain_hour(Path(folder) / "plain.data")),
                                ("90 rows and call graphs",
                                 an_hour(Path(folder) / "full.data", 12))):
            start = children_seconds()
            report("-i", recording, "--html", page, program=PLAIN)
            size, seconds = page.stat().st_size, children_seconds() - start
            times = measure(browser, page)
            print(f"{name}: {size / 10**6:.2f} MB, written in {seconds:.1f} CPU seconds; ms to "
                  + ", ".join(f"{action} {ms:.0f}" for action, ms in times.items()))
            faults += [f"{name}: the page is too large"] * (size >= MOST_BYTES) + browser.errors()
            faults += [f"{name}: too slow to {action}" for action, ms in times.items()
                       if ms > (MOST_MS_TO_OPEN if action == "open" else MOST_MS_TO_ANSWER)]
    for fault in faults:
        print(f"FAILED: {fault}", file=sys.stderr)
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
