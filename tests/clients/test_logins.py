"""How we log in to catalogs and to AWS, and what we do when they falter.

A proxy stands before Iceberg's own REST catalog, and answers as other servers' docs say that they do.
"""

import json
import os
import threading
import urllib.error
import urllib.parse
import urllib.request
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import boto3
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from worlds import listing

KEYS = {"AWS_ACCESS_KEY_ID": "testing", "AWS_SECRET_ACCESS_KEY": "testing"}


class Proxy(BaseHTTPRequestHandler):
    """The server's `answer` gives a status and a body, or None to pass the request on."""

    def handle_any(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        status, body = self.server.answer(self) or self.pass_on()
        self.send_response(status)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = handle_any

    def pass_on(self):
        url = os.environ["TEST_ICEBERG_REST"] + self.path
        request = urllib.request.Request(url, self.body or None, {"content-type": "application/json"})
        try:
            response = urllib.request.urlopen(request)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.read()

    def log_message(self, *_):
        pass


@pytest.fixture
def proxy(world):
    s3 = boto3.client(
        "s3", endpoint_url=os.environ["TEST_S3"], aws_access_key_id="testing", aws_secret_access_key="testing"
    )
    if "lakes" not in [bucket["Name"] for bucket in s3.list_buckets()["Buckets"]]:
        s3.create_bucket(Bucket="lakes")
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.url, name = f"http://127.0.0.1:{server.server_port}", uuid.uuid4().hex
        world.env |= {
            "SEONGBUN_CATALOG": f"{server.url}/{name}",
            "SEONGBUN_WAREHOUSE": f"s3://lakes/{name}/ours",
            "AWS_ENDPOINT_URL_S3": os.environ["TEST_S3"],
            "AWS_EC2_METADATA_DISABLED": "true",
            "HOME": str(world.folder),
        }
        yield server
        server.shutdown()


def test_oauth_tokens_are_renewed_and_a_strict_server_takes_every_request(world, proxy):
    tokens, uses, served, namespaces, reads = [], [], [], set(), []

    def answer(request):
        if request.path.endswith("/oauth/tokens"):
            form = dict(urllib.parse.parse_qsl(request.body.decode()))
            if form != {"grant_type": "client_credentials", "client_id": "us", "client_secret": "s:&t", "scope": "ALL"}:
                return 401, json.dumps({"error": "invalid_client", "error_description": str(form)}).encode()
            served.append(len(uses))
            tokens.append(uuid.uuid4().hex)
            uses.clear()
            return 200, json.dumps({"access_token": tokens[-1], "token_type": "bearer", "expires_in": 3600}).encode()
        if request.headers["authorization"] != f"Bearer {tokens[-1]}" or len(uses) >= 80:
            return 401, b"{}"
        uses.append(request.path)
        if request.command == "GET":
            reads.append(request.path)
            return (503, b"{}") if len(reads) % 25 == 0 else None
        sent = json.loads(request.body)
        if "namespace" in sent:
            exists = sent["namespace"][0] in namespaces
            return (403, b"{}") if exists else None
        if "schema" in sent:
            assert sent["properties"]["format-version"] == "2"
        if any(len(update.get("snapshot-ids", [])) > 1 for update in sent.get("updates", [])):
            return 400, b"{}"

    proxy.answer = answer
    world.env |= KEYS | {"SEONGBUN_CATALOG_CREDENTIAL": "us:s:&t", "SEONGBUN_CATALOG_SCOPE": "ALL"}
    for date in ["2026-01-01", "2026-01-04", "2026-01-07"]:
        world.publish(date, [listing(1)])
        namespaces |= {"oliveyoung_db", "inci_db"}
    assert len(tokens) > 3
    # Each of the three commands logs in once. Any other token replaces one that was used up.
    assert sum(count < 80 for count in served) <= 3
    world.cli("create_reference_tables", SEONGBUN_BUCKET="s3://lakes/none")
    done = json.loads(world.cli("--json", "maintain", "--retain-days", "0").stdout)
    assert max(table["snapshots_expired"] for table in done["tables"]) > 1

    refusal = world.cli("sql", "SHOW TABLES", code=1, SEONGBUN_CATALOG_CREDENTIAL="us:hunter2").stderr
    assert "invalid_client" in refusal and "hunter2" not in refusal


def test_glues_endpoint_gets_signatures_and_locations_with_the_keys_of_a_profile(world, proxy):
    def answer(request):
        signed = request.headers["authorization"].split("SignedHeaders=")[1].split(",")[0].split(";")
        headers = {name: request.headers[name] for name in signed}
        same = AWSRequest(request.command, proxy.url + request.path, headers, request.body)
        same.context["timestamp"] = request.headers["x-amz-date"]
        signer = SigV4Auth(Credentials("testing", "testing"), "glue", "ap-northeast-2")
        signature = signer.signature(signer.string_to_sign(same, signer.canonical_request(same)), same)
        if not request.headers["authorization"].endswith(signature):
            return 403, b"{}"
        if request.command == "POST" and request.path.endswith("/tables") and b'"location"' not in request.body:
            return 400, b"{}"

    proxy.answer = answer
    (world.folder / ".aws").mkdir()
    (world.folder / ".aws/config").write_text(
        "[profile lake]\nregion = ap-northeast-2\naws_access_key_id = testing\naws_secret_access_key = testing\n"
    )
    world.publish("2026-01-01", [listing(1)], AWS_PROFILE="lake", SEONGBUN_CATALOG_SIGV4="glue")


def test_a_web_identity_is_exchanged_for_keys(world, proxy):
    exchanged = []

    def answer(request):
        if b"AssumeRoleWithWebIdentity" not in request.body:
            return (403, b"{}") if "Credential=of-the-role/" not in request.headers["authorization"] else (404, b"{}")
        exchanged.append(dict(urllib.parse.parse_qsl(request.body.decode()))["WebIdentityToken"])
        keys = (
            "<AccessKeyId>of-the-role</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken>"
        )
        result = f"<Credentials>{keys}<Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>"
        result = f"<AssumeRoleWithWebIdentityResult>{result}</AssumeRoleWithWebIdentityResult>"
        return 200, f"<AssumeRoleWithWebIdentityResponse>{result}</AssumeRoleWithWebIdentityResponse>".encode()

    proxy.answer = answer
    (world.folder / "token").write_text("the-pods")
    identity = {"AWS_WEB_IDENTITY_TOKEN_FILE": "token", "AWS_ROLE_ARN": "arn:aws:iam::123456789012:role/lake"}
    env = identity | {"AWS_ENDPOINT_URL_STS": proxy.url, "SEONGBUN_CATALOG_SIGV4": "s3tables"}
    assert "no Iceberg REST catalog" in world.cli("sql", "SHOW TABLES", code=1, **env).stderr
    assert exchanged == ["the-pods"]
