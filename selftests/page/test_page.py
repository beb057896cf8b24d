# SPDX-License-Identifier: GPL-2.0-only
"""The page of --html in Chromium, from recordings whose every number the test chose."""

import re
from html.parser import HTMLParser

import pytest
from page_browser import Keys, chromium
from page_recordings import GB, SPIKE_INTERVAL, Program, Traffic, an_hour
from record_support import BY_FILE, SECOND, UNIX_START, Made, Stretch
from report_support import PLAIN, report

LIMIT = 5 * 10**6
HOSTILE = ["</script><img src=x onerror=window.broken=1>", "<!--<script>", "\"'&amp;\\u003c\\",
           "__proto__"]
ONE = [("dram_total", 0, None)]
NOT_COUNTED = (0, SECOND, 0)


@pytest.fixture(scope="module")
def one_browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def browser(one_browser):
    yield one_browser
    assert one_browser.errors() == []


@pytest.fixture
def show(browser, tmp_path):
    """Make the page of some recordings, which need not have been written yet, and open it."""
    def run(*arguments, scheme="light", **options):
        page = tmp_path / "page.html"
        report("--html", page, *(each.write(tmp_path / f"{index}.data") if isinstance(each, Made)
                                 else each for index, each in enumerate(arguments)), **options)
        browser.open(page, scheme)
        return page
    return run


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("program") / "solver",
                   ["main", "load", "solve", "copy", "save", *HOSTILE])


