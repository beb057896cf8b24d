# SPDX-License-Identifier: GPL-2.0-only
"""Using a page from "cspmu report --html" in headless Chromium, as a reader would."""

import contextlib
import os
import shutil
from pathlib import Path
from typing import Any, Iterator

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND",
         "--window-size=1280,1100"]


class Browser:
    def __init__(self, driver: Any) -> None:
        self.driver = driver

    def open(self, page: Path, scheme: str = "light") -> None:
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.driver.get("about:blank")
        self.driver.get(page.as_uri())

    def errors(self) -> list[str]:
        """What has been logged since the last call: exceptions, bad attributes, refused loads."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def evaluate(self, expression: str, *arguments: object) -> Any:
        return self.driver.execute_script(f"return {expression}", *arguments)

    def find(self, selector: str) -> Any:
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector: str, expression: str) -> list[Any]:
        """The expression for each element `e` that is selected."""
        return list(self.evaluate(
            f"[...document.querySelectorAll(arguments[0])].map(e => {expression})", selector))

    def texts(self, selector: str) -> list[str]:
        return self.each(selector, "e.textContent")

    def text(self, selector: str) -> str:
        return " ".join(" ".join(self.texts(selector)).split())

    def table(self, selector: str) -> list[dict[str, str]]:
        """A column "Change" is named after the one before it, as in "Mean after Change"."""
        names, *rows = self.each(f"{selector} tr", "[...e.cells].map(cell => cell.textContent)")
        names = [f"{names[i - 1]} {name}" if name == "Change" else name
                 for i, name in enumerate(names)]
        return [dict(zip(names, row)) for row in rows]

    def value(self, metric: str, where: str) -> dict[str, str]:
        row, = [row for row in self.table("#values")
                if (row["Metric"], row["Where"]) == (metric, where)]
        return row

    def figures(self, run: int = 0) -> dict[str, str]:
        return dict(self.each(f"#figures > :nth-child({run + 1}) dt",
                              "[e.textContent, e.nextSibling.textContent]"))

    def layers(self) -> list[str]:
        """What the timeline stacks, from the bottom up."""
        return self.texts("#legend li:has(.swatch:not(.all))")

    def frames(self, run: int = 0) -> dict[str, str]:
        """The figures of each frame of a flame graph, by its name."""
        labels = self.each(f"#flames > :nth-child({run + 1}) .frame", "e.ariaLabel")
        return dict(label.rsplit(": ", 1) for label in labels)

    def heatmap(self) -> list[list[int]]:
        """For each host, how strong the colour of each pixel is, up to 255."""
        width, strengths = self.evaluate(
            "(canvas => [canvas.width, Array.from(canvas.getContext('2d')"
            ".getImageData(0, 0, canvas.width, canvas.height).data.filter((_, i) => i % 4 === 3))])"
            "(document.querySelector('canvas'))")
        return [strengths[start:start + width] for start in range(0, len(strengths), width)]

    def marks(self, unit: str) -> list[tuple[float, float]]:
        """The numbers on an axis of the first timeline, and where in the window each stands."""
        anchor, axis = ("middle", "x") if unit == "s" else ("end", "y")
        found = self.each(
            f"#charts > svg:first-child > .grid + text[text-anchor={anchor}]",
            f"[parseFloat(e.textContent), e.previousSibling.getBoundingClientRect().{axis}]")
        return [(number, place) for number, place in found]

    def height_of(self, selector: str) -> list[float]:
        """How high each shape of the timeline reaches, as read off its axis."""
        (_, bottom), *_, (most, top) = self.marks("value")
        return [most * (bottom - y) / (bottom - top)
                for y in self.each(f"#charts {selector}", "e.getBoundingClientRect().top")]

    def move_to(self, seconds: float, actions: Any) -> None:
        (first, left), *_, (last, right) = self.marks("s")
        x = left + (right - left) * (seconds - first) / (last - first)
        actions.w3c_actions.pointer_action.move_to_location(round(x), round(
            self.marks("value")[0][1] - 30))

    def point(self, *times: float, press: bool = True) -> None:
        """Press the mouse at the first time on the timeline, and release it at the last."""
        self.evaluate("document.getElementById('timeline').scrollIntoView()")
        actions = ActionChains(self.driver, duration=0)
        self.move_to(times[0], actions)
        if press:
            actions.w3c_actions.pointer_action.pointer_down()
            self.move_to(times[-1], actions)
            actions.w3c_actions.pointer_action.pointer_up()
        actions.perform()

    def click_on(self, selector: str) -> None:
        """Whatever is at that place gets the click."""
        ActionChains(self.driver, duration=0).click(self.find(selector)).perform()

    def type_range(self, begin: float, end: float) -> None:
        for name, seconds in ("#from", begin), ("#to", end):
            self.find(name).send_keys(Keys.CONTROL, "a", Keys.NULL, str(seconds), Keys.ENTER)

    def choose(self, selector: str, text: str) -> None:
        Select(self.find(selector)).select_by_visible_text(text)

    def press(self, *keys: str) -> None:
        self.driver.switch_to.active_element.send_keys(*keys)


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    program, driver_program = shutil.which("chromium"), shutil.which("chromedriver")
    if not program or not driver_program:
        raise FileNotFoundError("chromium and chromedriver must be in PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.ignore_local_proxy_environment_variables()
    # Chromium's sandbox does not start as root.
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    driver = webdriver.Chrome(service=Service(driver_program), options=options)
    try:
        yield Browser(driver)
    finally:
        driver.quit()
