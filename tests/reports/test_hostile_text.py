"""Fuzzed text stays text wherever it is shown. The browser and rustc get it in their own tests."""

import ast
import json
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from callfuzz.reports.bug_report import bug_report
from callfuzz.reports.ci_summary import ci_summary
from callfuzz.reports.engine_script import engine_script
from callfuzz.reports.junit import junit
from callfuzz.reports.overview import Overview
from callfuzz.reports.page import page
from callfuzz.reports.rust_test import rust_test

AS_SHOWN = "</script><img src=x onerror=alert(1)>]]>` ``` | "
MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


class Html(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_endtag(self, tag):
        self.tags.append(f"/{tag}")

    def handle_data(self, data):
        self.text += data


def assert_shown(text):
    assert {c for c in text if not c.isprintable()} <= {"\n"}
    assert AS_SHOWN in text
    assert r"\u0000\u001b[31m\u009b\u202e\u200f\uffff" in text


def test_in_the_terminal(callfuzz, save, hostile_record):
    done = callfuzz("report", save(hostile_record, "run"))
    assert done.returncode == 3  # The record holds a fault of callfuzz's own.
    assert "Traceback" not in done.stderr
    assert_shown(done.stdout)


def test_in_the_page(hostile_record, tmp_path):
    html = Html(page(Overview(hostile_record, tmp_path)))
    assert_shown(html.text)
    assert html.tags.count("script") == html.tags.count("/script") == 1
    assert html.tags.count("details") == html.tags.count("/details")
    assert "img" not in html.tags
    assert not {"onerror", "src"} & html.attributes


def test_in_the_xml(hostile_record):
    root = ElementTree.fromstring(junit(Overview(hostile_record)).encode())
    tags = {"testsuites", "testsuite", "testcase", "failure", "skipped", "error"}
    assert {element.tag for element in root.iter()} == tags
    assert_shown(root.find(".//failure").get("message"))
    assert_shown(root.find(".//failure").text)


@pytest.mark.parametrize("kind", ["summary", "bug report"])
def test_in_markdown(kind, hostile_record, hostile_finding):
    def rendered(finding, record):
        source = bug_report(finding) if kind == "bug report" else ci_summary(Overview(record))
        return Html(MARKDOWN.render(source))

    html = rendered(hostile_finding, hostile_record)
    assert_shown(html.text)
    assert not {"img", "a", "script", "em"} & set(html.tags)
    assert html.tags.count("details") == html.tags.count("/details")
    assert html.tags.count("h1") == (kind == "bug report")
    # A stray pipe or fence would push this out of its cell, or swallow it.
    assert "crash: " + AS_SHOWN in html.text


def test_a_bug_report_gives_back_the_exact_case(hostile_finding):
    case = replace(hostile_finding.case, chunks=(hostile_finding.case.text, "\U000e0001"))
    tokens = MARKDOWN.parse(bug_report(replace(hostile_finding, case=case)))
    request, chunks, *_ = (json.loads(token.content) for token in tokens if token.info == "json")
    assert chunks == list(case.chunks)
    assert [tool["function"]["name"] for tool in request["tools"]] == [t.name for t in case.tools]


def test_in_a_rust_test(hostile_finding):
    source = rust_test(hostile_finding)
    assert_shown(source)
    code = re.sub(r'//.*|r#".*?"#|"(?:\\.|[^"\\])*"', "", source.partition("struct Case")[0])
    assert "fn arguments_script_img" in code
    assert "CASE_1: Case" in code
    assert not set(code) & set("`*'")


def test_in_a_python_script(hostile_finding):
    source = engine_script(replace(hostile_finding, target="vllm"))
    assert {c for c in source if not c.isprintable()} == {"\n"}
    strings = [node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)]
    assert any(hostile_finding.summary in text for text in strings if isinstance(text, str))
