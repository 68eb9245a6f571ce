"""Operators that call the coordinator. They learn its messages by reflection, so no code is generated.

They need `grpcio` and `grpcio-reflection`, and a connection named `seongbun`: the coordinator's host and port,
a write token as its password, and for TLS the extra `tls_ca`, the path of the certificate that signed the server's.
"""

import collections
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import grpc
from airflow.sdk import BaseHook, BaseOperator, Context
from airflow.sdk.exceptions import AirflowFailException
from google.protobuf import descriptor_pool, json_format, message_factory
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

Json = dict[str, Any]

COORDINATOR = "seongbun.coordinator.v1.CoordinatorService"
# A guard or a bad request says the same the next time.
FINAL = {grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.FAILED_PRECONDITION, grpc.StatusCode.OUT_OF_RANGE}
# A stage can be silent for long, so only keepalives tell a slow coordinator from a dead one.
OPTIONS = [("grpc.keepalive_time_ms", 60_000), ("grpc.http2.max_pings_without_data", 0)]

CallDetails = collections.namedtuple("CallDetails", "method timeout metadata credentials wait_for_ready compression")


class Bearer(grpc.StreamStreamClientInterceptor):  # type: ignore[misc]
    """Adds the token to every call, reflection's too."""

    def __init__(self, token: str) -> None:
        self.metadata = [("authorization", f"Bearer {token}")]

    def intercept_stream_stream(self, continuation: Any, details: Any, request: Any) -> Any:
        return continuation(CallDetails(details.method, details.timeout, self.metadata, None, None, None), request)


def call(
    method: str, request: Json | Iterator[Json], service: str = COORDINATOR, timeout: float | None = None
) -> Iterator[Json]:
    """The replies to a call: one, or each event of a stream. On the wire, one message is a stream of one."""
    connection = BaseHook.get_connection("seongbun")
    address, authority = f"{connection.host}:{connection.port or 50051}", connection.extra_dejson.get("tls_ca")
    if authority:
        opened = grpc.secure_channel(address, grpc.ssl_channel_credentials(Path(authority).read_bytes()), OPTIONS)
    else:
        opened = grpc.insecure_channel(address, OPTIONS)
    with grpc.intercept_channel(opened, Bearer(connection.password or "")) as channel:
        pool = descriptor_pool.DescriptorPool(ProtoReflectionDescriptorDatabase(channel))
        described = pool.FindServiceByName(service).FindMethodByName(method)
        asked, answered = (
            message_factory.GetMessageClass(kind) for kind in (described.input_type, described.output_type)
        )
        requests = (
            json_format.ParseDict(one, asked()) for one in ([request] if isinstance(request, dict) else request)
        )
        stub = channel.stream_stream(f"/{service}/{method}", asked.SerializeToString, answered.FromString)
        try:
            for reply in stub(requests, timeout=timeout):
                yield json_format.MessageToDict(reply, True, preserving_proto_field_name=True)
        except grpc.RpcError as error:
            raise (AirflowFailException if error.code() in FINAL else RuntimeError)(error.details()) from None


class CallOperator(BaseOperator):
    """One call, whose reply goes to the log and to XCom. Its request is the DAG's params."""

    def __init__(self, *, method: str, **options: Any) -> None:
        super().__init__(**options)
        self.method = method

    def execute(self, context: Context) -> Json:
        (reply,) = call(self.method, {name: value for name, value in context["params"].items() if value is not None})
        self.log.info("%s", reply)
        return reply


class StageOperator(BaseOperator):
    """One stage of a batch. A retry attaches to it if it is still running, and does nothing if it is done."""

    template_fields: Sequence[str] = ("batch_date",)

    def __init__(self, *, stage: str, batch_date: str, **options: Any) -> None:
        super().__init__(**options)
        self.stage, self.batch_date = stage, batch_date

    def execute(self, context: Context) -> Json:
        params = context["params"]
        flags = {name: params[name] for name in ("accept_changed_input", "allow_shrink", "confirm_removals")}
        request = {"batch_date": self.batch_date, "stages": [self.stage], "skip_gate": params["gate"] == "skip"}
        for event in call("RunBatch", request | flags):
            if "summary" in event:
                return self.conclude(event["summary"])
            stage = event.get("stage")
            self.log.info("%s", f"{stage['stage']} {stage['outcome']} {stage['detail']}" if stage else event["note"])
        raise RuntimeError("the coordinator ended the stream early")

    def conclude(self, summary: Json) -> Json:
        for warning in summary["warnings"] + summary["anomalies"] + summary.get("gate", {}).get("reasons", []):
            self.log.warning("%s", warning)
        if summary["outcome"] in ("OUTCOME_BLOCKED", "OUTCOME_CANCELLED"):
            raise AirflowFailException(summary["message"])
        if summary["outcome"] == "OUTCOME_FAILED":
            raise RuntimeError(summary["message"])
        self.log.info("%s", summary["message"])
        return {name: summary[name] for name in ("outcome", "message", "trace_id")}

    def on_kill(self) -> None:
        list(call("CancelBatch", {"batch_date": self.batch_date}, timeout=10))
