"""What a user installs: a wheel, a source distribution or a git URL."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LINKED = {"corpus", "oracles", "strategies"}
NOT_PACKAGED = {"benchmarks", "docs", "examples", "tests"}

pytestmark = [
    pytest.mark.skipif(not shutil.which("uv"), reason="needs uv, which ./dev brings"),
    pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout"),
]


def call(*command, cwd, **options):
    return subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, check=True, **options).stdout


@pytest.fixture(scope="module")
def sources():
    listed = call("git", "ls-files", "-coz", "--exclude-standard", cwd=ROOT, text=True)
    return [Path(name) for name in listed.split("\0") if name and (ROOT / name).exists()]


@pytest.fixture(scope="module")
def checkout(sources, tmp_path_factory):
    """A copy, so that no build touches the real one."""
    copy = tmp_path_factory.mktemp("checkout")
    for source in sources:
        (copy / source).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / source, copy / source, follow_symlinks=False)
    return copy


@pytest.fixture(scope="module")
def wheel(checkout):
    call("uv", "build", "--quiet", "--python", sys.executable, cwd=checkout)
    return next(checkout.glob("dist/*.whl"))


def test_the_wheel_holds_every_file_of_every_source_folder(sources, wheel):
    with_python = {path.parts[0] for path in sources if path.suffix == ".py"}
    assert with_python - NOT_PACKAGED == {"src", *LINKED}
    plain = [
        path for path in sources if not (path.name.startswith(".") or (ROOT / path).is_symlink())
    ]
    expected = {str(path.relative_to("src")) for path in plain if path.parts[0] == "src"}
    expected |= {f"callfuzz/{path}" for path in plain if path.parts[0] in LINKED}
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "sdist", "git"])
def test_an_install_runs_and_replays_without_torch_or_writing_to_itself(
    origin, wheel, checkout, tmp_path
):
    if origin == "git":
        author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
        for words in (["init"], ["add", "."], [*author, "commit", "--message=all"]):
            call("git", *words, cwd=checkout)
    (tmp_path / "no-cuda.txt").write_text("torch\ntransformers\ntriton\n")
    env = os.environ | {
        "UV_TOOL_DIR": str(tmp_path / "tools"),
        "UV_TOOL_BIN_DIR": str(tmp_path / "bin"),
        "PYTHONDONTWRITEBYTECODE": "1",
    }
    built = {"wheel": wheel, "sdist": next(wheel.parent.glob("*.tar.gz"))}
    source = built.get(origin, f"git+{checkout.as_uri()}")
    install = ("uv", "tool", "install", "--python", sys.executable, "--excludes", "no-cuda.txt")
    call(*install, source, cwd=tmp_path, env=env)
    (package,) = tmp_path.glob("tools/callfuzz/lib/*/site-packages/callfuzz")
    assert not [*package.parent.glob("torch*"), *package.parent.glob("nvidia*")]

    def snapshot():
        return {path: path.stat().st_mtime_ns for path in package.rglob("*")}

    def callfuzz(*arguments):
        command = [tmp_path / "bin" / "callfuzz", *arguments, "--json"]
        done = subprocess.run(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE)
        return done.returncode, json.loads(done.stdout)

    before = snapshot()
    code, run = callfuzz("run", "--family=deepseek_v41", "--cases=100", "--seed=1")
    assert code in (0, 1)
    assert any(finding["fault"] for finding in run["findings"])
    code, replayed = callfuzz("replay", "--target=v1-batch")
    assert code == 0
    assert replayed["counts"]["open"]
    assert snapshot() == before
