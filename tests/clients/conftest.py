"""Other programs against ours."""

import json

import pytest
from worlds import HOSTILE, TOKENS, World


@pytest.fixture(scope="session")
def served(tmp_path_factory):
    """The demo's lake, a hostile product and a crawler's metrics, behind tokens."""
    world = World(tmp_path_factory.mktemp("served"))
    world.cli("demo")
    rows = [{"brand": HOSTILE, "name": HOSTILE, "ingredients": f"정제수, {HOSTILE}"}, {"brand": "가", "name": HOSTILE}]
    (world.folder / "shop.json").write_text(json.dumps(rows))
    world.cli("import", "shop.json")
    world.cli("run", "--batch-date", "2026-03-11")
    world.append_metrics("2026-03-11", "crawl", {"products_total": 22, "categories_failed": 0})
    yield world.serve(**TOKENS)
    world.stop()
