"""The action as users get it: a built image, and workflows under act. Where there is no Docker, see scripts/standin."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time

import pytest

ENGINE = os.environ.get("SUREGATE_ENGINE", "docker")
IMAGE = "localhost/suregate:test"
ACT_IMAGES = ("docker.io/library/act-dockeraction", "docker.io/library/act-owner-suregate-v0-dockeraction")
SHIPPED = (
    *("gate", "templates", "composite", "action.yml", "Dockerfile", ".dockerignore"),
    *("LICENSE", "README.md", "pyproject.toml", "requirements.txt"),
)
OFFLINE = (
    *("--pull=false", "--rebuild=false", "--action-offline-mode", "--no-cache-server", "--rm", "--network=none"),
    *("--cache-server-addr=127.0.0.1", "--artifact-server-addr=127.0.0.1", "--container-daemon-socket=-"),
)


def need(*command):
    if shutil.which(command[0]) and subprocess.run(command, capture_output=True).returncode == 0:
        return
    (pytest.fail if os.environ.get("SUREGATE_REQUIRE_TOOLS") else pytest.skip)(f"`{' '.join(command)}` does not work")


@pytest.fixture(scope="session")
def copy_project(root):
    def copy(folder, *more):
        for name in (*SHIPPED, *more):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if (root / name).is_dir():
                shutil.copytree(root / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
            else:
                shutil.copy(root / name, folder / name)
        return folder

    return copy


@pytest.fixture(scope="session")
def engine():
    if sys.platform != "linux":
        pytest.skip("container actions run only on Linux")
    need(ENGINE, "info")
    return ENGINE


@pytest.fixture(scope="session")
def image(engine, root, call):
    """One build serves every test: act finds it under the names that it would build it under."""
    call(engine, "build", "--network=host", *(f"--tag={name}" for name in (IMAGE, *ACT_IMAGES)), root)
    return IMAGE


@pytest.fixture(scope="session")
def wheels(root, call, tmp_path_factory):
    """The pinned dependencies, for the composite action to install without a network."""
    folder = tmp_path_factory.mktemp("wheels")
    call(sys.executable, "-m", "pip", "download", "--no-deps", "--dest", folder, "-r", root / "requirements.txt")
    return folder


@pytest.fixture
def act(tmp_path):
    """Run a workflow with no network but loopback. Jobs run on this machine or in `runner`."""
    need("act", "--version")
    need("unshare", "--net", "ip", "link", "set", "lo", "up")

    def run(folder, *arguments, event, name="pull_request", runner="-self-hosted", env=None, beside=()):
        (tmp_path / "event.json").write_text(json.dumps(event))
        isolated = ("unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *beside, "act")
        settings = {
            "ACT_DISABLE_VERSION_CHECK": "1",
            "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
            "XDG_CACHE_HOME": str(tmp_path / "cache"),
            "XDG_CONFIG_HOME": str(tmp_path / "config"),
        }
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("GITHUB_")}
        given = (
            f"--eventpath={tmp_path / 'event.json'}",
            f"--platform=ubuntu-latest={runner}",
            "--secret=GITHUB_TOKEN=",
        )
        return subprocess.run(
            [*isolated, name, *OFFLINE, *given, *arguments],
            cwd=folder,
            env=inherited | settings | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )

    return run


@pytest.fixture(scope="session")
def daemon(engine, tmp_path_factory):
    """The variables by which act reaches the engine."""
    if engine == "docker":
        yield {}
        return
    socket = tmp_path_factory.mktemp("podman") / "socket"
    with subprocess.Popen([engine, "system", "service", "--time=0", f"unix://{socket}"]) as service:
        while not socket.exists() and service.poll() is None:
            time.sleep(0.05)
        yield {"DOCKER_HOST": f"unix://{socket}"}
        service.terminate()
