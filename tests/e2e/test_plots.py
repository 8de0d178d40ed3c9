"""Plots, and the HTML report as a browser sees it."""

import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

HOSTILE = "<script>document.title='ran'</script>$x_$"
OWN = "always-set (PostgreSQL's own)"
SCENARIO = {
    "title": HOSTILE,
    "clients": {HOSTILE: {"builtin": "tpcb-like", "count": ":n", "think": "1ms"}},
    "parameters": {"n": 2},
    "postgres": {"settings": {"synchronous_commit": "off"}},
    "duration": "10ms",
    "sweep": {"n": [1, 2, 4], "strategy.subtrans": ["always-set", "csn"]},
    "published": [
        {"label": "stock", "credit": "A test", "x": "n", "where": {"strategy.subtrans": "always-set"},
         "points": [[1, 1000], [4, 2000]], "fitted": [1]},
        {"label": "elsewhere", "x": "n", "where": {"strategy.subtrans": "minimized"}, "points": [[1, 1000]]}],
}


@pytest.fixture(autouse=True)
def scenario(xactsim):
    xactsim.write("s.json", SCENARIO)


def words_in(svg):
    return [element.text for element in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_a_sweep_is_drawn_with_its_curves_bands_and_published_points(xactsim):
    xactsim("sweep", "s.json", "--seeds", 2, "--out", "out")
    xactsim("plot", "out", "--out", "curves.svg")
    words = words_in(xactsim.folder / "curves.svg")
    assert {OWN, "csn", "published: stock", "used for fitting", "95% interval", "0", HOSTILE} <= set(words)
    assert "published: elsewhere" not in words


def test_a_scenario_may_draw_other_numbers_in_place_of_tps(xactsim):
    panel = '[{"path": "servers.primary.xids.top", "label": "kxids a second", "scale": 0.001, "per_second": true}]'
    [line] = xactsim.jsonl("sweep", "s.json", "--vary", "strategy.subtrans=csn", "--set", f"plot.y={panel}",
                           "--out", "out")
    xactsim("plot", "out", "--out", "bars.svg")
    expected = line["servers"]["primary"]["xids"]["top"] / 0.01 / 1000
    words = {word.rstrip(" ~?") for word in words_in(xactsim.folder / "bars.svg")}
    assert {"kxids a second", f"{expected:.4g}"} <= words


def test_a_run_is_drawn_as_a_timeline_in_each_file_type(xactsim):
    xactsim("run", "s.json", "--out", "out")
    assert xactsim("plot", "out").stdout == "out/plot.png\n"
    assert (xactsim.folder / "out/plot.png").read_bytes().startswith(b"\x89PNG")
    xactsim("plot", "out", "--out", "new/t.pdf")
    assert (xactsim.folder / "new/t.pdf").read_bytes().startswith(b"%PDF")
    xactsim("plot", "out", "--out", "t.svg")
    assert {"simulated time (s)", "CPU", "active sessions"} <= set(words_in(xactsim.folder / "t.svg"))


def test_what_cannot_be_drawn_is_refused(xactsim):
    assert "no sweep here" in xactsim("plot", ".", status=2).stderr
    assert "not a result" in xactsim("plot", "s.json", status=2).stderr
    xactsim("run", "s.json", "--out", "out")
    assert "Known: .png, .svg, .pdf" in xactsim("plot", "out", "--out", "plot.docx", status=2).stderr
    assert "XACTSIM_PYTHON" in xactsim("plot", "out", status=2, env={"XACTSIM_PYTHON": "/absent"}).stderr


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name in ("src", "href", "xlink:href")]

    def handle_data(self, data):
        self.text.append(data)


def test_the_report_opens_offline_with_findings_first_and_names_as_text(xactsim):
    xactsim("sweep", "s.json", "--out", "out")
    xactsim("report", "out")
    command = [shutil.which("chromium"), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
               "--disable-background-networking", "--disable-component-update", "--disable-sync",
               f"--user-data-dir={xactsim.folder}/browser", *(["--no-sandbox"] if os.geteuid() == 0 else []),
               "--dump-dom", (xactsim.folder / "out/report.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    assert re.findall("<h2>(.*?)</h2>", dom) == [
        "Inconclusive at 6 of 6 points", "Findings", "Throughput", "Heat map", "Timeline", "Wait events", "Profile",
        "Published points", "Assumptions"]
    page = Elements(dom)
    assert "script" not in page.tags and page.tags.count("svg") == 5 and page.text.count(HOSTILE) > 3
    assert [link for link in page.links if not link.startswith(("#", "data:"))] == []


def test_a_plot_takes_a_title_and_a_measure_and_names_what_was_simulated(xactsim):
    xactsim("sweep", "s.json", "--set", "postgres.version=16", "--set", "postgres.next_xid=5000", "--out", "out")
    done = xactsim("plot", "out", "--out", "tps.svg", "--title", "My title")
    words = words_in(xactsim.folder / "tps.svg")
    assert "My title" in words and "published: stock" not in words and "postgres.version" in done.stderr
    assert any("PostgreSQL 16" in line and "cores" in line and "next xid = 5000" in line for line in words)
    xactsim("plot", "out", "--out", "y.svg", "--y", "servers.primary.xids.top")
    assert "primary: top-level xids" in words_in(xactsim.folder / "y.svg")
    assert "no result has a number at p98" in xactsim("plot", "out", "--y", "p98", status=2).stderr


def test_a_group_with_a_rate_has_its_p99_drawn(xactsim):
    xactsim.write("r.json", {"clients": {"web": {"builtin": "select-only", "rate": 1000}}, "duration": "100ms"})
    xactsim("sweep", "r.json", "--vary", "clients.web.rate=1000,5000", "--out", "out")
    xactsim("plot", "out", "--out", "p.svg")
    assert "web: p99 latency (ms)" in words_in(xactsim.folder / "p.svg")


@pytest.mark.long
def test_a_report_opens_with_the_verdict_the_cause_the_fix_and_any_mismatch(xactsim, root):
    def top(*changes):
        xactsim.write("r.json", xactsim.json("run", root / "tests/data/answers/member-space", *changes))
        xactsim("report", "r.json")
        return (xactsim.folder / "r.html").read_text().split("<body>")[1].split("<nav>")[0]

    opening = top()
    assert all(words in opening for words in (
        "Unhealthy", "members run out", "backfill.sql:4", "Best fix", "drop the foreign key"))
    opening = top("--set", 'observed={"tps": 5}')
    assert "Inconclusive" in opening and "differs from the real server" in opening
