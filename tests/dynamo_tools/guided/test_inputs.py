import pytest

from callfuzz.dynamo_tools.guided.inputs import Input, InputStore
from callfuzz.errors import UsageError


def test_two_runs_share_a_folder_and_load_their_families_smallest_first(tmp_path):
    one, other = InputStore(tmp_path), InputStore(tmp_path)
    long, short, dropped = Input("glm47", b"a\nbc"), Input("hermes", b"z"), Input("hermes", b"yy")
    for data in (long, short, dropped, Input("phi4", b"")):
        one.add(data)
        other.add(data)
    one.drop(dropped)
    other.drop(dropped)
    assert one.load(["glm47", "hermes", "jamba"]) == [short, long]


def test_a_damaged_file_is_removed(tmp_path):
    store = InputStore(tmp_path)
    store.add(Input("hermes", b"whole"))
    (file,) = (tmp_path / "hermes").iterdir()
    file.write_bytes(b"wh")
    assert store.load(["hermes"]) == []
    assert not file.exists()


def test_a_folder_that_cannot_be_written_names_the_remedy(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="CALLFUZZ_INPUTS"):
        InputStore(tmp_path / "file").add(Input("hermes", b""))
