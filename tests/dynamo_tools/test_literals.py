from dynamo_copies import write_manifest

from callfuzz.dynamo_tools.literals import literals_by_family, literals_in
from callfuzz.targets.dynamo.selection import select

SOURCE = r"""
// "<comment>"
fn parse<'a>(text: &'a str) -> &'a str {
    let opener = "<call name=\"";  // "<remark>"
    let pattern = r#"<call "(\w+)">"#;
    warn!("the call has no name at all");
    text.split('\n').find(|part| part.ends_with("\u{2581}end"))
}

#[cfg(test)]
mod tests {
    const CITY: &str = "Paris";
}
"""


def test_only_what_the_code_can_match_is_a_literal():
    assert list(literals_in(SOURCE)) == ['<call name="', "\n", "▁end"]


def test_a_family_gets_those_of_its_own_files_and_of_shared_ones_on_both_sides(tmp_path):
    sources = {"head": {"glm47.rs": "new", "scan.rs": "shared"}, "base": {"glm47.rs": "old"}}
    for side, files in sources.items():
        write_manifest(tmp_path / side, "dynamo-parsers")
        (tmp_path / side / "src").mkdir(exist_ok=True)
        for name, literal in files.items():
            (tmp_path / side / "src" / name).write_text(f'const A: &str = "{literal}";')
    found = literals_by_family([select(str(tmp_path / side)) for side in sources], print)
    assert (set(found["glm47"]), found["hermes"]) == ({"new", "old", "shared"}, ["shared"])
