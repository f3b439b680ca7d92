import re

import pytest

from callfuzz.targets.dynamo import cargo


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A program that is built in two steps, of which the first is slow enough to draw a bar."""
    monkeypatch.setattr(cargo, "_SECONDS_BETWEEN_REPORTS", 0)
    (tmp_path / "src").mkdir()
    (tmp_path / "Cargo.toml").write_text('[package]\nname = "x"\nedition = "2021"\n[workspace]\n')
    pause = "std::thread::sleep(std::time::Duration::from_millis(700))"
    (tmp_path / "build.rs").write_text(f"fn main() {{ {pause} }}")
    return tmp_path


def test_a_build_tells_the_share_done_and_its_error_is_free_of_bars(project):
    (project / "src" / "main.rs").write_text('fn main() { let _: u8 = "x"; }')
    said = []
    with pytest.raises(cargo.BuildError) as raised:
        cargo.cargo(["build", "--offline"], project, said.append)
    assert raised.value.reason == "error[E0308]: mismatched types"
    assert "Building" not in (project / "cargo.log").read_text()
    shares = [int(re.fullmatch(r"Building \[[# ]{20}\] (\d+)%", line)[1]) for line in said]
    assert shares
    assert shares == sorted(set(shares))
