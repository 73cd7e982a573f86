"""Fixtures for the deployment tests. tests/deploy/run puts their tools on PATH."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from cluster import Namespace, start_cluster
from pods import Pod
from processes import run, wait_for


def pytest_configure():
    # Every address here is on loopback.
    os.environ["no_proxy"] = ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")]))


@pytest.fixture(scope="session")
def user_namespaces():
    sandbox = ["bwrap", "--unshare-user", "--unshare-pid", "--bind", "/", "/", "--proc", "/proc"]
    if subprocess.run([*sandbox, "true"], check=False).returncode != 0:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("user namespaces are not allowed")


@pytest.fixture(scope="session")
def checkouts(tmp_path_factory, user_namespaces):
    """Gives cpu's or cuda's copy of the images' build context."""
    folder = tmp_path_factory.mktemp("checkouts")
    lines = Path(".dockerignore").read_text().splitlines()
    context = [line.removeprefix("!") for line in lines if line.startswith("!")]

    @functools.cache
    def checkout(variant):
        (folder / variant).mkdir()
        run("cp", "--recursive", "--parents", *context, folder / variant)
        return folder / variant

    yield checkout
    shutil.rmtree(folder)  # Over a gigabyte, which pytest would keep.


@pytest.fixture(scope="session")
def images(checkouts):
    """Gives cpu's or cuda's prefix, which deploy/install has made and which has then been moved."""

    @functools.cache
    def prefix(variant):
        if variant == "cuda" and os.environ.get("SOPE_CUDA") != "ON":
            pytest.skip("the CUDA image needs SOPE_CUDA=ON")
        checkout = checkouts(variant)
        run(checkout / "deploy/install", variant, checkout / "installed")
        return (checkout / "installed").rename(checkout.with_name(f"{variant}-prefix"))

    return prefix


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with start_cluster(folder) as cluster:
        yield cluster
    shutil.rmtree(folder / "etcd")


@pytest.fixture
def namespace(cluster):
    return Namespace(cluster)


@pytest.fixture
def credentials(tmp_path):
    run("deploy/make-credentials", tmp_path / "credentials", "sope.example.com", "192.0.2.7")
    return tmp_path / "credentials"


@pytest.fixture
def install(namespace, images):
    """Installs the chart, and gives the pod that the controllers make of it."""

    def pod(values, claims=None):
        namespace.install(values)
        (manifest,) = wait_for(lambda: namespace.get("pods")["items"])
        return Pod(namespace, manifest, images, claims)

    return pod
