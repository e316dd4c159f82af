"""The web page, in real browsers. `.ci/web` runs these tests."""

import csv
import math
import os
import struct
import threading
import tomllib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest
from PIL import Image
from playwright.sync_api import Playwright, sync_playwright
from user import LAPTOP, TABLET, Point, User, launch

Visit = Callable[..., User]

MAX_BYTES = 8_000_000
CLIPBOARD = ["clipboard-read", "clipboard-write"]
ONE_CHARGE = "title = 'Mine'\n[[charge]]\nq = 1\nat = [0, 0]\n"


@pytest.fixture(scope="session")
def empty_page() -> Path:
    return Path(os.environ["FLUXLINE_WEB_PAGE"]).resolve()


@pytest.fixture(scope="session")
def playwright() -> Iterator[Playwright]:
    with sync_playwright() as started:
        yield started


@pytest.fixture
def visit(playwright: Playwright, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Visit]:
    """Opens a URL in a new browser. No page may log an error, or request anything but itself."""
    users: list[tuple[User, str]] = []
    with ExitStack() as stack:

        def open_url(url: str, browser: str = "webgl", **options: Any) -> User:
            downloads = tmp_path_factory.mktemp("downloads")
            started = stack.enter_context(launch(playwright, browser, downloads))
            user = User(started.new_context(**{"viewport": LAPTOP, **options}), url, downloads)
            users.append((user, url.split("#")[0]))
            return user

        yield open_url
    for user, own in users:
        assert not user.errors
        assert all(url.startswith((own, "blob:", "data:")) for url in user.requests), user.requests


@pytest.fixture(scope="session")
def lesson(
    playwright: Playwright, empty_page: Path, tmp_path_factory: pytest.TempPathFactory
) -> str:
    """The URL of a lesson that the empty page has exported."""
    downloads = tmp_path_factory.mktemp("lesson")
    with launch(playwright, "webgl", downloads) as browser:
        url = f"{empty_page.as_uri()}#preset=lesson-superposition"
        return User(browser.new_context(viewport=LAPTOP), url, downloads).export_page()


def is_near(a: Point, b: Point) -> bool:
    return math.dist(a, b) < 3


def drag_charge(user: User, right: float, down: float) -> Point:
    x, y = user.positive_charge()
    goal = (x + right, y + down)
    user.drag((x, y), goal)
    assert is_near(user.positive_charge(), goal)
    return goal


