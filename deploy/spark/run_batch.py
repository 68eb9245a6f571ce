"""Runs a batch on Spark's executors. docs/deployment.md has the command.

Spark holds no rule and knows no column. The coordinator takes the lease, and passes on each round of tasks that the gate,
the Silver writer and the Gold builder ask for. A task is one run of `seongbun task` on an executor. Map tasks print blocks
of rows, Spark's shuffle takes each to its shard, and reduce tasks write the data files. The services audit and commit them.

The stubs come from: python -m grpc_tools.protoc -I proto --python_out=DIR --grpc_python_out=DIR proto/seongbun/*/v1/*
"""

import argparse
import contextlib
import os
import queue
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import grpc
from pyspark import SparkConf, SparkContext
from seongbun.coordinator.v1 import coordinator_pb2, coordinator_pb2_grpc

FLAGS = ("skip_gate", "accept_changed_input", "allow_shrink", "confirm_removals")
EXIT_CODES = {"OUTCOME_DONE": 0, "OUTCOME_NOTHING_TO_DO": 0, "OUTCOME_BLOCKED": 99}
OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
]
# A block's shard and length.
HEADER = struct.Struct(">II")

# A shard, and a block with its header.
Block = tuple[int, bytes]


@dataclass
class Tasks:
    """Those of one round. Its methods run on the executors."""

    program: str
    stage: str
    round_id: str

    def map(self, number: int) -> Iterator[Block]:
        with self.running("map", number) as (_, output):
            while header := output.read(HEADER.size):
                shard, length = HEADER.unpack(header)
                yield shard, header + output.read(length)

    def reduce(self, shard: int, blocks: Iterable[Block]) -> list[None]:
        # A task that stops reading has failed, and says why.
        with self.running("reduce", shard) as (task_input, _), contextlib.suppress(BrokenPipeError):
            for _, block in blocks:
                task_input.write(block)
            task_input.close()
        return []

    @contextlib.contextmanager
    def running(self, step: str, number: int) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Gives the task's standard input and output."""
        command = [self.program, "task", self.stage, self.round_id, step, str(number)]
        with tempfile.TemporaryFile("w+") as log:
            task = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
            assert task.stdin and task.stdout
            try:
                yield task.stdin, task.stdout
                task.wait()
            finally:
                # With only some of its blocks, a task must not go on to report.
                task.kill()
            if task.returncode:
                log.seek(0)
                raise RuntimeError(f"{' '.join(command)} ended with {task.returncode}: {log.read()}")


def run_round(spark: SparkContext, program: str, asked: Any) -> None:
    tasks = Tasks(program, asked.stage, asked.id)
    spark.setJobDescription(asked.stage)
    blocks = spark.parallelize(range(asked.maps), max(asked.maps, 1)).flatMap(tasks.map)
    if asked.shards:
        blocks.partitionBy(asked.shards, int).mapPartitionsWithIndex(tasks.reduce).count()
    else:
        blocks.count()


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Runs a batch on Spark. SEONGBUN_TOKEN is a write token.")
    parser.add_argument("--batch-date", required=True)
    parser.add_argument("--coordinator", required=True, metavar="HOST:PORT")
    parser.add_argument("--program", default="seongbun", help="the command `seongbun`, as executors find it")
    parser.add_argument("--tls-ca", type=Path, help="the certificate that signed the services'")
    for flag in FLAGS:
        parser.add_argument("--" + flag.replace("_", "-"), action="store_true")
    for unused in ("--silver-writer", "--catalog"):
        parser.add_argument(unused, help=argparse.SUPPRESS)
    return parser.parse_args()


def connect(address: str, authority: Path | None) -> Any:
    if authority:
        return grpc.secure_channel(address, grpc.ssl_channel_credentials(authority.read_bytes()), OPTIONS)
    return grpc.insecure_channel(address, OPTIONS)


def main() -> int:
    options = arguments()
    spark = SparkContext(conf=SparkConf().setAppName(f"seongbun {options.batch_date}"))
    metadata = [("authorization", f"Bearer {os.environ.get('SEONGBUN_TOKEN', '')}")]

    steps: queue.SimpleQueue[Any] = queue.SimpleQueue()
    batch = {name: getattr(options, name) for name in ("batch_date", *FLAGS)}
    steps.put(coordinator_pb2.SpreadBatchRequest(batch=batch, runs_tasks=True))
    with connect(options.coordinator, options.tls_ca) as channel:
        coordinator = coordinator_pb2_grpc.CoordinatorServiceStub(channel)
        for event in coordinator.SpreadBatch(iter(steps.get, None), metadata=metadata):
            if event.HasField("round"):
                run_round(spark, options.program, event.round)
                steps.put(coordinator_pb2.SpreadBatchRequest(finished_round=event.round.id))
            elif event.HasField("summary"):
                print(*event.summary.warnings, *event.summary.anomalies, event.summary.message, sep="\n")
                return EXIT_CODES.get(coordinator_pb2.Outcome.Name(event.summary.outcome), 1)
            elif text := event.note or event.stage.detail:
                print(text, flush=True)
    raise RuntimeError("the coordinator ended the stream early")


if __name__ == "__main__":
    sys.exit(main())
