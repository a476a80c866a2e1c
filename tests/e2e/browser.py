"""Chromium, and a proxy that serves accelstat under a prefix."""

import http.server
import os
import shutil
import threading

from .programs import fetch


def open_chromium(cleanup, width=1280, height=900):
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync no-proxy-server disable-dev-shm-usage"
    flags += f" window-size={width},{height}" + " no-sandbox" * (os.geteuid() == 0)
    for flag in flags.split():
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    cleanup.callback(driver.quit)
    return driver


def emulate(driver, scheme="light", width=None):
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    if width:
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 2, "mobile": True}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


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
