import csv
import io
import json
import os
import re
import shutil
import sys

import pyarrow.parquet
import pytest
from conftest import ROOT, run_python, write_jsonl

from sa_hf import read_threads
from sa_hf.output import WRITERS

EXAMPLE = ROOT / "examples" / "thread.json"
HOSTILE = ['=HYPERLINK("x")', "\x1b[2J\x9b1m\u202e", "</span><script>document.title = 'run'</script><img src=x>"]


@pytest.fixture
def hostile(tmp_path):
    comments = [{"author": text, "origin": "javascript:alert(1)", "sentences": [text]} for text in HOSTILE]
    return write_jsonl(tmp_path / "hostile.jsonl", [{"title": " ".join(HOSTILE), "comments": comments}])


def texts(result):
    return [json.loads(line)["text"] for line in result.out.splitlines()]


def test_the_readme_shows_the_real_output(cli):
    assert cli("tag", EXAMPLE).out in (ROOT / "README.md").read_text()


def test_jsonl_holds_the_pipelines_rows(cli, tagger):
    rows = list(map(json.loads, cli("tag", EXAMPLE, "--format=jsonl").out.splitlines()))
    assert rows == tagger(json.loads(EXAMPLE.read_text()))


@pytest.mark.parametrize("arguments", [["--help"], ["train", "--help"], ["tag"], ["tag", "absent.mbox"]])
def test_help_and_usage_errors_load_no_torch(arguments):
    result = run_python("-X", "importtime", "-m", "sa_hf", *arguments)
    assert "sa_hf.readers" in result.stderr
    assert not re.search(r"\| +(torch|transformers|datasets)$|Traceback", result.stderr, re.MULTILINE)


def test_filters(cli):
    tag = ["tag", EXAMPLE, "--format=jsonl"]
    assert texts(cli(*tag, "--unanswered")) == ["does the kind of flour matter?"]
    assert len(texts(cli(*tag, "--only=question,Suggestion"))) == 5
    assert texts(cli(*tag, "--min-score=1")) == []
    assert "no label 'Qestion'" in cli(*tag, "--only=Qestion").err


def test_an_unusable_device_is_named(cli):
    assert "can't use the device 'gpu'" in cli("tag", EXAMPLE, "--device=gpu").err


def test_the_askers_own_follow_up_is_no_answer(cli, tmp_path):
    comments = [{"author": "a", "text": "Where is it?"}, {"author": "a", "text": "Thanks."}]
    anonymous = [{"text": "How is it?"}, {"text": "Fine."}]
    data = write_jsonl(tmp_path / "a.jsonl", [{"comments": comments}, {"comments": anonymous}])
    assert texts(cli("tag", data, "--unanswered", "--format=jsonl")) == ["Where is it?"]


def test_faults_are_counted_and_the_rest_is_written(cli, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"comments": [{"text": "One."}]}\n{oops\n{"comments": [{"text": "Two."}]}\n')
    result = cli("tag", tmp_path / "a.jsonl", "--format=jsonl")
    assert (result.status, texts(result)) == (1, ["One.", "Two."])
    assert re.search(r"a\.jsonl, line 2.*\n.*1 item could not be read", result.err)


def test_output_is_whole_or_absent(cli, tmp_path, monkeypatch):
    def interrupted(threads, out):
        out.write("half")
        raise KeyboardInterrupt

    monkeypatch.setitem(WRITERS, "csv", interrupted)
    (output := tmp_path / "out.csv").write_text("text\nearlier\n")
    assert cli("tag", EXAMPLE, "-o", output).status == 130
    assert "is also an input" in cli("tag", output, "-o", output).err
    assert (list(tmp_path.iterdir()), output.read_text()) == ([output], "text\nearlier\n")


def test_colour_needs_a_terminal_and_consent(tagger, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    def is_coloured(out):
        WRITERS["text"]([tagger("Why?")], out)
        return "\x1b[" in out.getvalue()

    monkeypatch.setattr(os, "environ", {})
    assert is_coloured(Terminal())
    assert not is_coloured(io.StringIO())
    os.environ["NO_COLOR"] = "1"
    assert not is_coloured(Terminal())


@pytest.mark.parametrize("name", sorted(WRITERS.keys() - {"parquet"}))
def test_no_format_passes_on_an_escape(cli, hostile, name):
    result = cli("tag", hostile, "--format", name)
    assert "HYPERLINK" in result.out
    assert not set(result.out) & set("\x1b\x9b\u202e")


def test_csv_holds_no_formula_and_reads_back(cli, hostile, tmp_path):
    cli("tag", hostile, "-o", tmp_path / "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert rows[0]["text"] == rows[0]["author"] == "'" + HOSTILE[0]
    assert next(read_threads(tmp_path / "out.csv"))["comments"][0]["sentences"] == HOSTILE[:1]


def test_the_page_in_a_browser(cli, hostile, tmp_path):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    cli("tag", EXAMPLE, "-o", tmp_path / "example.html")
    cli("tag", hostile, "-o", tmp_path / "hostile.html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        shown = page.locator("main span:visible")

        page.goto((tmp_path / "example.html").as_uri())
        page.get_by_role("button", name="Question 3").click()
        assert shown.count() == 3
        page.select_option("#author", "new_baker")
        assert shown.count() == 2
        page.fill("#search", "FLOUR")
        assert shown.all_inner_texts() == ["does the kind of flour matter?"]
        assert page.inner_text("#summary") == "1 sentence in 1 thread"

        page.goto((tmp_path / "hostile.html").as_uri())
        assert shown.last.inner_text() == HOSTILE[2]
        assert (page.title(), page.locator("img, a").count(), len(requests)) == ("Speech acts", 0, 2)


def test_parquet_has_the_same_rows_as_jsonl(cli, tmp_path):
    threads = [{"id": 7, "comments": [{"text": "> Hi\n\nWhy? Half an emoji \ud83d"}]}, {"id": "b", "comments": []}]
    data = write_jsonl(tmp_path / "a.jsonl", threads)
    assert cli("tag", data, "-o", tmp_path / "rows.parquet").status == 0
    expected = [json.loads(line) | {"thread": "7"} for line in cli("tag", data, "--format=jsonl").out.splitlines()]
    expected[-1]["text"] = "Half an emoji ?"
    assert pyarrow.parquet.read_table(tmp_path / "rows.parquet").to_pylist() == expected


def test_tagging_imports_nothing_that_it_does_not_use():
    code = "import sys, sa_hf.cli; sa_hf.cli.main(['tag', '-']); print(*sys.modules, file=sys.stderr)"
    loaded = set(run_python("-c", code, input="Why?").stderr.split())
    assert "sa_hf.tagging" in loaded
    assert not loaded & {"datasets", "evaluate", "gensim", "pyarrow", "ray", "sklearn", "transformers.pipelines"}


def test_a_missing_extra_says_how_to_install_it(cli, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "sa_hf.export", raising=False)
    monkeypatch.setitem(sys.modules, "onnx", None)
    assert 'pip install ".[onnx]"' in cli("export", "-o", tmp_path / "m.onnx").err
