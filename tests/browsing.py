"""Chromium, for the tests of pages."""

import contextlib
import os
import shutil

import pytest

HOSTILE = '</script><img src=x onerror="document.title=1">$title'
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        installed = shutil.which("chromium") or shutil.which("chromium-browser")
        path = installed or driver.chromium.executable_path
        if not os.path.exists(path):
            pytest.skip("there is no Chromium; `make test` tries apt and `playwright install`")
        with driver.chromium.launch(executable_path=path, args=_QUIET) as browser:
            yield browser
