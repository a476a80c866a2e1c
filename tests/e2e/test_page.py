"""The live page's answer, its tables, and its reasons for missing figures."""

import json
import re

import pytest

from .programs import eventually

pytestmark = [pytest.mark.linux, pytest.mark.browser]

NAMES = "#processes tbody td:first-child"


def test_the_answer_and_the_top_users_come_first(page, serve_machine):
    _, server = serve_machine("155h", "--watch=ollama")
    page.open(server.address, width=1280)
    page.wait(
        "#headline",
        r"^gpu0 is 7\d% busy.* for python3 chat.py.*\. npu0 is 3\d% busy and held by whisper\.$",
    )
    page.wait("[data-device=gpu0] .users li", r"^python3 chat.py compute 7\d%\n")
    page.wait("[data-device=npu0] .users li", r"^whisper load unknown$")
    page.wait("#warnings", r"^ollama keeps (1\.9|2\.[01]) CPUs busy, and holds no accelerator")
    users = page.find("[data-device=npu0] .users")
    assert page.run("return arguments[0].getBoundingClientRect().bottom", users) < 800


def test_a_process_that_holds_a_device_and_burns_cpu_is_named(page, serve_machine):
    machine, server = serve_machine("155h")
    with machine.starting("detector", cpus=3) as process:
        process.open(machine.devices[0], 1 << 20)
    page.open(server.address)
    page.wait("#warnings li", r"^detector keeps \d\.\d CPUs busy, and holds gpu0 but [^\n]*$")
    page.find("#warnings a").click()
    page.wait("#choice", r"only detector \(PID \d+\)")
    page.point_at(page.find("h1"))
    machine.end(process)
    page.wait("#warnings", "^$")


def test_a_process_whose_load_is_unknown_ranks_by_the_unexplained_load(page, serve_machine):
    machine, server = serve_machine("radeon")
    with machine.starting("ffmpeg") as process:
        process.open(machine.devices[0], 1 << 20, dec=0.7)
    page.open(server.address)
    page.wait(".users li", r"^ollama load unknown\nffmpeg decoder [67]\d%\ngnome-shell graphics")
    page.wait(NAMES, "^ollama\nffmpeg\ngnome-shell$")
    page.wait(".missing li", "No figure for some processes' load: the driver does not count ROCm")


def test_a_missing_load_has_its_cause_and_cure(page, serve_machine):
    _, server = serve_machine("genio-350")
    page.open(server.address)
    page.wait(
        "[data-device=apu0] .missing li",
        r"^No figure for load: this APU's driver counts no time.* see run --profile\.\n",
    )


def test_a_missing_chart_has_its_cause_and_cure(page, accelstat, simulate, root):
    machine = simulate("mac-27")
    with machine.lock:
        machine.counts_ane = False  # Otherwise the apps' energy stands in for the stalled counter.
        machine.advance(0)
    page.open(accelstat.serve("--rootfs", root, "--powermetrics=off").address)
    page.wait(
        "[data-device=ane0] .missing li",
        r"No figure for power: macOS has stalled the energy counter.* Run as root, ",
    )


def test_a_machine_without_an_accelerator_shows_what_was_tried(page, accelstat):
    server = accelstat.serve("--probes=host,neuron")
    page.open(server.address)
    page.wait("#headline", "^No accelerator found. The data sources below show what was tried.$")
    (neuron,) = [probe for probe in server.snapshot()["probes"] if probe["probe"] == "neuron"]
    assert neuron["sources"][0]["detail"] in page.texts("#sources td")
    assert page.texts("#no-processes") == ["There is no process to show."]


def test_the_table_sorts_filters_and_selects(page, serve_machine):
    _, server = serve_machine("155h")
    eventually(lambda: len(json.loads(server.get("/api/history").body)["times"]) >= 4)
    page.open(server.address)
    page.wait(
        "[data-device=gpu0] figcaption", r"compute 7\d%(.|\n)*Memory~4\.\d GiB\nPower1\d\.\d W"
    )
    first = page.run("return performance.getEntriesByType('resource').map(e => e.name)")
    assert first[:2] == [
        f"http://{server.address}/api/{r}" for r in ("snapshot?summary", "history?after=0")
    ]
    assert len(page.texts(".u-over")) >= 9

    page.wait(NAMES, "^python3 chat.py\n")
    page.find("#processes th button").click()
    names = page.texts(NAMES)
    assert names == sorted(names)
    page.find("#filter").send_keys("NPU0")
    assert page.texts(NAMES) == ["whisper"]
    page.find("#filter").send_keys("<b>")
    assert page.texts("#processes td, #no-processes") == ["No process matches “NPU0<b>”."]
    page.find("#filter").send_keys("\ue003" * 3)  # Backspace.
    page.find(NAMES).click()
    page.wait("#panels h2", "^npu0\nCPU and DRAM$")
    page.find("#application option").click()
    page.wait("#panels h2", "^gpu0\nnpu0\nCPU and DRAM$")


def test_numbers_in_names_sort_as_numbers(page, serve_machine):
    machine, server = serve_machine("arc-node")
    for name in ("worker-10", "worker-2", "worker-1"):
        with machine.starting(name) as process:
            process.open(machine.devices[0], 1 << 20)
    page.open(server.address)
    page.find("#processes th button").click()
    page.wait(NAMES, "worker-1\nworker-2\nworker-10$")
    assert re.search("worker-1 .*worker-2 .*worker-10 ", page.find("#application").text, re.S)


def test_neuron_has_cores_and_models_with_their_owners(page, serve_machine):
    _, server = serve_machine("inf2")
    page.open(server.address)
    page.wait("[data-device=neuron0] figcaption", "core 0 75%core 1 40%")
    page.find("#memory summary").click()
    page.wait("#models td", r"\.neff\npython3 serve.py \(bert-0\)\nneuron0")
    page.wait("#categories", "device constants .*device model code")


def test_the_top_of_a_long_page_has_the_users_and_the_errors_in_words(page, serve_machine):
    _, server = serve_machine("trn2")
    page.open(server.address)
    page.wait("#headline", r"^16 devices are \d+% to \d+% busy for python3 train.py \(32 proc")
    page.wait("#warnings", "^neuron5: 3 corrected memory errors$")
    assert page.texts("[data-device=neuron5] .alarm") == ["3 corrected memory errors"]
