#!/usr/bin/env python3
"""Times the web page in Chromium: its first picture, and new lines during a drag among 20 charges.

Usage: measure.py PAGE [webgl|webgpu]
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from user import LAPTOP, User, launch

STARTS = 5
MOVES = 60
FRAMES_PER_SECOND = 60
# The page marks the end of each frame that has new lines.
RECORDER = """
window.times = { moved: [], began: [], shown: [] };
addEventListener("mousemove", (event) => times.moved.push(event.timeStamp), true);
let began;
const request = requestAnimationFrame;
window.requestAnimationFrame = (frame) => request((time) => {
    began = performance.now();
    frame(time);
});
const mark = performance.mark.bind(performance);
performance.mark = (name) => {
    times.began.push(began);
    times.shown.push(mark(name).startTime);
};
"""


def report(name: str, milliseconds: list[float]) -> None:
    median, worst = statistics.median(milliseconds), max(milliseconds)
    print(f"{name}: median {median:.1f} ms, worst {worst:.1f} ms")


def time_drag(user: User) -> None:
    x, y = user.positive_charges()[0]
    user.page.mouse.move(x, y)
    user.page.mouse.down()
    user.page.mouse.move(x + 5, y)
    whole, in_frame = [], []
    for move in range(MOVES):
        user.settle()
        user.page.evaluate("times = { moved: [], began: [], shown: [] }")
        # Moves fall evenly over the interval between two frames, as those of a hand do.
        time.sleep(move / MOVES / FRAMES_PER_SECOND)
        user.page.mouse.move(x + 6 + move, y + move / 2)
        user.settle()
        times = user.page.evaluate("times")
        whole.append(times["shown"][0] - times["moved"][0])
        in_frame.append(times["shown"][0] - times["began"][0])
    report("From a move to its lines", whole)
    report("Of that, within the frame", in_frame)


def main(page: str, name: str = "webgl") -> None:
    url, firsts = f"{Path(page).resolve().as_uri()}#preset=random-charges", []
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        for start in range(1, STARTS + 1):
            with launch(playwright, name, Path(folder)) as browser:
                context = browser.new_context(viewport=LAPTOP)
                context.add_init_script(RECORDER)
                user = User(context, url, Path(folder))
                firsts.append(user.page.evaluate("times.shown[0]"))
                if start == STARTS:
                    report("First picture", firsts)
                    time_drag(user)


if __name__ == "__main__":
    main(*sys.argv[1:])
