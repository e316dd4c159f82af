"""Uses the web page as a person would, by its pixels and by what it tells screen readers."""

import io
import re
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageChops, ImageFilter
from playwright.sync_api import Browser, BrowserContext, Playwright, ViewportSize, expect

Point = tuple[float, float]

LAPTOP: ViewportSize = {"width": 1280, "height": 720}
TABLET: ViewportSize = {"width": 820, "height": 1180}
PATIENCE_MS = 120_000
# The page is one canvas, so its controls are known by their places in a laptop's window.
CONTROLS: dict[str, Point] = {
    "File": (62, 21),
    "Copy link": (102, 343),
    "Start again": (107, 369),
    "Figure": (1012, 67),
    "Animation": (1113, 67),
    "Handout": (1214, 67),
    "3D": (1012, 97),
    "Line data": (1113, 97),
    "Web page": (1214, 97),
    "End lecture": (1254, 702),
    "Export…": (1220, 667),
}
POSITIVE_COLOUR = (0xEE, 0x53, 0x40)
# No charge is wider than this, in points.
DISC = 32
# Chromium draws with SwiftShader, its software GPU, where there is no other.
CHROMIUM_FLAGS = {
    "webgl": ["--enable-unsafe-swiftshader"],
    "webgpu": [
        "--enable-unsafe-swiftshader",
        "--enable-unsafe-webgpu",
        "--enable-features=Vulkan",
        "--use-vulkan=swiftshader",
        "--use-webgpu-adapter=swiftshader",
        "--use-angle=swiftshader",
    ],
}
HOLD_FRAMES = """async () => {
    const [request, held] = [requestAnimationFrame, []];
    window.requestAnimationFrame = (frame) => held.push(frame);
    await new Promise(request);
    window.releaseFrames = () => {
        window.requestAnimationFrame = request;
        held.forEach((frame) => request(frame));
    };
}"""


def launch(playwright: Playwright, name: str, downloads: Path) -> Browser:
    """Starts `firefox`, or Chromium as `webgl` or `webgpu`, from the PATH."""
    if name == "firefox":
        path = shutil.which("firefox-esr") or shutil.which("firefox")
        # It has no WebGL without a display.
        return playwright.firefox.launch(
            channel="moz-firefox", executable_path=path, headless=False, downloads_path=downloads
        )
    path = shutil.which("chromium") or shutil.which("google-chrome")
    flags = CHROMIUM_FLAGS[name]
    return playwright.chromium.launch(executable_path=path, args=flags, downloads_path=downloads)


class User:
    def __init__(self, context: BrowserContext, url: str, downloads: Path) -> None:
        self.downloads = downloads
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self.errors: list[str] = []
        self.requests: list[str] = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda it: self.errors.extend([it.text] * (it.type == "error")))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.canvas = self.page.locator("canvas")
        self.status = self.page.get_by_role("status")
        self.page.goto(url)
        self.settle()

    def settle(self) -> None:
        """Waits until the picture is complete, and has been so for a few frames."""
        failure = self.page.evaluate(
            """async (patience) => {
                const find = (selector) => document.querySelector(selector);
                const [canvas, end] = [find("canvas"), Date.now() + patience];
                for (let idle = 0; idle < 4; idle = canvas.ariaBusy === "false" ? idle + 1 : 0) {
                    if (!find("#recovery").hidden || Date.now() > end) {
                        return `${find("#message").innerText} ${canvas.ariaLabel}`;
                    }
                    await new Promise(requestAnimationFrame);
                }
            }""",
            PATIENCE_MS,
        )
        assert failure is None, (failure, self.errors)

    def description(self) -> str:
        return self.canvas.get_attribute("aria-label") or ""

    def hears(self, text: str) -> None:
        pattern = re.compile(re.escape(text))
        expect(self.canvas).to_have_attribute("aria-label", pattern, timeout=PATIENCE_MS)
        self.settle()

    def is_told(self, text: str) -> None:
        expect(self.status).to_contain_text(text, timeout=PATIENCE_MS)

    def screenshot(self) -> Image.Image:
        return Image.open(io.BytesIO(self.page.screenshot(scale="css"))).convert("RGB")

    def positive_charges(self) -> list[Point]:
        """The middles of the red discs that lie between the toolbar and the sidebar."""
        picture = self.screenshot()
        left, top = 64, 50
        picture = picture.crop((left, top, min(picture.width, 960), picture.height - 40))
        red = Image.new("RGB", picture.size, POSITIVE_COLOUR)
        mask = ImageChops.difference(picture, red).convert("L").point(lambda it: 255 * (it < 14))
        # A selected charge's lines are red too, but thin.
        mask, found = mask.filter(ImageFilter.MinFilter(5)), []
        while (first := mask.tobytes().find(255)) >= 0:
            y, x = divmod(first, mask.width)
            around = (x - DISC, y, x + DISC, y + DISC)
            box = mask.crop(around).getbbox()
            assert box
            found.append((left + x - DISC + (box[0] + box[2]) / 2, top + y + (box[1] + box[3]) / 2))
            mask.paste(0, around)
        return found

    def positive_charge(self) -> Point:
        [only] = self.positive_charges()
        return only

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def click(self, *controls: str | Point) -> None:
        for control in controls:
            at = CONTROLS[control] if isinstance(control, str) else control
            self.page.mouse.move(*at)
            self.settle()
            self.page.mouse.click(*at)
            self.settle()

    def drag(self, start: Point, end: Point) -> None:
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=6)
        self.page.mouse.up()
        self.settle()

    def touch(self, *fingers: tuple[Point, Point]) -> None:
        """Moves each finger from its first point to its second, all at once. Chromium only."""
        session = self.page.context.new_cdp_session(self.page)

        def send(kind: str, t: float) -> None:
            points = [
                {"id": number, "x": a[0] + t * (b[0] - a[0]), "y": a[1] + t * (b[1] - a[1])}
                for number, (a, b) in enumerate(fingers)
            ]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

        # No frame is drawn until the fingers have moved, or a slow one would make this a long hold.
        self.page.evaluate(HOLD_FRAMES)
        for kind, t in [("touchStart", 0.0), ("touchMove", 1.0), ("touchMove", 0.0)]:
            send(kind, t)
        self.page.evaluate("releaseFrames()")
        for t in [0.5, 1.0]:
            self.settle()
            send("touchMove", t)
        self.settle()
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        self.settle()

    def download(self, act: Callable[[], None]) -> Path:
        """The file that `act` downloads. Firefox sends no event, so the folder is watched."""
        before, end = set(self.downloads.iterdir()), time.monotonic() + PATIENCE_MS / 1000
        act()
        while time.monotonic() < end:
            self.settle()
            match list(set(self.downloads.iterdir()) - before):
                case [file] if file.suffix not in (".part", ".crdownload") and file.stat().st_size:
                    return file
        raise AssertionError(f"nothing was downloaded: {self.status.text_content()}")

    def export(self, kind: str) -> Path:
        self.press("Control+e")
        self.click(kind)
        return self.download(lambda: self.click("Export…"))

    def export_page(self) -> str:
        """The URL of the page that it exports."""
        file = self.export("Web page")
        return file.rename(file.with_suffix(".html")).as_uri()

    def reload(self) -> None:
        self.page.reload()
        self.settle()

    def open_files(self, *paths: Path) -> None:
        with self.page.expect_file_chooser() as choosing:
            self.press("Control+o")
        choosing.value.set_files(paths)
