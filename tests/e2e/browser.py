"""Chromium and Firefox, and a proxy that serves accelstat under a prefix."""

import http.server
import os
import shutil
import threading
from pathlib import Path

import pytest

from .programs import fetch

FROM_CONDA = Path(__file__).parents[2] / ".deps/conda/geckodriver/bin"
GECKODRIVER = shutil.which("geckodriver") or FROM_CONDA / "geckodriver"


def open_chromium(cleanup):
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync no-proxy-server disable-dev-shm-usage"
    flags += " window-size=1280,900" + " no-sandbox" * (os.geteuid() == 0)
    for flag in flags.split():
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    cleanup.callback(driver.quit)
    return driver


def open_firefox(cleanup):
    from selenium import webdriver
    from selenium.webdriver.firefox.service import Service

    if not os.path.exists(GECKODRIVER):
        pytest.skip("geckodriver is missing: scripts/test gets it if micromamba is installed")
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
    for flag in ("--headless", "--width=1280", "--height=900"):
        options.add_argument(flag)
    options.set_preference("network.proxy.type", 0)  # No proxy.
    service = Service(str(GECKODRIVER), log_path=os.devnull)
    driver = webdriver.Firefox(service=service, options=options)
    cleanup.callback(driver.quit)
    return driver


BROWSERS = {"chromium": open_chromium, "firefox": open_firefox}


def installed_browsers():
    return [open_chromium, open_firefox] if os.path.exists(GECKODRIVER) else [open_chromium]


def serve_function(cleanup, answer):
    """Serves `answer(path)`, a (status, content type, body) tuple. Returns the address."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, kind, body = answer(self.path)
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = cleanup.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
    threading.Thread(target=server.serve_forever, args=(0.05,)).start()
    cleanup.callback(server.shutdown)
    return f"127.0.0.1:{server.server_port}"


def behind_prefix(cleanup, address, prefix):
    def forward(path):
        if not path.startswith(prefix):
            return 404, "text/plain", b""
        answer = fetch(f"http://{address}{path.removeprefix(prefix) or '/'}")
        return answer.code, answer.headers["Content-Type"], answer.body

    return serve_function(cleanup, forward) + prefix
