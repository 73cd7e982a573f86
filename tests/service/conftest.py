"""Fixtures for the tests that run the real programs, which they find on PATH."""

import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import grpc
import numpy as np
import pytest


def pytest_configure():
    # Every flag has such a variable, and the developer's own must not reach the programs.
    for name in [name for name in os.environ if name.startswith("SOPE_")]:
        del os.environ[name]


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """A folder of the Python that protoc generates from proto/."""
    folder = tmp_path_factory.mktemp("generated")
    outputs = [f"--python_out={folder}", f"--grpc_python_out={folder}"]
    protos = Path("proto").rglob("*.proto")
    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", "-Iproto", *outputs, *protos], check=True
    )
    return folder


@pytest.fixture(scope="session")
def api(generated):
    sys.path.insert(0, str(generated))
    from sope.v1 import cloud_pb2, perception_pb2, perception_pb2_grpc, report_pb2

    modules = (cloud_pb2, report_pb2, perception_pb2, perception_pb2_grpc)
    return SimpleNamespace(**{name: item for m in modules for name, item in vars(m).items()})


@pytest.fixture(scope="session")
def start_server():
    """A context manager: runs sope-server with more flags, and waits until it is ready."""

    @contextlib.contextmanager
    def start(*flags):
        free_ports = ["--listen", "127.0.0.1:0", "--metrics-listen", "127.0.0.1:0"]
        command = ["sope-server", "--device", "cpu", *free_ports, *flags]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            try:
                log = ""
                while "ready: " not in log and (line := process.stderr.readline()):
                    log += line
                listening = re.search(r"listening on (\S+) with metrics on (\S+)", log)
                assert listening, log
                address, metrics = listening.groups()
                yield SimpleNamespace(process=process, log=log, address=address, metrics=metrics)
            finally:
                process.kill()

    return start


@pytest.fixture(scope="session")
def server(start_server):
    with start_server() as server:
        assert "ready: sope-mini on cpu" in server.log
        yield server


@pytest.fixture(scope="session")
def stub(api, server):
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        yield api.PerceptionStub(channel)


@pytest.fixture(scope="session")
def room():
    """The sample scan, N x 3."""
    body = Path("samples/room.ply").read_bytes().partition(b"end_header\n")[2]
    return np.frombuffer(body, "<f4").reshape(-1, 3)
