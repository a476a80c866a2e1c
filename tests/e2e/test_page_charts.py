"""The live page's charts, its floating window, and what it shows when the server goes away."""

import re
import time

import pytest

from .browser import installed_browsers
from .page import Page
from .programs import eventually

pytestmark = [pytest.mark.linux, pytest.mark.browser]


def chart(device, number):
    return f"[data-device='{device}'] figure:nth-child({number})"


def known_and_unknown(captions):
    """Returns `k` for each point with a value and `u` for each without."""
    return "".join("k" if re.search(r"\d", caption) else "u" for caption in captions)


def test_a_restart_of_the_server_leaves_a_gap_in_every_line(page, serve_machine, accelstat, root):
    _, server = serve_machine("155h")
    page.open(server.address)
    page.find("#span option").click()
    figures = [chart("npu0", 1), chart("gpu0", 3), chart("gpu0", 4), chart("", 1)]

    def all_lines_match(pattern):
        return all(re.search(pattern, known_and_unknown(page.sweep(one))) for one in figures)

    eventually(lambda: all_lines_match("kkk"))
    server.stop()
    page.wait("#stale", r"These figures are \d+ s old: accelstat is not responding")
    assert page.driver.title.startswith("Stale")
    accelstat.serve("--rootfs", root, listen=server.address)
    eventually(lambda: not page.texts("#stale"))
    eventually(lambda: all_lines_match("kkku+kk"))
    assert all("net::ERR_" in error or "status of 503" in error for error in page.errors())


def test_pointing_at_a_chart_shows_the_time(page, serve_machine):
    _, server = serve_machine("genio-700")
    page.open(server.address)
    page.wait(chart("apu0", 1), r"\d%")
    assert page.texts("figure time") == []
    page.point_at(page.find(chart("apu0", 1) + " .u-over"))
    page.wait(chart("apu0", 1) + " time", r"^\d\d:\d\d:\d\d$")


def test_points_from_before_the_page_was_opened_are_means(serve_machine, cleanup, tmp_path):
    """ffmpeg takes 25 % for 8 s in every 12 s, which is 15 to 20 % of any 20 s."""
    _, server = serve_machine("155h")
    unwatched_until = time.monotonic() + 42
    pages = [Page(open_browser(cleanup), tmp_path) for open_browser in installed_browsers()]
    time.sleep(max(unwatched_until - time.monotonic(), 0))
    for page in pages:
        page.open(server.address)
        loads = re.findall(r"video ≥?([\d.]+)%", "".join(page.sweep(chart("gpu0", 1))))
        assert [float(load) for load in loads[:2]] == pytest.approx([17.5, 17.5], abs=3.5)


@pytest.mark.parametrize("way", ["document", "video", "popup"])
def test_float_opens_a_window_that_keeps_updating(page, serve_machine, way):
    _, server = serve_machine("genio-700")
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
    closed_colour = button.value_of_css_property("background-color")
    button.click()
    page.wait("[data-device=apu0] button[aria-pressed=true]", "^Floating$")
    assert button.value_of_css_property("background-color") != closed_colour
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
    page.wait("[data-device=apu0] button[aria-pressed=false]", "^Float$")
