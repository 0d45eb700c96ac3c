"""The download stage, against a server on the loopback interface."""

import hashlib
import io
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from rocfront.study.runner.job import Job
from rocfront.study.stages import download
from running import read

from rocfront import RocfrontError
from rocfront.study.data import transfer
from rocfront.study.data.catalogue import catalogue
from rocfront.study.data.uci import parse_uci

CONTENT = b"1 2 0\n3 4 1\n"


def zipped(content):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("inner/set.dat", content)
    return stream.getvalue()


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Run the stage. `file` and `archive` are each address's answers, the last one repeated."""
    answers, requests = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            queue = answers[self.path]
            answer = queue.pop(0) if len(queue) > 1 else queue[0]
            if answer == "hang":
                return time.sleep(1.5)
            if isinstance(answer, int):
                return self.send_error(answer)
            body = CONTENT[:4] if answer == "cut" else answer
            self.send_response(200)
            self.send_header("Content-Length", str(len(CONTENT if answer == "cut" else body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for variable in ("ROCFRONT_DATA_MIRROR", "ROCFRONT_OFFLINE"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(transfer, "PAUSES", (0, 0, 0))
    monkeypatch.setattr(transfer, "TIMEOUT", 1)

    def run(file=(404,), archive=(404,), dataset="set"):
        answers.update({"/file": list(file), "/zip": list(archive)})
        address = f"http://127.0.0.1:{server.server_port}"
        entry = {
            "title": "Set",
            "file": "set.dat",
            "sha256": hashlib.sha256(CONTENT).hexdigest(),
            "file_url": f"{address}/file",
            "zip_url": f"{address}/zip",
        }
        outputs = {"raw": [tmp_path / "raw"], "source": [tmp_path / "source.json"]}
        requests.clear()
        download.run(Job({}, {}, outputs, {"dataset": dataset}, entry))
        return (tmp_path / "raw").read_bytes(), read(tmp_path / "source.json"), requests

    yield run
    server.shutdown()
    server.server_close()


def test_a_download_is_kept_for_later_studies(fetch):
    assert fetch([CONTENT])[0] == CONTENT
    raw, _, requests = fetch()
    assert (raw, requests) == (CONTENT, [])


@pytest.mark.parametrize("failure", [503, "cut", "hang"])
def test_a_passing_failure_is_retried(fetch, failure):
    raw, _, requests = fetch([failure, CONTENT])
    assert (raw, requests) == (CONTENT, ["/file", "/file"])


@pytest.mark.parametrize("answer", [404, b"<html>moved</html>"])
def test_the_archive_stands_in_for_the_file(fetch, answer):
    raw, _, requests = fetch([answer], [zipped(CONTENT)])
    assert (raw, requests) == (CONTENT, ["/file", "/zip"])


def test_a_wrong_checksum_is_an_error_and_is_not_kept(fetch, tmp_path):
    with pytest.raises(RocfrontError, match="wrong checksum"):
        fetch([b"other"])
    assert not list(tmp_path.rglob("set.dat"))


def test_an_unreachable_server_leaves_the_set_missing(fetch):
    assert fetch([500], [500])[1] == {"missing": "UCI could not be reached"}


def test_offline_asks_no_server(fetch, monkeypatch):
    monkeypatch.setenv("ROCFRONT_OFFLINE", "1")
    _, source, requests = fetch([CONTENT])
    assert "missing" in source
    assert requests == []


def test_the_mirror_is_checked_and_replaces_the_server(fetch, monkeypatch, tmp_path):
    monkeypatch.setenv("ROCFRONT_DATA_MIRROR", str(tmp_path))
    assert fetch([CONTENT])[1:] == ({"missing": "the mirror has no set.dat"}, [])
    (tmp_path / "set.dat").write_bytes(CONTENT)
    assert fetch()[0] == CONTENT
    (tmp_path / "set.dat").write_bytes(CONTENT + b" ")
    with pytest.raises(RocfrontError, match="wrong checksum"):
        fetch([CONTENT])


def test_scikit_learn_holds_the_values_of_wdbc(mirror, fetch):
    raw, source, _ = fetch(dataset="wdbc")
    entry = catalogue()["wdbc"]
    assert source == {"origin": "scikit-learn"}
    original = parse_uci((mirror / entry["file"]).read_bytes(), entry, "")
    for ours, theirs in zip(parse_uci(raw, entry, ""), original, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize("name", [name for name, entry in catalogue().items() if "file" in entry])
def test_the_catalogue_describes_the_real_files(mirror, name):
    entry = catalogue()[name]
    content = (mirror / entry["file"]).read_bytes()
    X, y = parse_uci(content, entry, name)
    assert hashlib.sha256(content).hexdigest() == entry["sha256"]
    assert (*X.shape, y.sum()) == (entry["rows"], entry["features"], entry["positives"])