@pytest.fixture
def hosted(empty_page: Path) -> Iterator[str]:
    """The empty page's URL on a static host."""
    handler = partial(SimpleHTTPRequestHandler, directory=empty_page.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{empty_page.name}"
        server.shutdown()


def test_the_page_is_small(empty_page: Path) -> None:
    assert empty_page.stat().st_size < MAX_BYTES


@pytest.mark.parametrize("browser", ["webgl", "webgpu", "firefox"])
def test_a_lesson_opens_from_a_file_and_is_dragged_stepped_and_exported(
    visit: Visit, lesson: str, browser: str
) -> None:
    user = visit(lesson, browser)
    assert user.description() == "Superposition: 1 charge and 16 field lines."
    uses_webgpu = user.canvas.evaluate("canvas => canvas.getContext('webgpu') !== null")
    assert uses_webgpu == (browser == "webgpu")
    drag_charge(user, 120, 60)

    user.press("F5", "ArrowRight")
    user.hears("Step 2 of 10. One negative charge")
    user.press("End", "ArrowLeft")
    user.hears("Step 9 of 10")
    user.press("F5")

    with Image.open(user.export("Figure")) as figure:
        figure.load()
        assert figure.size == (1600, 1200)
        assert tomllib.loads(figure.info["Fluxline scene"])["charge"][0]["at"][0] > -0.5


def test_work_and_the_step_survive_a_reload_until_the_user_starts_again(
    visit: Visit, lesson: str
) -> None:
    user = visit(lesson)
    start = user.positive_charge()
    for _ in range(2):
        moved = drag_charge(user, 60, -40)
        user.reload()
        assert is_near(user.positive_charge(), moved)
    user.press("F5", "ArrowRight")
    user.reload()
    user.hears("Step 2 of 10")

    user.click("End lecture", "File", "Start again")
    user.press("Tab", "Tab", "Enter")  # Don't save
    assert is_near(user.positive_charge(), start)
    user.reload()
    assert is_near(user.positive_charge(), start)


def test_a_hosted_page_copies_a_link_that_opens_its_scene(visit: Visit, hosted: str) -> None:
    user = visit(f"{hosted}#preset=single-charge", permissions=CLIPBOARD)
    moved = drag_charge(user, -90, 50)
    user.click("File", "Copy link")
    link = user.page.evaluate("navigator.clipboard.readText()")
    assert link.startswith(f"{hosted}#scene=")
    assert is_near(visit(link).positive_charge(), moved)
    visit(link[:-20]).is_told("cannot open the scene in this link: it is damaged or cut short")


def test_files_are_opened_saved_and_exported(
    visit: Visit, empty_page: Path, tmp_path: Path
) -> None:
    user = visit(empty_page.as_uri())
    (tmp_path / "mine.toml").write_text(f"# My note\n{ONE_CHARGE}")
    user.open_files(tmp_path / "mine.toml")
    user.hears("mine.toml: 1 charge")
    drag_charge(user, 100, 0)
    saved = user.download(lambda: user.press("Control+s")).read_text()
    assert "# My note" in saved and tomllib.loads(saved)["charge"][0]["at"][0] > 0

    assert len(list(csv.reader(user.export("Line data").read_text().splitlines()))) > 100
    meshes = user.export("3D").read_bytes()
    assert struct.unpack("<4sII", meshes[:12]) == (b"glTF", 2, len(meshes))

    (tmp_path / "many.csv").write_text("x,y,q\n" + "".join(f"{k},0,1\n" for k in range(50_001)))
    user.open_files(tmp_path / "many.csv")
    user.is_told("limit of 50000 rows in a browser")
    assert user.description().startswith("mine.toml: 1 charge")


def test_keys_copy_and_paste_once(visit: Visit, empty_page: Path) -> None:
    user = visit(f"{empty_page.as_uri()}#preset=dipole", permissions=CLIPBOARD)
    user.press("Tab", "Control+c")
    for charges in [3, 4]:
        user.press("Control+v")
        assert user.description().startswith(f"Dipole: {charges} charges")


def test_markup_in_a_scene_stays_text(visit: Visit, empty_page: Path, tmp_path: Path) -> None:
    title = "</script></title><script>throw 1</script><!--"
    (tmp_path / "markup.toml").write_text(ONE_CHARGE.replace("Mine", title))
    user = visit(empty_page.as_uri())
    user.open_files(tmp_path / "markup.toml")
    user.hears("markup.toml")
    exported = visit(user.export_page())
    assert exported.description().startswith(f"{title}: 1 charge")


def test_conductors_are_solved_in_the_web_worker(visit: Visit, empty_page: Path) -> None:
    user = visit(f"{empty_page.as_uri()}#preset=lightning-rod")
    assert len(user.page.workers) == 1
    assert user.description().endswith("36 field lines.")


def test_fingers_drag_pinch_and_start_a_lesson(visit: Visit, lesson: str) -> None:
    user = visit(lesson, viewport=TABLET, has_touch=True, device_scale_factor=1.5)
    x, y = user.positive_charge()
    user.touch(((x, y), (x + 150, y + 100)))
    x, y = x + 150, y + 100
    assert is_near(user.positive_charge(), (x, y))
    # Fingers that go twice as far apart double its distance from their middle.
    user.touch(((x - 40, y + 100), (x - 80, y + 100)), ((x + 40, y + 100), (x + 80, y + 100)))
    assert is_near(user.positive_charge(), (x, y - 100))
    user.page.touchscreen.tap(633, 21)  # Lecture
    user.hears("Step 1 of 10")
