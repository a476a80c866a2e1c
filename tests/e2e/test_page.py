"""The live page in Chromium."""

import json
import re
from contextlib import ExitStack

import pytest

from .browser import behind_prefix, emulate, open_chromium
from .programs import eventually

pytestmark = [pytest.mark.linux, pytest.mark.browser]


@pytest.fixture(scope="module")
def chromium():
    with ExitStack() as stack:
        yield open_chromium(stack)


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script

    def open(self, address):
        self.driver.get(f"http://{address}")
        self.wait("section[data-device=''] figcaption", r"total \d")

    def texts(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter(e => e.checkVisibility()).map(e => e.textContent)",
            selector,
        )

    def wait(self, selector, pattern):
        return eventually(lambda: re.search(pattern, "\n".join(self.texts(selector))))

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def console_errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]


@pytest.fixture
def page(chromium, accelstat):
    """Closes the page before the server stops, and checks that the console is empty."""
    page = Page(chromium)
    yield page
    errors = page.console_errors()
    chromium.get("about:blank")
    chromium.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert errors == []


@pytest.fixture
def serve(accelstat, simulate, root):
    def start(name):
        machine = simulate(name)
        return machine, accelstat.serve("--rootfs", root, variables=machine.variables)

    return start


def test_charts_start_with_history_and_the_table_sorts_filters_and_selects(page, serve):
    _, server = serve("155h")
    eventually(lambda: len(json.loads(server.get("/api/history").body)["times"]) >= 4)
    page.open(server.address)
    page.wait(
        "[data-device=gpu0] figcaption", r"compute 7\d%(.|\n)*Memory~4\.\d GiB\nPower1\d\.\d W"
    )
    first = page.run("return performance.getEntriesByType('resource').map(e => e.name)")
    assert first[:2] == [
        f"http://{server.address}/api/{r}" for r in ("snapshot", "history?after=0")
    ]
    assert page.run("return document.querySelectorAll('.u-over').length") >= 9

    names = "#processes tbody td:first-child"
    assert page.texts(names)[0] == "python3 chat.py"
    page.find("#processes th button").click()
    assert page.texts(names) == sorted(page.texts(names))
    page.find("#filter").send_keys("NPU0")
    assert page.texts(names) == ["whisper"]
    page.find(names).click()
    assert page.texts("#panels h2") == ["npu0", "CPU and DRAM"]
    page.find("#application option").click()
    assert page.texts("#panels h2") == ["gpu0", "npu0", "CPU and DRAM"]


@pytest.mark.parametrize("way", ["document", "video", "popup"])
def test_float_opens_a_window_that_keeps_updating(page, serve, way):
    _, server = serve("genio-700")
    page.open(server.address)
    page.run(
        """
        const [way, none] = [arguments[0], { value: null }];
        if (way !== "document") Object.defineProperty(window, "documentPictureInPicture", none);
        if (way === "popup") Object.defineProperty(document, "pictureInPictureEnabled", none);
        const open = window.open;
        window.open = (...given) => (window.popup = open(...given));
        window.floating = () => way === "popup" ? window.popup : documentPictureInPicture.window;
        """,
        way,
    )
    button = page.find("[data-device=apu0] button")
    button.click()
    eventually(lambda: button.get_attribute("aria-pressed") == "true")
    if way == "video":
        assert page.run("return document.pictureInPictureElement.videoWidth") == 680
    else:
        canvas = "return floating().document.querySelector('canvas')"
        eventually(
            lambda: re.fullmatch(r"apu0 Genio 700 APU \d\d%", page.run(canvas + ".ariaLabel"))
        )
        before = page.run(canvas + ".toDataURL()")
        eventually(lambda: page.run(canvas + ".toDataURL()") != before)
    button.click()
    assert eventually(lambda: button.get_attribute("aria-pressed") == "false")


def test_path_prefix_phone_width_dark_mode_and_escaped_names(page, serve, cleanup):
    machine, server = serve("arc-node")
    name = "<img src=x>"
    with machine.starting(name) as process:
        process.open(machine.devices[0], 1 << 20, compute=0.1)
    address = behind_prefix(cleanup, server.address, "/nodes/one")
    backgrounds = set()
    for scheme, end in (("dark", ""), ("light", "/")):
        emulate(page.driver, scheme, width=360)
        page.open(address + end)
        page.wait("#processes td", name)
        assert page.run(
            "return [document.images.length, document.documentElement.scrollWidth]"
        ) == [0, 360]
        backgrounds.add(page.run("return getComputedStyle(document.body).backgroundColor"))
        asked = page.run("return performance.getEntriesByType('resource').map(e => e.name)")
        assert all(url.startswith(f"http://{address}/api/") for url in asked)
    assert len(backgrounds) == 2


def test_models_and_cores_of_neuron(page, serve):
    _, server = serve("inf2")
    page.open(server.address)
    page.wait("[data-device=neuron0] figcaption", "core 0 75%core 1 40%")
    page.find("#memory summary").click()
    page.wait("#models td", r"\.neff\nneuron0")
    page.wait("#categories", "device constants")


def test_stale_data_is_marked_until_the_server_is_back(page, serve, accelstat, root):
    _, server = serve("mac-13")
    page.open(server.address)
    page.wait("[data-device=ane0] .load", r"awake \d+%")
    server.stop()
    page.wait("#stale", r"These figures are \d+ s old: accelstat is not responding")
    assert page.driver.title.startswith("Stale")
    accelstat.serve("--rootfs", root, listen=server.address)
    eventually(lambda: not page.texts("#stale"))
    assert all("net::ERR_" in error for error in page.console_errors())
