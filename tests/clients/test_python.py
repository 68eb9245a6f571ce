"""The wheel, in an environment of its own, against the command, gRPC and HTTP. And the docs' programs."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from worlds import BINARIES, READ, ROOT, TOKENS

PYTHON = ROOT / ".tools/spark/bin/python"
CORPUS = Path(os.environ.get("CORPUS", ROOT / "no-corpus"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with the wheel's package, and one with generated stubs, which are also called seongbun."""
    folder = tmp_path_factory.mktemp("python")
    maturin = [
        Path(sys.executable).with_name("maturin"),
        "build",
        "--profile",
        "dev",
        # The wheel has other features, so it builds these again. Optimising them takes longer than it saves here.
        *[f"--config=profile.dev.package.seongbun-{crate}.opt-level=0" for crate in ["label", "reference"]],
        "--compatibility",
        "linux",
        "--out",
        folder,
    ]
    subprocess.run(maturin, cwd=ROOT / "bindings/python", check=True)
    [wheel] = folder.glob("seongbun-*-abi3-*.whl")
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-index", "-qt", folder / "wheel", wheel], check=True)
    stubs = folder / "stubs"
    stubs.mkdir()
    outputs = [f"--python_out={stubs}", f"--grpc_python_out={stubs}"]
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I", "proto", *outputs]
    subprocess.run([*protoc, "seongbun/normalizer/v1/normalizer.proto"], cwd=ROOT, check=True)
    return folder


def run(site, *arguments, python=PYTHON, **env):
    env = os.environ | env | {"PYTHONPATH": f"{site}/stubs:{site}/wheel", "PYSPARK_PYTHON": str(PYTHON)}
    done = subprocess.run([python, *arguments], cwd=site, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_programs_in_the_docs_run(site):
    programs = blocks("python.md", "python")
    assert len(programs) == 4
    spark = "--master local[1] --conf spark.ui.enabled=false pyspark-shell"
    for program in programs:
        run(site, "-c", program, PYSPARK_SUBMIT_ARGS=spark, SPARK_LOCAL_IP="127.0.0.1")


def test_each_way_on_the_callers_page_ends_in_the_warning(site, world):
    world.serve(("seongbun-normalizer",), **TOKENS)
    [program] = blocks("calling.md", "python")
    assert run(site, "-c", program) == "Warning: it has 리날룰\n"

    _, curl, stubs = blocks("calling.md", "sh")
    curl = curl.replace("127.0.0.1:8000", world.http)
    reply = json.loads(run(site, "-c", curl, python="bash", SEONGBUN_TOKEN=READ))
    assert json.loads(blocks("calling.md", "json")[0]).items() <= reply.items()

    example = stubs.splitlines()[-1].replace("python examples", f"{PYTHON} {ROOT}/examples")
    said = run(site, "-c", example, python="bash", SEONGBUN_TOKEN=READ, SEONGBUN_NORMALIZER=world.grpc)
    assert "Warning: it has 리날룰" in said


def test_the_types_are_those_of_the_module(site):
    run(site, "-m", "mypy.stubtest", "seongbun._native", python=sys.executable)


def test_every_way_gives_the_same_answers(site, world):
    """On the samples, and on every 20th real label where there is a corpus. EVERY_LABEL=1 takes them all."""
    real = [line for file in sorted(CORPUS.glob("products/*.jsonl")) for line in file.read_bytes().splitlines()]
    lines = (ROOT / "data/samples/20260302.jsonl").read_bytes().splitlines()
    lines += real[:: int(os.environ.get("EVERY_LABEL", 20))]
    (site / "labels.jsonl").write_bytes(b"\n".join(lines))
    with open(site / "labels.jsonl") as labels, open(site / "command.jsonl", "w") as answers:
        command = [BINARIES / "seongbun", "normalize", "--jsonl"]
        subprocess.run(command, stdin=labels, stdout=answers, env=world.env, check=True)
    world.serve(("seongbun-normalizer",), **TOKENS)
    assert int(run(site, ROOT / "tests/clients/same_answers.py", world.http, world.grpc, READ)) == len(lines)


def test_a_matcher_on_files_answers_as_a_lake_that_imported_them(site, world):
    files = world.folder / "own"
    files.mkdir()
    names = "성분코드,표준 성분명,표준 영문명\n2,우리정제수,Water\n1,정제수,Water\n3,리날룰,Linalool\n"
    (files / "kcia.csv").write_text(names, encoding="cp949")
    (files / "typo_map.json").write_text(json.dumps([{"raw": "향기물", "fix": "리날룰"}], ensure_ascii=False))
    world.cli("reference", "import", "own/kcia.csv", "--encoding", "cp949")
    world.cli("reference", "sync", "own")
    expected = json.loads(world.cli("--json", "normalize", "Water, 향기물").stdout)
    program = f"""
import pickle, shutil, seongbun
matcher = seongbun.Matcher({str(files)!r}, encoding="cp949")
pickled = pickle.dumps(matcher.normalize)
shutil.rmtree({str(files)!r})
print(pickle.loads(pickled)("Water, 향기물").to_json())
"""
    reading = json.loads(run(site, "-c", program))
    assert [found["name"] for found in reading["ingredients"]] == ["정제수", "리날룰"]
    assert reading | {"reference": None} == expected | {"reference": None}
