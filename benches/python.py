"""Prints the seconds that `normalize_many` takes for the labels in a JSON file, after a first pass."""

import json
import sys
import time
from pathlib import Path

import seongbun

texts, titles, brands = zip(*json.loads(Path(sys.argv[1]).read_bytes()), strict=True)
seongbun.normalize_many(texts, titles=titles, brands=brands)
started = time.perf_counter()
readings = seongbun.normalize_many(texts, titles=titles, brands=brands)
print(time.perf_counter() - started)
