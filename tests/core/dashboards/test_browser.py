import os
import shutil
import signal
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from mokata.memory.item import MemoryItem
from support import require_dependency
from support.planning import build_criterion
from support.shop import BIN

pytestmark = pytest.mark.browser

OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
HOSTILE_TEXT = "</script></title><img src=x.png onerror=alert(1)><b id=planted>\"' &amp;"
PAGES = ("watch", "govern")
# The lowest contrast between any text and what lies behind it, as WCAG defines it.
MIN_CONTRAST_SCRIPT = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (colours) => {
    for (const colour of colours) { pen.fillStyle = colour; pen.fillRect(0, 0, 1, 1); }
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((byte) => byte / 255)
      .map((c) => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (e) => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
  return Math.min(...[...document.querySelectorAll("body :not(script)")].map((e) => {
    const ratio = light([getComputedStyle(e).color]) / light(behind(e));
    return Math.max(ratio, 1 / ratio);
  }));
}"""

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    require_dependency(program, "Chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=OFFLINE_FLAGS)


@pytest.fixture
def page_opener(browser):
    """Open a file. The page must log no error and request only its own files."""
    contexts, errors, requests = [], [], []

    def open_page(file, width=1280, height=600, **options):
        context = browser.new_context(viewport={"width": width, "height": height}, **options)
        contexts.append(context)
        page = context.new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda error: errors.append(repr(error)))
        allowed_urls = [
            file.with_suffix(suffix).as_uri() for suffix in (".html", ".pulse.js", ".content.js")
        ]
        page.on(
            "request", lambda request: requests.append(request.url.split("?")[0] in allowed_urls)
        )
        page.goto(file.as_uri())
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert (errors, set(requests)) == ([], {True})


@pytest.fixture
def populated_shop(shop):
    """A project with hostile, unbreakable text in every field that shows user text."""
    text = f"{HOSTILE_TEXT} {'long' * 60}"
    shop.remember("db", "Postgres")
    shop.begin_session()
    shop.remember(text[:150], text, "--kind", "rule")
    shop.remember("db", text)
    shop.store_items(MemoryItem.create("cache", text, id=HOSTILE_TEXT, author=text, source=text))
    shop.emit_spec(title=text[:150], criteria=[build_criterion(1, text=text)]).assert_ok()
    shop.run_cli("progress", "working-set", "--note", text).assert_ok()
    shop.replace_text("tests/test_cart.py", "== 3", f"!= {text!r}")
    shop.log_blocks(*(f"{number} {text}" for number in range(20)))
    shop.propose("memory", "add", "queue", text)
    for name in PAGES:
        shop.render_page(name)
    return shop


@pytest.fixture
def writer_starter(shop):
    processes = []
    # A shell's background job ignores Ctrl-C, and would pass that on to the writer.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)

    def start_writer(*args):
        command = [BIN / "mokata", *args]
        process = subprocess.Popen(command, cwd=shop.root, stdout=subprocess.PIPE, text=True)
        processes.append(process)
        assert process.stdout.readline().startswith("Wrote")
        return process

    yield start_writer
    signal.signal(signal.SIGINT, inherited)
    for process in processes:
        process.kill()
        process.communicate()


def expand_details(page):
    page.evaluate("document.querySelectorAll('details').forEach((element) => element.open = true)")


@pytest.mark.parametrize("name", PAGES)
def test_hostile_text_stays_text_and_fits_a_phone(populated_shop, page_opener, name):
    page = page_opener(populated_shop.get_page_path(name), width=360)
    expand_details(page)

    assert page.locator("main").inner_text().count(HOSTILE_TEXT) > 20
    assert page.locator("img, #planted").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize("name", PAGES)
def test_both_themes_are_legible(populated_shop, page_opener, name):
    pages = [
        page_opener(populated_shop.get_page_path(name), color_scheme=theme)
        for theme in ("light", "dark")
    ]

    assert len({page.evaluate("getComputedStyle(document.body).color") for page in pages}) == 2
    assert min(page.evaluate(MIN_CONTRAST_SCRIPT) for page in pages) >= 4.5


@pytest.mark.parametrize("name", PAGES)
def test_every_control_has_a_name_and_is_reached_by_tab_with_a_visible_focus(
    populated_shop, page_opener, name
):
    page = page_opener(populated_shop.get_page_path(name))
    expand_details(page)
    controls = page.locator("a, button, summary").all()

    for control in controls:
        page.keyboard.press("Tab")
        expect(control).to_be_focused()
        expect(control).to_have_css("outline-style", "solid")
        assert control.inner_text()
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map((element) => element.id)")
    assert len(controls) > 3
    assert len(ids) == len(set(ids))
    assert page.get_by_role("heading", level=1).count() == 1
    assert page.get_by_role("region").count() == page.locator("section").count()


def test_the_keyboard_copies_a_command_and_opens_its_preview(populated_shop, page_opener):
    page = page_opener(
        populated_shop.get_page_path("watch"), permissions=["clipboard-read", "clipboard-write"]
    )
    [proposal] = populated_shop.run_json("watch")["waiting_for_approval"]

    for key in ("Tab", "Enter", "Tab", "Space"):
        page.keyboard.press(key)

    expect(page.get_by_role("status")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"mokata approve {proposal}"
    expect(page.locator("#approvals pre")).to_be_visible()


def test_a_live_page_keeps_scroll_position_and_focus(populated_shop, page_opener, writer_starter):
    writer_starter("watch")
    page = page_opener(populated_shop.get_page_path("watch"), width=360)
    summary = page.locator("#exceptions summary").first
    summary.press("Enter")
    summary.evaluate("(element) => element.scrollIntoView()")
    offset = summary.bounding_box()["y"]

    proposal = populated_shop.propose("memory", "add", "late", HOSTILE_TEXT)

    expect(page.locator("#approvals")).to_contain_text(proposal)
    expect(page.get_by_role("status")).to_contain_text(f"(2 to approve) test: {HOSTILE_TEXT}")
    expect(summary).to_be_focused()
    expect(page.locator("#exceptions pre").first).to_be_visible()
    assert summary.bounding_box()["y"] == pytest.approx(offset, abs=1)
    assert page.locator("img, #planted").count() == 0
    reloaded = page_opener(populated_shop.get_page_path("watch"), width=360)
    assert page.locator("main").text_content() == reloaded.locator("main").text_content()


def test_a_paused_page_catches_up_when_it_is_resumed(shop, page_opener, writer_starter):
    writer_starter("govern", "--live")
    page, other = (
        page_opener(shop.get_page_path("govern")),
        page_opener(shop.get_page_path("govern")),
    )
    page.get_by_role("button", name="Pause").click()

    shop.remember("db", "Postgres")

    expect(other.locator("#memory")).to_contain_text("Postgres")
    page.wait_for_timeout(1500)
    assert "Postgres" not in page.locator("#memory").inner_text()
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#memory")).to_contain_text("Postgres")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_page_says_when_its_writer_has_stopped_and_follows_the_next(
    shop, page_opener, writer_starter, name
):
    writer = writer_starter("watch")
    page = page_opener(shop.get_page_path("watch"))
    expect(page.locator("#stopped")).to_be_hidden()

    writer.send_signal(getattr(signal, name))

    assert writer.wait(30) == (-signal.SIGKILL if name == "SIGKILL" else 0)
    expect(page.get_by_role("alert")).to_contain_text("The writer has stopped")
    shop.emit_spec().assert_ok()
    writer_starter("watch")
    expect(page.get_by_role("heading", level=1)).to_have_text("Percent discount")
    expect(page.locator("#state")).to_have_text("Live")


def test_without_scripts_a_live_page_reloads_itself(shop, page_opener, writer_starter):
    writer_starter("watch")
    page = page_opener(shop.get_page_path("watch"), java_script_enabled=False)

    shop.emit_spec().assert_ok()

    expect(page.get_by_role("heading", level=1)).to_have_text("Percent discount")
