import json

import pytest

from callfuzz.dynamo_tools.bisection import releases
from callfuzz.errors import UsageError
from callfuzz.targets.dynamo.selection import Selection, pinned


@pytest.fixture
def cargo_home(tmp_path, monkeypatch):
    """A Cargo that is offline and has an index from earlier."""
    monkeypatch.setenv("CALLFUZZ_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("CARGO_HOME", str(tmp_path))
    monkeypatch.setenv("CARGO_NET_OFFLINE", "true")
    index = tmp_path / "registry/index/mirror/.cache/dy/na/dynamo-parsers"
    index.parent.mkdir(parents=True)
    versions = ["7.0.0", "8.2.0", "10.0.0", "9.0.0", "9.0.1", "9.1.0-dev.1"]
    lines = (f"{v}\0{json.dumps({'vers': v, 'yanked': v == '9.0.1'})}\0" for v in versions)
    index.write_text("\3\2\0\0\0Unknown\0" + "".join(lines))


@pytest.mark.usefixtures("cargo_home")
def test_releases_are_in_order_without_yanked_ones_or_pre_releases():
    said = []
    history = releases.Releases("v1", pinned(), [], said.append)
    assert history.revisions == ["8.2.0", "9.0.0", "10.0.0"]
    assert history.selection("9.0.0") == Selection("9.0.0", None)
    assert "may be missing" in said[-1]


@pytest.mark.usefixtures("cargo_home")
def test_a_release_before_the_supported_ones_is_taken_when_named():
    assert releases.Releases("v1", pinned(), ["v7.0.0"], print).revisions[0] == "7.0.0"


@pytest.mark.usefixtures("cargo_home")
@pytest.mark.parametrize(
    ("stack", "message"), [("v1", "no release '9.9.9'.* 10.0.0"), ("v2", "has no list")]
)
def test_what_is_not_listed_is_refused(stack, message):
    with pytest.raises(UsageError, match=message):
        releases.Releases(stack, pinned(), ["9.9.9"], print)
