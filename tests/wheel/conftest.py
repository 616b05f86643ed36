"""A root that has glibc 2.28, Python and the wheel, and nothing else; and servers outside it."""

import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from servers.kit.process import HOST, free_port, running, until

ARCH = os.environ["BERGY_WHEEL_ARCH"]
CACHE = Path(os.environ["BERGY_INTEROP_CACHE"])
EMULATOR = [] if ARCH == platform.machine() else [shutil.which(f"qemu-{ARCH}")]
PYTHON = "/opt/python/bin/python3.11"


def run(*args, **options):
    done = subprocess.run(list(map(str, args)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Root:
    """Runs programs in the root, with `folder` as /work and `etc` as /etc."""

    def __init__(self, top, folder):
        self.top = top
        self.folder = folder / "work"
        self.etc = folder / "etc"
        self.env = {"HOME": "/work", "AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}
        self.folder.mkdir()
        self.etc.mkdir()

    def argv(self, *args):
        mounts = ["--bind", self.top, "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
        mounts += ["--bind", self.folder, "/work", "--bind", self.etc, "/etc", "--chdir", "/work"]
        env = [word for pair in self.env.items() for word in ("--setenv", *pair)]
        return ["bwrap", *mounts, "--die-with-parent", "--clearenv", *env, *EMULATOR, *args]

    def run(self, *args):
        return run(*self.argv(*args))

    def command(self, *args):
        return self.argv("/opt/python/bin/bergy", *args)

    def bergy(self, *args):
        return run(*self.command(*args))

    def fails(self, *args):
        done = subprocess.run(self.command(*args), capture_output=True, text=True)
        assert done.returncode == 1, done.stdout + done.stderr
        return done.stderr

    def python(self, code):
        return self.run(PYTHON, "-c", code)

    def install(self, wheel, *options):
        shutil.copy(wheel, self.folder)
        [pip] = self.top.glob("opt/python/lib/python3.11/ensurepip/_bundled/pip-*.whl")
        pip = f"/{pip.relative_to(self.top)}/pip"
        self.run(PYTHON, pip, "install", "--no-index", "--no-compile", *options, wheel.name)


@pytest.fixture(scope="session")
def wheel():
    [found] = (Path(__file__).resolve().parents[2] / "dist").glob(f"bergy-*_{ARCH}.whl")
    return found


@pytest.fixture(scope="session")
def top(wheel, tmp_path_factory):
    top = tmp_path_factory.mktemp("root")
    glibc = CACHE / f"wheel/gcc-{ARCH}/{ARCH}-conda-linux-gnu/sysroot"
    shutil.copytree(glibc / "lib64", top / "lib64", symlinks=True)
    shutil.copytree(glibc / "usr/lib64/gconv", top / "usr/lib64/gconv")
    shutil.copytree(CACHE / f"wheel/python-{ARCH}", top / "opt/python", symlinks=True)
    for emulator in EMULATOR:
        for file in (emulator, *re.findall(r"(/\S+) \(", run("ldd", emulator))):
            (top / file[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, top / file[1:])
    (top / "lib").mkdir(exist_ok=True)
    for loader in top.glob("lib64/ld-linux-*"):
        (top / "lib" / loader.name).symlink_to(f"../lib64/{loader.name}")
    Root(top, tmp_path_factory.mktemp("install")).install(wheel)
    yield top
    shutil.rmtree(top)


@pytest.fixture
def root(top, tmp_path):
    return Root(top, tmp_path)


@pytest.fixture(scope="session")
def keys(tmp_path_factory):
    """An authority, a key and certificate from it, and an authority that signed nothing."""
    folder = tmp_path_factory.mktemp("keys")
    new = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes"]
    for name in "authority", "stranger":
        run(
            *new,
            "-subj",
            f"/CN={name}",
            "-keyout",
            f"{name}.key",
            "-out",
            f"{name}.pem",
            cwd=folder,
        )
    signed = ["-CA", "authority.pem", "-CAkey", "authority.key", "-subj", "/CN=server"]
    signed += ["-addext", f"subjectAltName=IP:{HOST}", "-addext", "basicConstraints=CA:FALSE"]
    run(*new, *signed, "-keyout", "private.key", "-out", "public.crt", cwd=folder)
    return folder


@pytest.fixture(scope="session")
def s3(keys, tmp_path_factory):
    """MinIO over TLS. Gives the catalog's settings, and the bucket's folder."""
    folder = tmp_path_factory.mktemp("minio")
    (folder / "data/lake").mkdir(parents=True)
    port = free_port()
    env = {"MINIO_ROOT_USER": "tester", "MINIO_ROOT_PASSWORD": "s3-secret-of-the-tests"}
    env |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
    command = [CACHE / "minio/bin/minio", "server", "--address", f"{HOST}:{port}", "-S", keys]
    settings = {
        "WAREHOUSE": "s3://lake",
        "S3__ENDPOINT": f"https://{HOST}:{port}",
        "S3__REGION": "us-east-1",
        "S3__ACCESS_KEY_ID": env["MINIO_ROOT_USER"],
        "S3__SECRET_ACCESS_KEY": env["MINIO_ROOT_PASSWORD"],
        "URI": "sqlite:///catalog.db",
    }
    with running([*command, "data"], port, folder, env):
        until(lambda: "API:" in (folder / "server.log").read_text(), "MinIO")
        yield {f"BERGY_CATALOG__DEFAULT__{k}": v for k, v in settings.items()}, folder / "data/lake"


@pytest.fixture
def postgres(keys):
    """Its port. It refuses to run as root, and its own user cannot enter pytest's folders."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    user = {"user": "postgres"} if os.geteuid() == 0 else {}
    port = free_port()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "password").write_text("secret")
        shutil.copy(keys / "public.crt", folder)
        shutil.copy(keys / "private.key", folder)
        for path in [folder, *folder.iterdir()] if user else []:
            shutil.chown(path, **user)
        setup = [programs / "initdb", "-N", "-U", "tester", "--pwfile=password", "--locale=C"]
        run(*setup, "-E", "UTF8", "-A", "scram-sha-256", "data", cwd=folder, **user)
        command = [
            programs / "postgres",
            "-D",
            "data",
            "-F",
            "-h",
            HOST,
            "-p",
            port,
            "-k",
            "",
            "-l",
        ]
        command += [f"--ssl_cert_file={folder}/public.crt", f"--ssl_key_file={folder}/private.key"]
        with running(command, port, folder, **user):
            ready = [programs / "pg_isready", "-q", "-h", HOST, "-p", str(port)]
            until(lambda: subprocess.run(ready).returncode == 0, "PostgreSQL")
            yield port
