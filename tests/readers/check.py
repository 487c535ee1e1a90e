#!/usr/bin/python3
"""Hands the reports of a real run to the programs that read them, a browser among them.

Usage: check.py PATH_TO_CARGO_PATHCOV [unittest arguments]. install.sh has what it needs.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import jsonschema
from junitparser import JUnitXml
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.remote.webelement import WebElement

HERE = Path(__file__).resolve().parent
SCRATCH = tempfile.TemporaryDirectory()
CRATE = Path(SCRATCH.name) / "sample"
AWKWARD = "</script><img src=x>"
BROWSER_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
]


def run(*command: str, status: int = 0) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, cwd=CRATE, capture_output=True, text=True, check=False)
    assert done.returncode == status, f"{command} gave {done.returncode}:\n{done.stderr}"
    return done


def write_reports(binary: Path) -> None:
    shutil.copytree(HERE / "sample", CRATE)
    formats = ["json", "html", "lcov", "junit", "dot"]
    flags = [flag for name in formats for flag in ["--format", name, "--output", f"report.{name}"]]
    run(str(binary), "pathcov", "--all-functions", *flags, status=1)


def report() -> dict[str, Any]:
    return json.loads((CRATE / "report.json").read_text())


def function(name: str) -> dict[str, Any]:
    return next(each for each in report()["functions"] if each["name"] == f"sample::{name}")


class Tools(unittest.TestCase):
    def test_the_json_obeys_its_schema(self) -> None:
        schema = json.loads((HERE / "../../docs/report.schema.json").read_text())
        jsonschema.validate(report(), schema)
        with self.assertRaises(jsonschema.ValidationError):
            jsonschema.validate(report() | {"functions": [{}]}, schema)

    def test_genhtml_counts_the_same_outcomes(self) -> None:
        done = run("genhtml", "--branch-coverage", "--output-directory", "lcov", "report.lcov")
        functions = report()["functions"]
        taken, outcomes = (sum(f[key] for f in functions) for key in ["outcomes_taken", "outcomes"])
        self.assertIn(f"({taken} of {outcomes} branches)", done.stdout)
        self.assertEqual(done.stderr, "")

    def test_graphviz_draws_every_edge_and_keeps_the_text(self) -> None:
        done = run("dot", "-Tsvg", "report.dot")
        svg = ElementTree.fromstring(done.stdout)
        edges = sum(each["outcomes"] + 1 for each in report()["functions"])
        self.assertEqual(len(svg.findall(".//*[@class='edge']")), edges)
        self.assertIn(function("awkward")["graph"]["decisions"][0]["text"], "".join(svg.itertext()))
        self.assertEqual(done.stderr, "")

    def test_the_junit_is_valid_and_fails_only_what_is_open(self) -> None:
        run("xmllint", "--noout", "report.junit")
        junit = JUnitXml.fromfile(str(CRATE / "report.junit"))
        failed = [case for suite in junit for case in suite if not case.is_passed]
        self.assertEqual((junit.tests, junit.failures), (3, 1))
        self.assertEqual([case.name for case in failed], ["sample::awkward"])
        self.assertIn(AWKWARD, failed[0].result[0].text)


class Page(unittest.TestCase):
    browser: webdriver.Chrome

    @classmethod
    def setUpClass(cls) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium") or "chromium"
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        # Chromium refuses to start as root with its sandbox on.
        for flag in BROWSER_FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        driver = Service(shutil.which("chromedriver") or "chromedriver")
        cls.browser = webdriver.Chrome(service=driver, options=options)
        cls.addClassCleanup(cls.browser.quit)

    def setUp(self) -> None:
        self.browser.get((CRATE / "report.html").as_uri())

    def tearDown(self) -> None:
        self.assertEqual(self.browser.get_log("browser"), [])

    def all(self, selector: str) -> list[WebElement]:
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def names(self) -> list[str]:
        return [link.text for link in self.all("#functions a") if link.is_displayed()]

    def show(self, name: str) -> None:
        self.browser.find_element(By.LINK_TEXT, f"sample::{name}").click()

    def assert_lit(self, vector: list[int]) -> None:
        taken = {column for column, count in enumerate(vector) if count and column}
        for pane in [".source", ".graph"]:
            lit = self.all(f":target {pane} .lit[data-c]")
            self.assertEqual({int(each.get_attribute("data-c")) for each in lit} - {0}, taken)
        cells = [cell.text.replace("·", "0") for cell in self.all(":target .matrix .lit td")]
        self.assertEqual([int(cell) for cell in cells], vector)

    def test_a_click_on_a_path_lights_it_in_the_source_the_graph_and_the_matrix(self) -> None:
        self.show("count_spaces")
        self.assertFalse(self.all("#overview")[0].is_displayed())
        buttons, basis = self.all(":target .path"), function("count_spaces")["basis"]
        self.assertEqual(len(buttons), 3)
        for button, path in reversed(list(zip(buttons, basis))):
            button.click()
            self.assertIn(path["call"], button.text)
            self.assertEqual(self.all(":target [aria-pressed=true]"), [button])
            self.assert_lit(path["vector"])

    def test_the_keyboard_reaches_a_function_and_moves_between_its_paths(self) -> None:
        self.browser.find_element(By.LINK_TEXT, "sample::clamp").send_keys(Keys.ENTER)
        for key in [Keys.TAB, Keys.TAB, Keys.ARROW_DOWN]:
            self.browser.switch_to.active_element.send_keys(key)
        self.assert_lit(function("clamp")["basis"][1]["vector"])

    def test_the_overview_leads_with_what_fails_and_sorts_and_filters(self) -> None:
        self.assertEqual(self.names()[0], "sample::awkward")
        by_name = self.all("#functions th button")[1]
        by_name.click()
        by_name.click()
        self.assertEqual(self.names(), ["sample::count_spaces", "sample::clamp", "sample::awkward"])
        self.all("#filter")[0].send_keys("CLA")
        self.assertEqual(self.names(), ["sample::clamp"])

    def test_the_theme_can_be_switched(self) -> None:
        before = self.all("body")[0].value_of_css_property("background-color")
        self.all("#theme")[0].click()
        self.assertNotEqual(self.all("body")[0].value_of_css_property("background-color"), before)

    def test_source_and_messages_stay_text(self) -> None:
        self.show("awkward")
        self.assertIn(AWKWARD, self.all(":target .source")[0].text)
        self.assertIn("\\x1b[31m", self.all(":target")[0].text)
        self.assertEqual((len(self.all("img")), len(self.all("script"))), (0, 1))


if __name__ == "__main__":
    with SCRATCH:
        write_reports(Path(sys.argv.pop(1)).resolve())
        unittest.main()
