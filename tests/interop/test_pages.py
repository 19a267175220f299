"""The examples' pages in each of their states, under a host that the tests play.

With `SCREENSHOTS` set to a folder, each test leaves there a picture of how it ended.
"""

import os
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from browser import ScriptedHost, chromium
from processes import LineProcess, binary

MARKUP = "<img src=x>"
TOMORROW = {"city": "Hangzhou", "day": "tomorrow"}
TOOLS = {"weather": "forecast", "poi": "search"}


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def start(browser, tmp_path, request):
    hosts = []

    def start(example, width=640, **context):
        options = ["--trust-host", "--bookings", tmp_path / "data"] if example == "poi" else []
        server = running.enter_context(LineProcess(binary(example, *options)))
        tab = browser.new_page(viewport={"width": width, "height": 900}, device_scale_factor=2)
        hosts.append(ScriptedHost(running.enter_context(tab), server, TOOLS[example], context))
        return hosts[0]

    with ExitStack() as running:
        yield start
        if folder := os.environ.get("SCREENSHOTS"):
            hosts[0].tab.locator("iframe").screenshot(path=Path(folder, f"{request.node.name}.png"))
        assert hosts[0].complaints == []


def show_results(host):
    if host.tool == "forecast":
        host.show(TOMORROW)
        host.pass_on_call()
        expect(host.page.get_by_role("radio")).to_have_count(7)
    else:
        host.show({"city": "Hangzhou", "indoor": True, "limit": 4})
        expect(host.page.get_by_role("listitem")).to_have_count(4)


@pytest.mark.parametrize("example", TOOLS)
@pytest.mark.parametrize(
    ("width", "locale", "theme"),
    [(360, "en", "dark"), (360, "zh-CN", "light"), (640, "en", "light"), (640, "zh-CN", "dark")],
)
def test_a_page_fits_and_follows_its_host(start, example, width, locale, theme):
    host = start(example, width, locale=locale, theme=theme)
    show_results(host)
    root = host.page.locator("html")
    expect(root).to_have_css("color-scheme", theme)
    words = {"weather": ["Tomorrow · light rain", "明天 · 小雨"], "poi": ["78 a head", "人均 78"]}
    expect(root).to_contain_text(words[example][locale != "en"])
    fits = "it => it.scrollWidth <= it.clientWidth"
    assert root.evaluate(fits) and all(it.evaluate(fits) for it in host.page.locator("label").all())
    height = root.evaluate("Math.ceil(document.body.getBoundingClientRect().height)")
    expect(host.tab.locator("iframe")).to_have_css("height", f"{height}px")


@pytest.mark.parametrize("example", TOOLS)
def test_a_page_follows_a_change_and_answers_its_host(start, example):
    host = start(example, theme="light")
    show_results(host)
    variables = {"--color-background-primary": "light-dark(#fff, #102030)"}
    change = {"theme": "dark", "locale": "zh", "styles": {"variables": variables}}
    host.notify("host-context-changed", change)
    expect(host.page.locator("body")).to_have_css("background-color", "rgb(16, 32, 48)")
    expect(host.page.locator("main")).to_contain_text({"weather": "今天", "poi": "餐厅"}[example])
    host.send(id=0, method="ui/resource-teardown", params={})
    assert host.hear(None) == {"jsonrpc": "2.0", "id": 0, "result": {}}


@pytest.mark.parametrize("example", TOOLS)
def test_loading_cancelled_and_failed(start, example):
    host = start(example, 360)
    notice = host.page.get_by_role("status")
    expect(notice).to_contain_text("…")
    host.notify("tool-cancelled", {})
    expect(notice).to_contain_text("was cancelled")
    host.show({"city": MARKUP, "day": "today", "type": MARKUP})
    expect(notice).to_contain_text("Could not")
    expect(notice).to_contain_text(MARKUP)


def test_no_place(start):
    host = start("poi", 360)
    host.show({"city": "拉萨"})
    expect(host.page.get_by_role("status")).to_contain_text("没有符合条件的地点")


def test_no_coming_days(start):
    host = start("weather", 360)
    host.show(TOMORROW)
    host.send(id=host.hear("tools/call")["id"], result={"structuredContent": {"days": []}})
    expect(host.page.get_by_role("status")).to_contain_text("There is no forecast")


def test_the_day_is_shown_where_a_page_may_call_nothing(start):
    host = start("weather", 360)
    host.show(TOMORROW)
    host.refuse_call(-32601, "Pages may not call tools.")
    expect(host.page.get_by_role("status")).to_contain_text("Pages may not call tools.")
    expect(host.page.locator("header")).to_contain_text("Tomorrow · light rain")


def test_a_page_calls_its_tools_under_the_prefix_of_a_mount_or_else_without(start):
    host = start("weather", toolInfo={"tool": {"name": "sky__forecast"}})
    host.show(TOMORROW)
    assert host.refuse_call(-32602, "Unknown tool")["name"] == "sky__outlook"
    host.pass_on_call()
    expect(host.page.get_by_role("radio")).to_have_count(7)


def test_the_credit_has_links_that_the_host_opens(start):
    host = start("weather")
    source = "By Someone (https://a.example/)."
    forecast = {"city": MARKUP, "weather": MARKUP, "low": -0.2, "high": 3, "source": source}
    host.notify("tool-result", {"structuredContent": forecast})
    host.hear("tools/call")
    expect(host.page.get_by_role("heading")).to_have_text(MARKUP)
    host.page.get_by_role("link").click()
    assert host.hear("ui/open-link")["params"] == {"url": "https://a.example/"}


def test_the_keyboard_chooses_a_day(start):
    host = start("weather")
    show_results(host)
    host.tab.keyboard.press("Tab")
    expect(host.page.get_by_role("radio", checked=True)).to_be_focused()
    host.tab.keyboard.press("ArrowLeft")
    expect(host.page.locator("header")).to_contain_text("Today · partly cloudy")


def test_the_keyboard_makes_one_booking_and_the_model_is_told(start):
    host = start("poi")
    show_results(host)
    button = host.page.get_by_role("button").first
    people = host.page.get_by_label("People")
    people.fill("21")
    button.press("Enter")
    expect(people).to_be_focused()

    people.fill("4")
    for key in ["Tab", "Enter", "Enter"]:
        host.tab.keyboard.press(key)
    expect(button).to_have_text("Confirming…")
    host.pass_on_call()
    assert '"people":4' in host.hear("ui/update-model-context")["params"]["content"][0]["text"]
    # Some hosts report the page's own calls to it as well.
    host.notify("tool-result", {"isError": True})
    expect(button).to_have_text("Booked")
    expect(button).to_be_focused()
