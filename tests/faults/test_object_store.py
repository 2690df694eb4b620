"""Results at s3:// URIs, on a server that speaks S3's protocol."""

import itertools
import signal
import socket
import subprocess
import sys
import traceback
import uuid

import httpx
import pytest
from pyarrow import fs
from tenacity import Retrying, stop_after_delay, wait_fixed

import fairness
from fairness.cli.main import main
from fairness.publish import remote_folder
from tests.faults import jobs

pytestmark = pytest.mark.slow
KEY, SECRET = "DUMMYKEYID", "dummysecret"


def address(port, folder):
    return f"s3://{KEY}:{SECRET}@{folder}?region=us-east-1&scheme=http&endpoint_override=127.0.0.1:{port}"


@pytest.fixture(scope="module")
def port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        number = free.getsockname()[1]
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(number)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                patiently = Retrying(stop=stop_after_delay(180), wait=wait_fixed(0.2), reraise=True)
                patiently(httpx.put, f"http://127.0.0.1:{number}/audits", trust_env=False).raise_for_status()
                yield number
            finally:
                server.kill()


@pytest.fixture
def new_uri(port):
    return lambda: address(port, f"audits/{uuid.uuid4().hex}/out")


def contents(uri):
    store, path = fs.FileSystem.from_uri(uri)
    files = store.get_file_info(fs.FileSelector(path, allow_not_found=True))
    return {file.base_name: store.open_input_stream(file.path).read() for file in files}


def put(uri, name, content):
    store, path = fs.FileSystem.from_uri(uri)
    with store.open_output_stream(f"{path}/{name}") as file:
        file.write(content)


def test_every_command_takes_a_uri_and_keeps_its_keys(new_uri, audit, mlflow_client, tmp_path, capsys):
    one, two, both = new_uri(), new_uri(), new_uri()
    assert main([*audit, "--output", one]) == 3
    fairness.save(fairness.load(one), two.replace("s3:", "s3a:"))
    assert contents(two).keys() == contents(one).keys() >= {"run.json", "cases.csv", "report.html"}
    assert [main(["verdict", one]), main(["log", two]), main(["compare", one, two, "--output", both])] == [3, 0, 0]
    assert fairness.load(both).audit == "compare"
    assert main(["verdict", new_uri(), "--debug"]) == 2
    stored = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    everything = b"".join(["".join(capsys.readouterr()).encode(), *stored, *contents(both).values()])
    assert b"s3://***@audits/" in everything
    assert KEY.encode() not in everything
    assert SECRET.encode() not in everything


@pytest.mark.parametrize(("there", "message"), [("result", "Name a new folder for each run"), ("other", "mine.csv")])
def test_what_is_there_is_refused_before_the_work(there, message, new_uri, audit, start, tmp_path):
    uri = new_uri()
    jobs.save("earlier", uri) if there == "result" else put(uri, "mine.csv", b"mine")
    before = contents(uri)
    code, said = start((jobs.command, *audit, "--output", uri))()
    assert (code, (tmp_path / "scored").exists()) == (2, False)
    assert message in said
    assert contents(uri) == before


def test_a_missing_bucket_or_server_is_found_before_the_work(port, closed_port, audit, start, tmp_path):
    for uri in (address(port, "absent/out"), address(closed_port.getsockname()[1], "audits/out")):
        code, said = start((jobs.command, *audit, "--output", uri, "--debug"))()
        assert (code, (tmp_path / "scored").exists()) == (1, False)
        assert "cannot be written" in said
        assert SECRET not in said


def test_a_badly_written_uri_keeps_its_keys(port):
    uri = address(port, "audits/out").replace(SECRET, f"{SECRET} %")
    with pytest.raises(fairness.InputError, match="percent-encoded") as caught:
        fairness.load(uri)
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_killed_at_every_request(new_uri, start, monkeypatch):
    monkeypatch.setattr(remote_folder, "QUIET_SECONDS", -1)
    halves = 0
    for step in itertools.count(1):
        uri = new_uri()
        assert start((jobs.killed_at_request, step), (jobs.save, "new", uri))()[0] == -signal.SIGKILL
        if "run.json" in contents(uri):
            break
        halves += "figures.csv" in contents(uri)
        assert main(["verdict", uri]) == 2
        jobs.save("retry", uri)
        assert jobs.name_in(uri) == "retry"
        assert set(contents(uri)) == {"figures.parquet", "figures.csv", "report.html", "run.json"}
    assert halves == 2
    assert jobs.name_in(uri) == "new"


def test_the_retry_waits_out_a_dead_upload_even_one_with_half_a_manifest(new_uri, monkeypatch):
    monkeypatch.setattr(remote_folder, "QUIET_SECONDS", 1)
    uri = new_uri()
    for name, content in {".upload-1": b"old.csv\nrun.json", "old.csv": b"a", "run.json": b'{"format'}.items():
        put(uri, name, content)
    jobs.save("retry", uri)
    assert set(contents(uri)) == {"figures.parquet", "figures.csv", "report.html", "run.json"}
    assert jobs.name_in(uri) == "retry"


def test_of_two_jobs_at_once_one_saves_and_one_is_refused(new_uri, start, forks):
    together, uri = forks.Barrier(2), new_uri()
    running = {name: start((jobs.wait_for, together), (jobs.save_unless_taken, name, uri)) for name in "ab"}
    done = {name: finish() for name, finish in running.items()}
    assert done.pop(jobs.name_in(uri)) == (0, "")
    ((code, said),) = done.values()
    assert code == 2
    assert "already holds a result" in said
