"""The Inspector, in headless Chromium, shows the examples' pages from their real servers."""

import json

import pytest
from playwright.sync_api import expect

from browser import chromium, inspector
from processes import DEADLINE_SECONDS, binary, example_command, hub

MARKUP = "<img src=x onerror=document.body.remove()>"
ERAS = ["legacy", "modern"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("apps")


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def url(folder):
    place = {"city": MARKUP, "type": "restaurant", "indoor": True, "rating": 4, "price": 9}
    (folder / "places.json").write_text(json.dumps([place | {"name": MARKUP, "tags": [MARKUP]}]))

    def server(era, *command):
        [program, *arguments] = binary(*command)
        return {"command": program, "args": arguments, "protocolEra": era}

    def poi(era, name, *options):
        return {name: server(era, "poi", "--bookings", folder / name, *options)}

    (folder / "hub").mkdir()
    behind = {name: example_command(name, folder / "hub/data") for name in ["poi", "weather"]}
    servers = (
        {f"weather-{era}": server(era, "weather") for era in ERAS}
        | {"weather-hub": server("legacy", *hub(folder / "hub", behind))}
        | poi("legacy", "asking")
        | poi("legacy", "markup", "--places", folder / "places.json")
        | poi("modern", "unasked")
    )
    with inspector(servers, folder) as address:
        yield address


@pytest.fixture
def tab(browser, url):
    with browser.new_context(viewport={"width": 1600, "height": 1200}) as context:
        tab = context.new_page()
        tab.set_default_timeout(DEADLINE_SECONDS * 1000)
        tab.goto(url)
        yield tab


def choose(tab, server, tool):
    tab.get_by_role("switch", name=f'Connect or disconnect "{server}"').dispatch_event("click")
    tab.get_by_text("Apps", exact=True).click()
    tab.get_by_role("main").get_by_text(tool, exact=True).click()


def open_app(tab):
    tab.get_by_test_id("open-app").click()
    tab.locator('[data-app-status="ready"]').wait_for()
    return tab.frame_locator("iframe").frame_locator("iframe")


def booked(path):
    bookings = json.loads(path.read_text()) if path.exists() else []
    return [(booking["restaurant"], booking["time"], booking["people"]) for booking in bookings]


@pytest.mark.parametrize("way", [*ERAS, "hub"])
def test_weather_charts_the_week(tab, way):
    choose(tab, f"weather-{way}", "forecast")
    tab.get_by_role("textbox", name="city").fill("杭州")
    tab.get_by_role("textbox", name="day").click()
    tab.get_by_role("option", name="tomorrow", exact=True).click()
    page = open_app(tab)
    expect(page.get_by_role("heading")).to_have_text("杭州")
    expect(page.get_by_role("radio")).to_have_count(7)
    expect(page.get_by_role("radio", checked=True)).to_have_accessible_name(
        "明天, 小雨, 17 至 23 °C"
    )


def test_a_click_books_once_the_user_has_confirmed(tab, folder):
    choose(tab, "asking", "search")
    page = open_app(tab)
    expect(page.get_by_role("listitem")).to_have_count(8)
    card = page.get_by_role("listitem").filter(has_text="Xin Bai Lu")
    page.get_by_label("People").fill("3")
    for answer, outcome, bookings in [
        ("Decline", "Not booked.", []),
        ("Submit", "Booked for 3", [("新白鹿", "18:30", 3)]),
    ]:
        card.get_by_role("button", name="Reserve").click()
        expect(tab.get_by_role("dialog")).to_contain_text("Book 新白鹿 for 3")
        tab.get_by_role("dialog").get_by_role("button", name=answer).click()
        expect(card.get_by_role("status")).to_contain_text(outcome)
        assert booked(folder / "asking") == bookings
        expect(tab.get_by_role("dialog")).to_be_hidden()


def test_nothing_is_booked_if_the_host_does_not_ask(tab, folder):
    # On 2026-07-28 the Inspector does not put the questions of a page's call to the user.
    choose(tab, "unasked", "search")
    card = open_app(tab).get_by_role("listitem").filter(has_text="Lou Wai Lou")
    card.get_by_role("button", name="Reserve").click()
    expect(card.get_by_role("status")).to_contain_text("Not booked.")
    assert booked(folder / "unasked") == []


def test_a_name_stays_text(tab):
    choose(tab, "markup", "search")
    page = open_app(tab)
    expect(page.get_by_role("heading", level=2)).to_have_text(MARKUP)
    expect(page.get_by_text(MARKUP, exact=True)).to_have_count(3)
    expect(page.locator("img")).to_have_count(0)
