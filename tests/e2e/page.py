"""Drives the live page and HTML reports as a user does, in each browser."""

import re
from contextlib import ExitStack

import pytest

from .browser import BROWSERS
from .programs import eventually

# Moves the pointer across a chart, and lists the time and the caption of each point.
SWEEP = """
const [figure, seen] = [document.querySelector(arguments[0]), new Map()];
const over = figure.querySelector(".u-over");
over.dispatchEvent(new MouseEvent("mouseenter"));
const { left, top, width } = over.getBoundingClientRect();
for (let x = 1; x < width; x++) {
  over.dispatchEvent(new MouseEvent("mousemove", { clientX: left + x, clientY: top + 9 }));
  const caption = figure.querySelector("figcaption").textContent;
  seen.set(figure.querySelector("time").textContent + caption, caption);
}
over.dispatchEvent(new MouseEvent("mouseleave"));
return [...seen.values()];
"""
WATCH_ERRORS = """
window.errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("unhandledrejection", (event) => errors.push(String(event.reason)));
"""


class Page:
    def __init__(self, driver, folder):
        self.driver = driver
        self.run = driver.execute_script
        self.folder = folder

    def load(self, url, width=None, scheme="light"):
        """A frame gives the width and the colour scheme, since a window cannot be 360 px wide."""
        if width:
            style = f"width: {width}px; height: 800px; border: 0; color-scheme: {scheme}"
            frame = self.folder / "frame.html"
            frame.write_text(f'<body style="margin: 0"><iframe style="{style}" src="{url}">')
            self.driver.get(frame.as_uri())
            self.driver.switch_to.frame(0)
        else:
            self.driver.get(url)
        self.run(WATCH_ERRORS)

    def open(self, address, **screen):
        self.load(f"http://{address}", **screen)
        self.wait("section[data-device=''] figcaption", r"total \d")

    def texts(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter(e => e.checkVisibility()).map(e => e.textContent)",
            selector,
        )

    def wait(self, selector, pattern):
        seen = []

        def search():
            seen[:] = self.texts(selector)
            return re.search(pattern, "\n".join(seen))

        try:
            return eventually(search)
        except AssertionError:
            pytest.fail(f"{selector} shows {seen}, which does not match {pattern}")

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def row(self, name):
        """Returns the first cell of a process's row. Firefox's driver cannot click a row."""
        self.wait("#processes td", f"(?m)^{name}$")
        return self.driver.find_element("xpath", f"//*[@id='processes']//td[1][.='{name}']")

    def point_at(self, element):
        from selenium.webdriver import ActionChains

        self.run("arguments[0].scrollIntoView({ block: 'center' })", element)
        ActionChains(self.driver, duration=0).move_to_element(element).perform()

    def click_in_place(self):
        from selenium.webdriver import ActionChains

        ActionChains(self.driver).click().perform()

    def sweep(self, figure):
        return self.run(SWEEP, figure)

    def errors(self):
        """Only Chromium also gives its console, which has failed requests and refused scripts."""
        log = self.driver.get_log("browser") if self.driver.name != "firefox" else []
        return self.run("return window.errors ?? []") + [entry["message"] for entry in log]


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    with ExitStack() as stack:
        yield BROWSERS[request.param](stack)


@pytest.fixture
def page(browser, accelstat, tmp_path):
    """Closes the page before the server stops, and checks that it had no errors."""
    page = Page(browser, tmp_path)
    yield page
    errors = page.errors()
    browser.get("about:blank")
    assert errors == []


@pytest.fixture
def serve_machine(accelstat, simulate, root):
    def start(name, *flags, **options):
        machine = simulate(name)
        flags = "--rootfs", root, *flags
        return machine, accelstat.serve(*flags, variables=machine.variables, **options)

    return start
