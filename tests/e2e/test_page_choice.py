"""Choosing one process on the live page."""

import re

import pytest

pytestmark = [pytest.mark.linux, pytest.mark.browser]

NAMES = "#processes tbody td:first-child"


def test_a_process_without_its_own_load_shows_the_device_s(page, serve_machine):
    _, server = serve_machine("155h")
    page.open(server.address)
    page.row("whisper").click()
    page.wait("#panels h2", "^npu0\nCPU and DRAM$")
    page.wait("[data-device=npu0] figcaption", r"^Load of the whole device.*\d%")
    page.wait("[data-device=npu0] .load", "^whole device: ")
    page.wait("[data-device=''] figcaption", "^Share of all CPUstotal")


def test_the_choice_survives_reload_and_back_and_an_exit_is_told(page, serve_machine):
    machine, server = serve_machine("arc-node")
    (ovms,) = [process for process in machine.processes if process.name == "ovms"]
    name = r"ovms \(embed-5d9c7-x2k8p\)"
    page.open(server.address)
    page.wait("[data-device=gpu1] .users li", r"\novms .*\d%$")
    page.find("[data-device=gpu1] .users li:last-child a").click()
    page.wait("#choice", f"The page shows only {name}")
    page.driver.refresh()
    page.wait(NAMES, "^ovms$")
    page.driver.back()
    page.wait(NAMES, "vllm")
    assert page.texts("#choice") == []
    page.driver.forward()
    page.wait(NAMES, "^ovms$")
    page.wait("[data-device=gpu1] figcaption", r"^Loadcompute [23]\d%")

    machine.end(ovms)
    page.wait("#choice", f"^{name} has exited")
    assert page.texts(NAMES) == []
    assert re.search(r"compute [23]\d%", "".join(page.sweep("[data-device=gpu1] figure")))
    page.driver.refresh()
    page.wait("#choice", rf"^ovms \(PID {ovms.pid}\) has exited")
    page.find("#choice a").click()
    page.wait(NAMES, "vllm")


def test_the_row_under_the_pointer_stays_there(page, serve_machine):
    machine, server = serve_machine("arc-node")
    page.open(server.address)
    page.wait(NAMES, "^python3 vllm\novms")
    row = page.row("ovms")
    page.point_at(row)
    top = "return arguments[0].getBoundingClientRect().top"
    before = page.run(top, row)

    # The first would sort above the row, and the second adds a warning to the top of the page.
    with machine.starting("newcomer") as process:
        process.open(machine.devices[0], 1 << 20, render=0.9)
    with machine.starting("burner", cpus=3) as process:
        process.open(machine.devices[0], 1 << 20)
    machine.end(next(process for process in machine.processes if process.name == "python3"))
    page.wait("#processes td", r"newcomer\ngpu0\nrender [89]\d%")
    page.wait("#processes .gone td:first-child", "vllm")
    page.wait("#warnings", "burner")
    assert page.run(top, row) == pytest.approx(before, abs=1)
    page.click_in_place()
    page.wait("#choice", "only ovms")

    page.find("#choice a").click()
    page.wait(NAMES, "^newcomer\novms")
    assert "python3 vllm" not in page.texts(NAMES)
