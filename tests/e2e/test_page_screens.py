"""The live page and the HTML report on narrow and wide screens, light and dark."""

from pathlib import Path

import pytest

from .browser import behind_prefix
from .profile_files import write_profile

pytestmark = [pytest.mark.linux, pytest.mark.browser]

# Lists the text that is cut off, or that only scrolling sideways would show.
CUT_OFF = """
return [...document.querySelectorAll("td, th, li, p, h1, h2, figcaption")]
  .filter((one) => one.checkVisibility())
  .filter((one) => {
    const edge = (one.closest("section") ?? document.body).getBoundingClientRect().right;
    return one.getBoundingClientRect().right > Math.min(edge, innerWidth)
      || one.scrollWidth > one.clientWidth + 1;
  })
  .map((one) => one.textContent);
"""
LABEL = "return getComputedStyle(arguments[0], '::before').content"


@pytest.mark.parametrize("name, text", [("155h", "4.2 GiB"), ("arc-node", "ml/embed-5d9c7-x2k8p")])
def test_every_column_of_the_page_can_be_read(page, serve_machine, name, text):
    _, server = serve_machine(name)
    for width in (1280, 920, 360):
        page.open(server.address, width=width)
        page.wait("#processes td", text)
        page.find("#sources summary").click()
        page.wait("#sources td", "working")
        assert page.run(CUT_OFF) == []
    memory = page.find("#processes td[data-label=Memory]")
    assert page.run(LABEL, memory) in ('"Memory "', 'attr(data-label) " "')


def test_every_column_of_a_report_can_be_read(page, accelstat, tmp_path):
    node = "/model/encoder/layers.11/self_attention/output_projection/MatMul_quantized" * 2
    nodes = [("fused", "Fused", "Neuron", 600), (node, "MatMulIntegerToFloat", "CPU", 400)]
    profile = write_profile(tmp_path / "profile.json", nodes)
    run = Path(__file__).parents[1] / "reports/version-1.json"
    for number, (source, text) in enumerate([(profile, node), (run, "npu0")]):
        report = tmp_path / f"report-{number}.html"
        accelstat.output("report", f"--output={report}", source)
        for width in (1100, 920, 360):
            page.load(report.as_uri(), width=width)
            page.wait("td", text)
            assert page.run(CUT_OFF) == []


def test_path_prefix_dark_mode_and_escaped_names(page, serve_machine, cleanup):
    machine, server = serve_machine("arc-node")
    name = "<img src=x>"
    with machine.starting(name) as process:
        process.open(machine.devices[0], 1 << 20, render=0.9)
    address = behind_prefix(cleanup, server.address, "/nodes/one")
    backgrounds = set()
    for scheme, end in (("dark", ""), ("light", "/")):
        page.open(address + end, width=360, scheme=scheme)
        for place in ("#headline", ".users", "#processes td"):
            page.wait(place, name)
        assert page.run("return document.images.length") == 0
        backgrounds.add(page.run("return getComputedStyle(document.body).backgroundColor"))
        asked = page.run("return performance.getEntriesByType('resource').map(e => e.name)")
        assert all(url.startswith(f"http://{address}/api/") for url in asked)
    assert len(backgrounds) == 2
