"""A refresh beside the first run, and how long the review page takes to answer a key."""

import argparse
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from measure import KGNEG, generated_table, heading, report, run
from playwright.sync_api import sync_playwright

VERDICTS, SECONDS_TO_READ = 30, 0.5
TIMER = """
window.delays = [];
let pressed;
addEventListener("keydown", (event) => { pressed = event.timeStamp; }, true);
new MutationObserver(() => delays.push(performance.now() - pressed))
  .observe(document.getElementById("card"), { childList: true });
"""


def delays(store: Path) -> list[float]:
    """Milliseconds from each key to the next card. The server is then killed."""
    command = [KGNEG, "review", store, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"Serving (\S+)", server.stderr.readline())[1]
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                (page := browser.new_page()).goto(url)
                page.wait_for_selector("#card h1")
                page.evaluate(TIMER)
                for number in range(VERDICTS):
                    time.sleep(SECONDS_TO_READ)
                    page.keyboard.press("cr"[number % 2])
                    page.wait_for_selector(f"#card[data-number='{number + 1}']")
                return page.evaluate("delays")
        finally:
            server.kill()


def main(rows: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        table, store = generated_table(rows, Path(name)), Path(name, "kb")
        first = run(KGNEG, "infer", table, "--store", store)
        found = delays(store)
        table.write_text(table.read_text().replace("\toccupation ", "\toccupation 1", 1))
        heading(f"{rows:,} rows")
        report(
            {
                "The first run": first,
                "A refresh after one row changed": run(KGNEG, "refresh", store),
            }
        )
        run(KGNEG, "export", store, "--verdicts", "-o", exported := Path(name, "verdicts.tsv"))
        kept = len(exported.read_text().splitlines()) - 1
    print(f"\nA key is answered in {median(found):.0f} ms, and at worst in {max(found):.0f} ms.")
    print(f"{kept} of {VERDICTS} verdicts outlast kill -9, the refresh and an export.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    main(parser.parse_args().rows)