def solver(program, cpus=200, copies=3, **options):
    """Ten seconds: two of loading, six of solving and two of saving. Socket 1 is nearly idle."""
    recording = Traffic([("dram_total", 0, "cpu"), ("dram_total", 0, "c2c0"),
                         ("dram_total", 1, "cpu")], program, **options)
    for socket in 0, 1:
        recording.capacity("dram_total", socket, 400 * GB)
    for second in range(10):
        if second < 2 or second >= 8:
            recording.stack(["main", "load" if second < 2 else "save"], 5)
            recording.rates(30, 0, 10)
            continue
        # The region is open for half of each second, and has 3/4 of socket 0's traffic.
        recording.region("solve", cpus * GB * 3 // 4, 75 * GB, 0,
                         stretches=[Stretch(0, SECOND // 2)])
        recording.stack(["main", "solve"], 1)
        recording.stack(["main", "solve", "copy"], copies, after=100)
        recording.stack(["main", "save"], 1, after=SECOND * 3 // 4)
        recording.rates(cpus, 100, 20)
    return recording


def rate(text):
    value, unit = text.split()
    return float(value) * 1000 ** "BkMG".index(unit[0])


def made(values, events=ONE, **options):
    recording = Made(events, **options)
    for counts in values:
        recording.interval(*(counts if isinstance(counts, list) else [counts]))
    return recording


def test_it_opens_with_dram_traffic_stacked_by_requester_under_its_ceiling(browser, show, program):
    show(solver(program))
    assert browser.text("h1") == "DRAM traffic"
    assert browser.layers() == ["from c2c0", "from cpu"]
    assert browser.height_of(".area") == pytest.approx([320, 100], abs=4)
    assert browser.height_of(".ceiling") == pytest.approx([800], abs=4)
    assert browser.each(".region", "e.dataset.region") == ["solve"]
    assert browser.figures() == {
        "Time": "10.000 s", "Mean": "208.00 GB/s", "Of capacity": "26.0%", "Peak": "320.00 GB/s",
        "Total": "2.08 TB", "from c2c0": "60.00 GB/s", "from cpu": "148.00 GB/s"}
    assert re.search("firmware .* more than a program can reach", browser.text("#timeline-notes"))
    assert browser.find("#caveat").is_displayed()
    assert re.search("whole machine.* not proven to be its cause", browser.text("#caveat"))
    browser.choose("#socket", "0")
    assert browser.height_of(".ceiling") == pytest.approx([400], abs=2)
    assert browser.figures()["Of capacity"] == "48.0%"


def test_dragging_shows_a_range_s_values_and_flame_graph(browser, show, program):
    show(solver(program))
    browser.point(3.9, 1.1)
    assert browser.text("#selected") == "From 1.000 to 4.000 s"
    assert browser.figures()["Mean"] == "226.67 GB/s"
    assert browser.value("dram_total", "socket 0").items() >= {
        "Mean": "210.00 GB/s", "Of capacity": "52.5%", "Total": "630.00 GB",
        "Peak": "300.00 GB/s"}.items()
    assert browser.frames() == {
        **dict.fromkeys(["all", "solver", "main"], "100.0%, 15 samples"),
        "load": "33.3%, 5 samples",
        "solve": "53.3%, 8 samples", "copy": "40.0%, 6 samples", "save": "13.3%, 2 samples"}
    browser.point(8.9)
    assert browser.text("#selected") == "From 8.000 to 9.000 s"
    assert set(browser.frames()) == {"all", "solver", "main", "save"}
    browser.point(5.5, press=False)
    assert browser.texts("#tooltip div") == [
        "5.000 to 6.000 s", "dram_total: 320.00 GB/s, 40.0% of capacity", "from c2c0: 100.00 GB/s",
        "from cpu: 220.00 GB/s"]


def test_a_region_has_its_own_counts_and_only_its_own_samples(browser, show, program):
    show(solver(program))
    for select in (lambda: browser.find("#region-table button").click(),
                   lambda: browser.choose("#choice", "region solve"),
                   lambda: browser.click_on(".region text")):
        browser.choose("#choice", "whole run")
        select()
        assert browser.text("#selected") == "Region solve"
    assert browser.figures() == {
        "Time": "3.000 s", "Calls": "6", "Mean": "450.00 GB/s", "Of capacity": "56.3%",
        "Total": "1.35 TB", "from c2c0": "150.00 GB/s", "from cpu": "300.00 GB/s"}
    assert browser.frames()["copy"] == "75.0%, 18 samples" and "save" not in browser.frames()
    assert browser.table("#region-table") == [{
        "Region": "solve", "Calls": "6", "Time": "3.000 s", "Mean": "450.00 GB/s",
        "Of capacity": "56.3%", "Total": "1.35 TB", "Note": ""}]


def test_doubts_about_a_region_are_shown(browser, show, program):
    recording = Traffic(ONE, program)
    recording.region("often", 5, stretches=[Stretch(0, SECOND, 1000, SECOND // 2)], left_open=True)
    recording.stack(["main"])
    recording.interval(9)
    show(recording)
    browser.choose("#choice", "region often")
    assert browser.table("#region-table")[0]["Note"] == "left open"
    assert "includes code between its calls" in browser.text("#flames")


def test_the_keyboard_alone_selects_zooms_and_walks_the_flame_graph(browser, show, program):
    show(solver(program))
    for _ in range(10):
        if browser.evaluate("document.activeElement.id") != "charts":
            browser.press(Keys.TAB)
    browser.press(*[Keys.RIGHT] * 3, Keys.SHIFT, Keys.RIGHT, Keys.RIGHT)
    assert browser.text("#selected") == "From 2.000 to 5.000 s"
    browser.press("+")
    assert [browser.marks("s")[end][0] for end in (0, -1)] == pytest.approx([2, 5], abs=0.5)
    browser.press("-")
    assert [browser.marks("s")[end][0] for end in (0, -1)] == [0, 10]
    browser.press(Keys.TAB)
    for key in [Keys.DOWN] * 3 + [Keys.LEFT, Keys.RIGHT, Keys.ENTER]:
        browser.press(key)
    assert browser.evaluate("document.activeElement.ariaLabel") == "solve: 80.0%, 12 samples"
    assert "save" not in browser.frames()
    browser.press(Keys.SHIFT, Keys.TAB)
    browser.press(Keys.ESCAPE)
    assert browser.text("#selected") == "Whole run"
    browser.type_range(7, 9)
    assert browser.figures()["Mean"] == "180.00 GB/s"


def test_it_has_the_summary_the_phases_and_a_plot_of_each_metric(browser, show):
    recording = Made([("dram_read", 0, None), ("dram_read", 1, None), ("dma_write", 0, None),
                      ("dma_read", 0, None)])
    for counts, ran in (([1, 1, 0], [(7, "idler", 50)]), ([400, 0, 90], [(8, "copier", 30)]),
                        ([0, 0, 0], []), ([300, 300, 5], [(7, "idler", 5), (9, "solver", 15)])):
        for process in ran:
            recording.run(*process)
        recording.interval(*counts, 0)
    recording.finished = 0
    show(recording)
    assert browser.value("dram_read", "total").items() >= {
        "Mean": "250.50 B/s", "p95": "600.00 B/s", "Peak": "600.00 B/s", "At (s)": "4.000"}.items()
    assert browser.texts("figcaption b") == ["dram_read", "dma_write"]
    assert len(browser.texts("#plots .line")) == 4 and "1 more" in browser.text("#plots p")
    assert [(row["comm"], row["share"])
            for row in browser.table("#phases div:first-of-type > table")[:2]
            ] == [("solver", "75.0%"), ("idler", "25.0%")]
    assert "correlation in time" in browser.text("#phases")
    assert "cut short" in browser.text("header")
    browser.find("#phases button").click()
    assert browser.text("#selected") == "From 3.000 to 4.000 s"
    assert browser.frames()["solver"] == "75.0%, 15 samples"


def test_narrow_callees_do_not_pass_for_their_caller_s_own_time(browser, show, tmp_path):
    leaves = [f"leaf{n}" for n in range(600)]
    recording = Traffic(ONE, Program(tmp_path / "wide", ["main", *leaves]))
    recording.stack(["main"], 400)
    for leaf in leaves:
        recording.stack(["main", leaf])
    recording.interval(1)
    show(recording)
    assert browser.frames()["600 narrow frames"] == "60.0%" and "leaf0" not in browser.frames()


def test_stacks_that_lack_their_callers_are_explained(browser, show, tmp_path):
    recording = Traffic(ONE, Program(tmp_path / "gone", ["main"]))
    recording.stack(["main"])
    recording.interval(1)
    (tmp_path / "gone").unlink()
    show(recording)
    assert "[incomplete]" in browser.frames() and "outermost caller" in browser.text("#flames")


def test_a_long_plot_keeps_its_spike_and_its_gap(browser, show):
    values = [100] * 5000
    values[1234] = 1000
    values[3000:3500] = [NOT_COUNTED] * 500
    show(made(values))
    line, = browser.each("#plots .line", "e.getAttribute('d')")
    heights = [float(y) for y in re.findall(r"[ V]([\d.]+)H", line)]
    assert line.count("M") == 2 and len(set(heights)) == 2
    assert heights.index(min(heights)) / len(heights) == pytest.approx(1234 / 4500, abs=0.003)


def test_a_plot_of_many_rows_draws_the_highest(browser, show):
    show(made([list(range(1, 13))], [("dma_read", 0, f"device{n}") for n in range(12)], by=9))
    legend = browser.text("figure li")
    assert len(browser.texts("#plots .line")) == 8 and "and 5 lower" in legend
    assert "device11" in legend and "device4" not in legend


def test_a_link_is_plotted_against_its_capacity_and_an_unknown_one_is_not_guessed(browser, show):
    recording = made([[10, 20, 30]], [*ONE, ("dram_total", 1, None), ("c2c0_read", 0, None)])
    recording.capacity("dram_total", 0, 100)
    recording.capacity("c2c0_read", 0, 40, BY_FILE)
    show(recording)
    assert [row["Of capacity"] for row in browser.table("#values")] == ["10.0%", "-", "-", "75.0%"]
    assert "Of capacity" not in browser.figures() and not browser.texts("#charts .ceiling")
    assert "peak 75.0% of 40.00 B/s" in browser.text("figure:last-child li")
    assert len(browser.texts("figure:last-child .ceiling")) == 1
    show(recording, "--capacity", "100GB/s")
    assert "capacity 200.00 GB/s, above this scale" in browser.text("#charts text")


def test_overlapping_metrics_are_never_stacked(browser, show):
    names = "dram_total", "dram_read", "dram_write", "cache_read", "dma_read"
    show(made([[30 * GB, 20 * GB, 10 * GB, 90 * GB, 5 * GB]], [(name, 0, None) for name in names]))
    assert browser.layers() == ["dram_read", "dram_write"]
    assert browser.height_of(".area") == pytest.approx([30, 20], abs=0.3)
    assert "--by src" in browser.text("#timeline-notes")


def test_a_range_s_latency_is_weighted_by_its_requests(browser, show):
    recording = Traffic([("in_flight", 0, None), ("requests", 0, None), ("cycles", 0, None)])
    recording.metric("latency", 1, [0, 1, 2])
    for latency, requests in (100, 900), (1100, 100), (0, 0), (7, 7):
        recording.interval(latency * requests, requests, SECOND)
    show(recording, "-M", "latency")
    browser.type_range(0, 3)
    assert browser.value("latency", "socket 0").items() >= {
        "Mean": "200.0 ns", "Peak": "1100.0 ns", "Note": ""}.items()


def test_what_was_not_counted_is_marked_and_is_never_zero(browser, show):
    recording = made([100, NOT_COUNTED, (100, SECOND, SECOND // 2)], confirmed=False)
    recording.switch(False)
    recording.interval((0, 0, 0))
    recording.switch(True)
    recording.interval(300)
    show(recording)
    assert browser.each("#charts .area, #charts .missing",
                        "e.getAttribute('d').split('M').length - 1"
                        ) == [3, 2]
    for begin, end, time, mean, note in [
            (1, 2, "1.000 s", "-", "not counted, "), (0, 1, "1.000 s", "100.00 B/s", ""),
            (0, 3, "3.000 s", "133.33 B/s", "scaled from 50.0%, "),
            (3, 5, "1.000 s", "300.00 B/s", "")]:
        browser.type_range(begin, end)
        assert (browser.figures()["Time"], browser.figures()["Mean"]) == (time, mean)
        assert browser.value("dram_total", "socket 0")["Note"] == note + "unconfirmed"
        assert f"{note}unconfirmed" in browser.text("#figures p")


def test_raw_events_are_shown_as_rates(browser, show):
    show(made([[1000, 1], [3000, 2]], [("reads", 0, None), ("writes", 0, None)], raw=True))
    assert [(row["Event"], row["Mean"], row["Total"]) for row in browser.table("#values")] == [
        ("pmu_0/reads/", "2.00 k/s", "4.00 k"), ("pmu_1/writes/", "1.50 /s", "3.00")]


@pytest.mark.parametrize("pattern", ["record/version1.data", "stat/version2-*.data"])
def test_released_recordings_open(browser, show, top, pattern):
    paths = list((top / "selftests").glob(pattern))
    assert paths
    for path in paths:
        show(path)
        assert browser.texts("#charts .area") and browser.table("#values")


def test_a_diff_has_both_runs_on_one_scale_and_their_changes(browser, show, program):
    after = solver(program, cpus=300, copies=7)
    after.region("new", GB, 0, 0)
    after.rates(1, 0, 0)
    show("--diff", solver(program), after)
    assert browser.texts(".run-label") == ["Before", "After"]
    assert len(set(browser.each("#charts svg", "[...e.querySelectorAll('.grid + text')]"
                                ".map(mark => mark.textContent).join()"))) == 1
    assert browser.value("dram_total", "socket 0").items() >= {
        "Total before": "1.92 TB", "Total after": "2.52 TB", "Peak after Change": "+33.3%"}.items()
    solve, new = browser.table("#region-table")
    assert (solve["Mean before"], solve["Mean after"], solve["Mean after Change"]) == (
        "450.00 GB/s", "600.00 GB/s", "+33.3%")
    assert (new["Mean before"], new["Note"]) == ("-", "only after")
    browser.choose("#choice", "region solve")
    assert browser.frames(0)["copy"] == "75.0%, 18 samples"
    assert browser.frames(1)["copy"] == "87.5%, 42 samples, +12.5 points"
    browser.point(10.5)
    assert browser.figures(0) == {"Before": "not in this run"}
    assert browser.figures(1)["Mean"] == "1.00 GB/s"


def host(number, seconds=4, level=10):
    recording = Made(ONE, host=f"node{number}", unix_start=UNIX_START + number * 1000)
    recording.capacity("dram_total", 0, 100)
    for second in range(seconds):
        recording.region("solve", level, stretches=[Stretch(0, SECOND, int(not second))])
        recording.interval(level)
    return recording


def test_a_few_hosts_each_have_a_timeline_and_a_damaged_one_is_named(browser, show, tmp_path):
    (tmp_path / "junk").write_text("junk")
    show(host(0), host(1, seconds=10, level=50), tmp_path / "junk", host(2, level=20), status=1)
    assert [(row["Host"], row["Time"], row["Of capacity"]) for row in browser.table("#host-table")
            ] == [("node0", "4.000 s", "10.0%"), ("node1", "10.000 s", "50.0%"),
                  ("node2", "4.000 s", "20.0%")]
    assert browser.table("#host-regions")[1].items() >= {
        "All hosts": "solve", "Total": "620.00 B", "Slowest host": "node1",
        "Imbalance": "66.7%"}.items()
    assert "1 recording could not be used" in browser.text("#hosts-note")
    assert browser.figures()["Mean"] == "50.00 B/s"
    browser.find("#host-table tbody tr:last-child button").click()
    assert browser.figures()["Mean"] == "20.00 B/s"
    early, late = zip(*((row[100], row[1100]) for row in browser.heatmap()))
    assert 0 < early[0] < early[2] < early[1] == 255 and late == (0, 255, 0)


def test_of_a_thousand_hosts_the_notable_ones_have_a_timeline(browser, show):
    odd = {17: {"seconds": 9}, 400: {"level": 90}, 999: {"level": 1}}
    page = show(*(host(number, **odd.get(number, {})) for number in range(1000)), program=PLAIN)
    assert page.stat().st_size < LIMIT and len(browser.table("#host-table")) == 1000
    assert browser.texts("#host option") == ["node17", "node400", "node999"]
    browser.find("#host-table th:nth-child(3) button").click()
    assert browser.table("#host-table")[0]["Host"] == "node400"


def test_a_short_host_s_spike_shows_beside_a_long_host(browser, show):
    show(made([100 if n == 77 else 1 for n in range(200)], host="short", interval_ns=SECOND // 100),
         made([1] * 100, host="long"))
    assert max(browser.heatmap()[0]) == 255


@pytest.mark.parametrize("recordings, mode", [(1, []), (2, ["--diff"]), (2, [])])
def test_a_failure_is_named_and_leaves_an_earlier_page(tmp_path, recordings, mode):
    paths = [host(number).write(tmp_path / f"{number}.data") for number in range(recordings)]
    page = tmp_path / "page.html"
    page.write_text("earlier")
    assert "slove" in report("--html", page, "--region", "slove", *mode, *paths, status=1).stderr
    assert "--folded" in report("--html", page, "--folded", *mode, *paths, status=2).stderr
    assert page.read_text() == "earlier"
    assert "cannot" in report("--html", "/dev/full", *mode, *paths, status=1).stderr


def test_a_default_recording_of_an_emulated_gh200_is_stacked_by_requester(lab, browser, show):
    guest = lab.boot("gh200")
    guest.output("cspmu record --profile -g -o /tmp/page.data -- sh -c '"
                 "lab-traffic send nvidia_scf_pmu_0 size=64 count=3000000; seq 100000 >/dev/null; "
                 "lab-traffic send nvidia_nvlink_c2c0_pmu_0 size=128 count=500000 write=1' && "
                 f"cp /tmp/page.data {guest.shared}")
    show(guest.shared / "page.data")
    assert browser.layers() == [f"from {name}" for name in "c2c0 c2c1 cnvlink cpu dma".split()]
    figures = browser.figures()
    assert figures["Total"] == "256.00 MB"
    assert rate(figures["from cpu"]) == pytest.approx(3 * rate(figures["from c2c0"]), rel=0.01)
    assert "capacity 360.00 GB/s" in browser.text("#charts text") and "seq" in browser.frames()


def test_an_hour_stays_small_and_keeps_its_peak_and_the_code_in_it(browser, show, tmp_path):
    page = show(an_hour(tmp_path / "hour.data", samples=12), program=PLAIN)
    assert page.stat().st_size < LIMIT
    assert "36,000 intervals are kept as" in browser.text("#timeline-notes")
    assert max(browser.height_of(".highest")) == pytest.approx(300, abs=4)
    assert browser.figures()["Peak"] == "300.00 GB/s"
    browser.type_range(600, 1200)
    assert rate(browser.figures()["Mean"]) == pytest.approx(100 * GB, rel=0.002)
    assert float(browser.frames()["half"].split("%")[0]) == pytest.approx(50, abs=1)
    assert "shares are estimates" in browser.text("#flames")
    browser.choose("#choice", "region step")
    assert (browser.figures()["Calls"], browser.figures()["Total"]) == ("36,000", "180.00 TB")
    browser.type_range(SPIKE_INTERVAL / 10, (SPIKE_INTERVAL + 1) / 10)
    assert (browser.figures()["Time"], browser.figures()["Mean"]) == ("0.100 s", "300.00 GB/s")
    assert browser.frames()["spike"] == "100.0%, 12 samples"


def test_every_spike_of_a_long_run_keeps_its_height_and_its_time(browser, show):
    recording = Traffic(ONE, interval_ns=SECOND // 10)
    for index in range(50000):
        recording.rates(100 + index // 1000 if index % 1000 == 777 else 10)
    show(recording, program=PLAIN)
    browser.type_range(77.7, 77.8)
    assert (browser.figures()["Time"], browser.figures()["Mean"]) == ("0.100 s", "100.00 GB/s")
    browser.type_range(0, 2000)
    assert (browser.figures()["Peak"], browser.figures()["Total"]) == ("119.00 GB/s", "20.20 TB")


class Tags(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.found = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


@pytest.mark.parametrize("name", [*HOSTILE, "a\x1b[2J\u202eb"])
def test_names_stay_text(browser, show, program, name):
    shown = name.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")
    function = name if name in HOSTILE else "main"

    def recording(number):
        result = Traffic([("dram_total", 0, name), ("dram_total", 0, "cpu"), (name, 0, None)],
                         program, command="c" + name[:14], host=name + number)
        result.region(name, 1, 2, 3)
        result.stack([function])
        result.interval(4, 5, 6)
        return result

    page = show(recording(""), recording("2"))
    browser.find("#region-table button").click()
    browser.point(0.5, press=False)
    assert browser.text("#selected") == f"Region {shown}"
    assert f"from {shown}" in browser.layers()
    assert f"from {shown}: 4.00 B/s" in browser.texts("#tooltip div")
    assert browser.value(shown, "socket 0")["Mean"] == "3.00 B/s"
    assert browser.table("#host-table")[0]["Host"] == shown and function in browser.frames()
    assert browser.evaluate("[window.broken, document.scripts.length, document.images.length]") == [
        None, 2, 0]
    assert "\x1b" not in page.read_text()


def test_it_loads_nothing(browser, show, program):
    tags = Tags(show(solver(program)).read_text()).found
    assert not any(attributes.keys() & {"src", "href"} for _, attributes in tags)
    assert any("default-src 'none'" in attributes.get("content", "") for _, attributes in tags)
    assert browser.evaluate("performance.getEntriesByType('resource')") == []


def luminance(colour):
    channels = [int(number) / 255 for number in re.findall(r"\d+", colour)[:3]]
    return sum(weight * (value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4)
               for weight, value in zip((0.2126, 0.7152, 0.0722), channels))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_the_contrast_that_wcag_asks_for(browser, show, program, scheme):
    show(solver(program), scheme=scheme)
    paper = browser.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (luminance(paper) > 0.5) == (scheme == "light")
    for ink, ground in browser.each("h1, p, dt, .link, .frame", "[getComputedStyle(e).color, "
                                    "getComputedStyle(e).backgroundColor]"):
        darker, lighter = sorted(map(luminance, (ink, paper if "rgba" in ground else ground)))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5


def test_the_browser_understands_every_declaration_of_the_style(browser, top):
    style = (top / "tools/report/page/web/page.css").read_text().replace("!important", "")
    declarations = re.findall(r"([\w-]+): ([^;{}]+);", re.sub(r"/\*.*?\*/", "", style))
    assert len(declarations) > 100
    assert browser.evaluate("arguments[0].filter(pair => !CSS.supports(...pair))",
                            declarations) == []
