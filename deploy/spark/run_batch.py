"""Runs a batch on Spark's executors. docs/deployment.md has the command.

Spark holds no rule and knows no column. The coordinator takes the lease, and passes on each round of tasks that
the gate, the Silver writer and the Gold builder ask for. A task is one run of `seongbun task` on an executor. Map
tasks print blocks of rows, Spark's shuffle takes each to its shard, and reduce tasks write the data files. The
services audit and commit them.

Without --program, executors only send the listings to a Silver writer's `Judge`, and write the verdicts to a table.

The stubs come from: python -m grpc_tools.protoc -I proto --python_out=DIR --grpc_python_out=DIR proto/seongbun/*/v1/*
"""

import argparse
import contextlib
import os
import queue
import random
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import grpc
import pyarrow as pa
from pyspark import SparkContext
from pyspark.sql import SparkSession, functions
from pyspark.sql.pandas.types import to_arrow_schema
from seongbun.coordinator.v1 import coordinator_pb2, coordinator_pb2_grpc
from seongbun.silver_writer.v1 import silver_writer_pb2, silver_writer_pb2_grpc

FLAGS = ("skip_gate", "accept_changed_input", "allow_shrink", "confirm_removals")
EXIT_CODES = {"OUTCOME_DONE": 0, "OUTCOME_NOTHING_TO_DO": 0, "OUTCOME_BLOCKED": 99}
OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.http2.max_pings_without_data", 0),
]
TRANSIENT = {grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.RESOURCE_EXHAUSTED}
ROWS_PER_TASK = 100_000
MAX_BATCH_BYTES = 32 << 20
# A block's shard and length.
HEADER = ">II"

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
            while header := output.read(struct.calcsize(HEADER)):
                shard, length = struct.unpack(HEADER, header)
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


@dataclass
class Services:
    """How the driver reaches seongbun and, without --program, the executors too."""

    silver_writers: list[str]
    token: str = field(repr=False)
    authority: bytes | None

    def channel(self, address: str) -> Any:
        if self.authority:
            return grpc.secure_channel(address, grpc.ssl_channel_credentials(self.authority), OPTIONS)
        return grpc.insecure_channel(address, OPTIONS)

    @property
    def metadata(self) -> list[tuple[str, str]]:
        return [("authorization", f"Bearer {self.token}")]

    def judge(self, names: dict[str, str], listings: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        """Judging writes nothing, so a call that fails is made again, to any replica."""
        if listings.nbytes > MAX_BATCH_BYTES and (half := len(listings) // 2):
            yield from self.judge(names, listings[:half])
            yield from self.judge(names, listings[half:])
            return
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, listings.schema) as writer:
            writer.write_batch(listings)
        request = silver_writer_pb2.JudgeRequest(listings=sink.getvalue().to_pybytes(), **names)
        for attempt in range(8):
            try:
                with self.channel(random.choice(self.silver_writers)) as channel:
                    reply = silver_writer_pb2_grpc.SilverWriterServiceStub(channel).Judge(
                        request, metadata=self.metadata
                    )
                break
            except grpc.RpcError as error:
                if error.code() not in TRANSIENT or attempt == 7:
                    raise RuntimeError(error.details()) from None
                time.sleep(0.1 * 2**attempt)
        yield from pa.ipc.open_stream(reply.judged)


def have_judged(spark: SparkSession, services: Services, catalog: str, work: Any) -> int:
    """Gives the id of the snapshot that has the verdicts."""
    table = f"{catalog}.{work.table}"
    names = {name: getattr(work, name) for name in ("batch_date", "batch_job", "reference_version")}
    schema = spark.table(table).schema
    arrow_schema = to_arrow_schema(schema)

    def judge(batches: Any) -> Iterator[pa.RecordBatch]:
        return (judged.cast(arrow_schema) for listings in batches for judged in services.judge(names, listings))

    listings = spark.read.parquet(*(file.replace("s3://", "s3a://", 1) for file in work.files))
    tasks = max(spark.sparkContext.defaultParallelism, work.rows // ROWS_PER_TASK)
    # A hash of the content spreads the rows evenly, and alike on every try of a task.
    judged = listings.repartition(tasks, "content").mapInArrow(judge, schema)
    judged.writeTo(table).option("snapshot-property.batch-job", work.batch_job).overwrite(functions.lit(True))
    snapshots = spark.table(f"{table}.snapshots").where(functions.col("summary")["batch-job"] == work.batch_job)
    return int(snapshots.orderBy("committed_at").collect()[-1].snapshot_id)


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Runs a batch on Spark. SEONGBUN_TOKEN is a write token.")
    parser.add_argument("--batch-date", required=True)
    parser.add_argument("--coordinator", required=True, metavar="HOST:PORT")
    parser.add_argument("--program", help="the command `seongbun`, as executors find it")
    parser.add_argument("--tls-ca", type=Path, help="the certificate that signed the services'")
    for flag in FLAGS:
        parser.add_argument("--" + flag.replace("_", "-"), action="store_true")
    judging = parser.add_argument_group("without --program")
    judging.add_argument("--silver-writer", metavar="HOST:PORT,...", help="default: the coordinator's address")
    judging.add_argument("--catalog", default="seongbun", help="the name of the lake's catalog in Spark")
    return parser.parse_args()


def main() -> int:
    options = arguments()
    writers = (options.silver_writer or options.coordinator).split(",")
    services = Services(writers, os.environ.get("SEONGBUN_TOKEN", ""), options.tls_ca and options.tls_ca.read_bytes())
    spark = SparkSession.builder.appName(f"seongbun {options.batch_date}").getOrCreate()

    steps: queue.SimpleQueue[Any] = queue.SimpleQueue()
    batch = {name: getattr(options, name) for name in ("batch_date", *FLAGS)}
    steps.put(coordinator_pb2.SpreadBatchRequest(batch=batch, runs_tasks=bool(options.program)))
    with spark, services.channel(options.coordinator) as channel:
        coordinator = coordinator_pb2_grpc.CoordinatorServiceStub(channel)
        for event in coordinator.SpreadBatch(iter(steps.get, None), metadata=services.metadata):
            if event.HasField("round"):
                run_round(spark.sparkContext, options.program, event.round)
                steps.put(coordinator_pb2.SpreadBatchRequest(finished_round=event.round.id))
            elif event.HasField("work"):
                snapshot = have_judged(spark, services, options.catalog, event.work)
                steps.put(coordinator_pb2.SpreadBatchRequest(judged_snapshot=snapshot))
            elif event.HasField("summary"):
                print(*event.summary.warnings, *event.summary.anomalies, event.summary.message, sep="\n")
                return EXIT_CODES.get(coordinator_pb2.Outcome.Name(event.summary.outcome), 1)
            elif text := event.note or event.stage.detail:
                print(text, flush=True)
    raise RuntimeError("the coordinator ended the stream early")


if __name__ == "__main__":
    sys.exit(main())
