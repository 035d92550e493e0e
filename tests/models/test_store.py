"""Downloading, from a stand-in for the Hub on this computer."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from click.testing import CliRunner

import segmenter
from segmenter.cli import main
from segmenter.errors import MissingExtraError, ModelError
from segmenter.models import catalogue, store

FILES = {catalogue.CONFIGURATION: b"{}", catalogue.WEIGHTS: bytes(range(256)) * 40}
MODEL = catalogue.Model(
    "Tiny",
    "someone/tiny",
    "a" * 40,
    len(FILES[catalogue.WEIGHTS]),
    tuple((name, hashlib.sha256(data).hexdigest()) for name, data in FILES.items()),
)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        data = FILES.get(self.path.rpartition("/")[2], b"")
        self.send_response(403 if self.server.fault == "refuses" else 200)
        self.send_header("X-Repo-Commit", MODEL.revision)
        self.send_header("ETag", hashlib.sha256(data).hexdigest())
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        return data

    def do_GET(self):
        data = self.do_HEAD()
        self.wfile.write(data[::-1] if self.server.fault == "garbles" else data)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    if not catalogue.is_installed():
        pytest.skip("needs the extra 'models'")
    from huggingface_hub import constants

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.fault = [], None
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(store, "MODELS", (MODEL,))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv(store.FOLDER_VARIABLE, raising=False)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_only_asking_downloads_and_only_once(hub, caplog):
    segmenter.segment(np.zeros((8, 8), np.uint8))
    with pytest.raises(ModelError, match="Tiny has not been downloaded"):
        store.folder_of(MODEL)
    assert not hub.asked

    reports = []
    segmenter.download_models(segmenter.Progress(reports.append))
    assert "Downloading Tiny (10 kB)" in caplog.text
    assert reports == sorted(reports) and reports[-1] == 1 and len(reports) > 2
    assert f"/someone/tiny/resolve/{MODEL.revision}/model.safetensors" in hub.asked

    hub.asked.clear()
    segmenter.download_models()
    assert (store.folder_of(MODEL) / catalogue.WEIGHTS).read_bytes() == FILES[catalogue.WEIGHTS]
    assert not hub.asked


@pytest.mark.parametrize(
    ("fault", "words"), [("refuses", "Can't download Tiny.*403"), ("garbles", "was damaged")]
)
def test_a_failed_download_says_so_and_can_be_tried_again(hub, fault, words):
    hub.fault = fault
    with pytest.raises(ModelError, match=words):
        segmenter.download_models()
    hub.fault = None
    segmenter.download_models()
    assert store.folder_of(MODEL).is_dir()


def test_a_cancelled_download_can_be_taken_up_again(hub):
    progress = segmenter.Progress(lambda _: progress.cancel())
    with pytest.raises(segmenter.Cancelled):
        segmenter.download_models(progress)
    assert store.missing() == [MODEL]
    segmenter.download_models()
    assert not store.missing()


def test_a_file_that_is_damaged_later_is_fetched_again(hub):
    segmenter.download_models()
    (store.folder_of(MODEL) / catalogue.WEIGHTS).write_bytes(b"cut")
    with pytest.raises(ModelError, match="was damaged"):
        store.folder_of(MODEL)
    segmenter.download_models()
    assert store.folder_of(MODEL).is_dir()


def test_a_folder_of_the_users_takes_the_place_of_the_hub(hub, tmp_path, monkeypatch):
    monkeypatch.setenv(store.FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(ModelError, match=r"has no tiny/config\.json"):
        segmenter.download_models()
    (tmp_path / "tiny").mkdir()
    for name in FILES:
        (tmp_path / "tiny" / name).touch()
    segmenter.download_models()
    assert store.folder_of(MODEL) == tmp_path / "tiny"
    assert not hub.asked


def test_without_the_extra_asking_says_how_to_get_it(samples, tmp_path, monkeypatch):
    monkeypatch.setattr(catalogue, "find_spec", lambda name: None)
    with pytest.raises(MissingExtraError, match=r"run\.py --models"):
        segmenter.segment(np.zeros((8, 8), np.uint8), models=True)
    pictures = [str(samples / name) for name in ("coffee.png", "rocket.jpg")]
    done = CliRunner().invoke(main, ["segment", *pictures, "-o", f"{tmp_path}/out/", "--models"])
    assert done.exit_code == 1 and done.stderr.count("run.py --models") == 1
    assert not list(tmp_path.rglob("*.png"))
