"""Holds `sope graph`, with no flags, to minimum scores on one generated building of each kind."""

import json
import lzma
from pathlib import Path

import pytest
from buildings import judge_folder, print_report, summarize
from harness import run

# The least that each field of bench/buildings.py's Summary may be.
MINIMUMS = {
    "up": 11,  # These three count scans.
    "scale": 11,
    "storeys": 11,
    "rooms": 65,  # These three are per cent.
    "objects_f1": 75,
    "layout_f1": 75,
}
SEED = 1
# Any edit to the built-in recipes changes every map, and the minimums hold for these maps.
RECIPES = Path(__file__).with_name("recipes.json.xz")
STOREY_M2 = 80  # Small buildings keep the test short.


@pytest.fixture(scope="module")
def summary(tmp_path_factory):
    folder = tmp_path_factory.mktemp("buildings")
    recipes = tmp_path_factory.mktemp("recipes") / "recipes.json"
    recipes.write_bytes(lzma.decompress(RECIPES.read_bytes()))
    kinds = json.loads(recipes.read_text())["buildings"]["kinds"]
    flags = [f"--count={len(kinds)}", f"--seed={SEED}", f"--max-floor-area={STOREY_M2}"]
    run("sope-train", "synth", folder, "--buildings", f"--recipes={recipes}", *flags)
    verdicts = judge_folder(folder)
    assert {verdict.truth["kind"] for verdict in verdicts} == set(kinds)
    print_report(folder, verdicts)  # pytest shows it beside a failure.
    return summarize(folder, verdicts)


@pytest.mark.parametrize("measure", MINIMUMS)
def test_reaches_its_minimum(summary, measure):
    assert getattr(summary, measure) >= MINIMUMS[measure]
