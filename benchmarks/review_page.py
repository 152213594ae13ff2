"""How long the review page takes from Enter to the next passage on the screen, in Chromium.

Usage: python benchmarks/review_page.py [PASSAGES]

Each answer alternates with the least that any such page must do: one empty request to the same
server, and one frame. The corpus is MEDDOCAN, with the CRF's saved predictions.
"""

import re
import shutil
import subprocess
import sys
import tempfile

import numpy as np
from locations import DATA
from playwright.sync_api import sync_playwright

TIME_BOTH = """async () => {
  const byId = (id) => document.getElementById(id);
  const pause = (milliseconds) => new Promise((go) => setTimeout(go, milliseconds));
  const painted = () => new Promise((go) => requestAnimationFrame(() => setTimeout(go)));
  const press = async (key) => {
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    if (byId("card").ariaBusy !== "true") return press(key);  // it only scrolled
    await new Promise((go) => {
      const watcher = new MutationObserver(() => go(watcher.disconnect()));
      watcher.observe(byId("text"), { childList: true });
    });
  };
  const timed = async (work) => {
    await pause(150 + 17 * Math.random());
    const start = performance.now();
    await work();
    await painted();
    return performance.now() - start;
  };
  while (document.body.dataset.step === "question") await press("y");
  const least = await timed(() => fetch("api/setup", { method: "POST", body: "{}" }));
  return [await timed(() => press("Enter")), least];
}"""


def main(passages: int) -> None:
    inputs = DATA / "meddocan/test", DATA / "meddocan/crf.jsonl", "--floor", "masked_recall=0.9"
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        command = [sys.executable, "-m", "leakbound", "review", *inputs, "-o", folder]
        server = subprocess.Popen([*command, "--no-browser"], stdout=subprocess.PIPE, text=True)
        try:
            address = next(
                found[0] for line in server.stdout if (found := re.search(r"http\S+", line))
            )
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(address)
            page.get_by_role("button", name="Start").click()
            page.wait_for_selector('[data-step="marking"]')
            answer, least = np.array([page.evaluate(TIME_BOTH) for _ in range(passages)]).T
        finally:
            server.kill()
            server.wait()
    for name, times in (("next passage", answer), ("empty request", least)):
        median, slow = np.percentile(times, [50, 95])
        print(f"{name}: median {median:.0f} ms, 95th percentile {slow:.0f} ms")
    print(f"median ratio: {np.median(answer / least):.1f}, over {passages} passages")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
