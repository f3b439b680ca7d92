"""Every id that commit cfdb134 shipped still names an entry, or says why it does not."""

from pathlib import Path

from callfuzz.corpus import store

IDS = Path(__file__).with_name("ids.txt").read_text().split()
ENTRIES = store.shipped()


def test_each_id_names_exactly_one_entry_or_is_withdrawn():
    names = [*store.withdrawn(), *(name for e in ENTRIES for name in (e.id, *e.aliases))]
    assert IDS
    assert [name for name in IDS if names.count(name) != 1] == []


def test_a_merged_id_replays_its_entry_and_a_withdrawn_one_gives_the_reason(callfuzz, engines):
    on_v1 = (e for e in ENTRIES if any(target == "v1-batch" for _, target in e.open_on()))
    merged, alias = next((e.id, alias) for e in on_v1 for alias in e.aliases if alias in IDS)
    gone, reason = next(iter(store.withdrawn().items()))
    done = callfuzz("replay", alias, gone, "--target=v1-batch", "--json")
    assert done.returncode == 0
    assert {result["id"] for result in done.json["results"]} == {merged}
    assert reason in " ".join(done.stderr.split())
