"""The bulk CSV, through Neo4j's own importer and into a server of its own."""

import json
import os
import socket
import subprocess

from worlds import HOSTILE, ROOT, eventually, free_address, listing

JAVA = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", f"{ROOT}/.tools/neo4j/*"]


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def test_an_imported_export_equals_silver(world):
    world.publish("2026-01-01", [listing(1), listing(2, "정제수, 판테놀", brand=f'"두\n줄", {HOSTILE}')])
    world.cli("export-graph")
    home, parts = world.folder / "neo4j", []
    (home / "conf").mkdir(parents=True)
    (home / "conf/neo4j.conf").write_text("db.tx_log.preallocate=false\n")
    for option, kind in [("nodes", "nodes/Product"), ("nodes", "nodes/Ingredient"), ("relationships", "rels/CONTAINS")]:
        (folder,) = (world.folder / "home/bucket/gold/neo4j/oliveyoung" / kind).iterdir()
        parts.append(f"--{option}={kind.split('/')[1]}={folder}/header.csv,{folder}/part-00000.csv")
    command = [*JAVA, "org.neo4j.cli.AdminTool", "database", "import", "full", "--multiline-fields=true", *parts]
    env = os.environ | {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}
    done = subprocess.run([*command, "--", "neo4j"], env=env, cwd=home, capture_output=True, text=True)
    assert "5 nodes" in done.stdout and "4 relationships" in done.stdout, done.stdout + done.stderr

    port = int(free_address().split(":")[1])
    world.processes.append(subprocess.Popen([*JAVA, ROOT / "tests/servers/neo4j/Start.java", home, str(port)]))
    eventually(lambda: listens(port), 180)
    drift = json.loads(world.cli("--json", "reconcile", NEO4J_BOLT_URI=f"bolt://127.0.0.1:{port}").stdout)
    assert [drift[f"{kind}_count"] for kind in ("new", "removed", "changed")] == [0, 0, 0]
