"""A pattern says what was measured: no less, so that it is known again, and no more."""

import copy
import re
from dataclasses import replace

import pytest
from planting import PLANTED, Planted, among, right, with_values, written

from callfuzz import exact_json
from callfuzz.corpus import store
from callfuzz.corpus.entry import Entry, Pin, SavedCase
from callfuzz.corpus.pattern import Need, Pattern
from callfuzz.errors import UsageError
from callfuzz.formats import FAMILIES
from callfuzz.formats.family import split
from callfuzz.result import Call, Failure, Result
from callfuzz.runner.regression.checking import check
from callfuzz.runner.regression.refreshing import refresh
from callfuzz.triage import reducer
from callfuzz.triage.judge import Judge
from callfuzz.triage.known import KnownFaults
from callfuzz.triage.matching.joining import joined, without_repeats
from callfuzz.triage.matching.measuring import measured

DSML = [family for family in FAMILIES if FAMILIES[family].reader == FAMILIES["deepseek_v4"].reader]


def drops_keys(test):
    def behave(case):
        def kept(call):
            arguments = exact_json.loads(call.arguments)
            return Call(
                call.name, exact_json.dumps({k: v for k, v in arguments.items() if not test(k)})
            )

        return replace(right(case), calls=tuple(map(kept, right(case).calls)))

    return behave


BRACKETS = drops_keys(lambda key: bool({"<", ">"} & set(key)))


def judge_of(engines, behave):
    return Judge(among(engines, Planted(behave)))


def filed(engines, behave, arguments, name="filed", others=()):
    case = written(arguments)
    entry = Entry(name, "", (SavedCase(case, right(case), pins={PLANTED: Pin("1", behave(case))}),))
    (entry,) = measured([entry], others, judge_of(engines, behave))
    return entry


def faults(engines, behave, arguments, *entries, family="deepseek_v4"):
    checked = check(written(arguments, family), among(engines, Planted(behave)), entries, ())
    return [finding.fault for finding in checked.findings]


def test_a_pattern_names_the_characters_and_the_part_that_matter(engines):
    (pattern,) = filed(engines, BRACKETS, {"<": "x"}).patterns
    assert [need.to_json() for need in pattern.needs] == [{"in": ["key"], "text": [["<", ">"]]}]
    assert "arguments/lost-key" in pattern.wrong


def test_a_pattern_finds_where_in_a_text_it_must_stand(engines):
    trims = with_values(lambda v: v.rstrip(" \n") if isinstance(v, str) else v)
    ((need,),) = [pattern.needs for pattern in filed(engines, trims, {"a": " "}).patterns]
    assert (need.text, need.at) == ((("\n", " "),), "end")


def test_a_pattern_finds_that_any_number_or_run_of_spaces_will_do(engines):
    tagged = drops_keys(lambda key: bool(re.search(r"#\s+[0-9]+;", key)))
    entry = filed(engines, tagged, {"# 0;": "x"})
    assert faults(engines, tagged, {"#\t 315;": 1}, entry) == ["filed"]


def test_a_reasoning_tag_does_not_stand_for_the_markers_of_calls(engines):
    markers = FAMILIES["deepseek_v4"].all_markers
    cuts = with_values(lambda v: v.partition("<")[0] if str(v) in markers.values() else v)
    entry = filed(engines, cuts, {"a": markers["reasoning-opener"]})
    assert faults(engines, cuts, {"a": markers["reasoning-closer"]}, entry) == ["filed"]
    assert faults(engines, cuts, {"a": markers["block-closer"]}, entry) == [None]


def test_a_pattern_reaches_the_other_families_of_its_format_and_no_others(engines):
    entry = filed(engines, BRACKETS, {"<": "x"})
    assert {family for family, _ in entry.open_on()} == set(DSML)
    assert faults(engines, BRACKETS, {"a>b": 1}, entry, family="deepseek_v3_2") == ["filed"]
    assert faults(engines, BRACKETS, {"a>b": 1}, entry, family="hermes") == [None]


def test_a_fault_that_needs_a_cut_reaches_the_other_families_of_its_format(engines):
    def behave(case):
        return BRACKETS(case) if any(c.endswith('"<') for c in case.chunks) else right(case)

    case = written({"<": "x"})
    at = case.text.index('"<') + 2
    case = replace(case, chunks=(case.text[:at], case.text[at:]))
    entry = Entry(
        "cut", "", (SavedCase(case, right(case), pins={PLANTED: Pin("1", behave(case))}),)
    )
    (entry,) = measured([entry], [], judge_of(engines, behave))
    assert {family for family, _ in entry.open_on()} == set(DSML)


def test_what_a_union_mistakes_a_string_for_is_measured_under_every_type(engines):
    def of(*types):
        return {"type": "object", "properties": {"a": {"type": ["string", *types]}}}

    def behave(case):
        types = case.tools[0].parameters.get("properties", {}).get("a", {}).get("type", ())
        read_as = {"1": 1} if "number" in types else {}
        read_as |= {"[]": [], "[1]": [1]} if "array" in types else {}
        read_as |= {"-42": -42} if read_as else {}
        return with_values(lambda v: read_as.get(v, v) if isinstance(v, str) else v)(case)

    def case_of(value, *types):
        return written({"a": value}, schema=of(*types))

    case, target = case_of("1", "number"), among(engines, Planted(behave))
    saved = SavedCase(case, right(case), pins={PLANTED: Pin("1", behave(case))})
    entries = list(measured([Entry("union", "", (saved,))], [], Judge(target)))
    assert [f.fault for f in check(case_of("[]", "array"), target, entries, ()).findings] == [
        "union"
    ]
    assert "invoke" not in entries[0].patterns[0].needs[0].text[0]


def test_another_character_with_the_same_symptom_is_new(engines):
    entry = filed(engines, BRACKETS, {"<": "x"})
    edited = drops_keys(lambda key: key.startswith("$") or "<" in key)
    assert faults(engines, edited, {"$filter": 1}, entry) == [None]
    assert set(faults(engines, edited, {"$filter": 1, "<b": 2}, entry)) == {None}


def test_the_same_character_with_another_symptom_is_new(engines):
    entry = filed(engines, BRACKETS, {"<": "x"})

    def loses_the_call(case):
        return right(case) if BRACKETS(case) == right(case) else Result()

    assert faults(engines, loses_the_call, {"a<b": 1}, entry) == [None]


def test_a_lesser_fault_that_stands_by_gets_no_pattern(engines):
    def behave(case):
        return replace(BRACKETS(case), content=right(case).content.replace("!", ""))

    case = written({"<": "x"}, content="x!x")
    saved = SavedCase(case, right(case), pins={PLANTED: Pin("1", behave(case))})
    (entry,) = measured([Entry("filed", "", (saved,))], [], judge_of(engines, behave))
    assert {need.parts for pattern in entry.patterns for need in pattern.needs} == {("key",)}


def test_cuts_that_spoil_any_text_add_no_characters_to_a_pattern(engines):
    def behave(case):
        return drops_keys(lambda key: case.chunks[2:] or ("<" in key and case.chunks[1:]))(case)

    case = written({"<": "x"})
    case = replace(case, chunks=(case.text[:2], case.text[2:]))
    saved = SavedCase(case, right(case), pins={PLANTED: Pin("1", behave(case))})
    (entry,) = measured([Entry("filed", "", (saved,))], [], judge_of(engines, behave))
    assert {need.text for p in entry.patterns for need in p.needs if need.text} == {(("<",),)}


def test_a_pattern_leaves_the_case_of_another_entry_to_it(engines):
    first = filed(engines, BRACKETS, {">": "x"}, "closing")
    first = replace(first, patterns=())
    second = filed(engines, BRACKETS, {"<": "x"}, "opening", [first])
    assert faults(engines, BRACKETS, {"a>": 1}, second) == [None]


def test_a_pin_without_a_pattern_gets_one_on_first_use(engines):
    entry = replace(filed(engines, BRACKETS, {"<": "x"}), patterns=())
    assert faults(engines, BRACKETS, {"a>b": 1}, entry) == ["filed"]


def test_what_the_pinned_release_gets_right_is_never_known(engines):
    entry = replace(filed(engines, BRACKETS, {"<": "x"}), path=store.SHIPPED / "filed.json")
    head = among(engines, Planted(BRACKETS))
    arguments = {"a<b": 1}

    def beside(release, entry):
        both = copy.copy(head)
        both.base = among(engines, Planted(release))
        return [f.fault for f in check(written(arguments), both, [entry], ()).findings]

    assert beside(BRACKETS, entry) == ["filed"]
    assert beside(right, entry) == [None]
    assert beside(right, replace(entry, path=None)) == ["filed"], "a user's own fault stays known"


def test_a_fix_that_lays_an_old_fault_bare_raises_no_alarm(engines):
    entry = replace(filed(engines, BRACKETS, {"<": "x"}), path=store.SHIPPED / "filed.json")
    both = among(engines, Planted(BRACKETS))
    both.base = among(engines, Planted(lambda c: Result() if "!" in c.text else BRACKETS(c)))
    findings = check(written({"a<b": "!"}), both, [entry], ()).findings
    assert [finding.fault for finding in findings] == ["filed"]


def test_refresh_tells_what_is_fixed_changed_and_added(engines):
    def on(**by_family):
        return lambda case: by_family.get(case.family, right)(case)

    before = on(deepseek_v4=BRACKETS, deepseek_v3_2=BRACKETS)
    after = on(deepseek_v4=drops_keys(lambda key: "<" in key), deepseek_v41=BRACKETS)
    entry = filed(engines, before, {"<": "x"})
    (same,) = refresh([entry], [entry], judge_of(engines, before))
    assert (same.entry, same.fixed, same.changed, same.added) == (entry, [], [], [])
    (moved,) = refresh([entry], [entry], judge_of(engines, after))
    assert moved.fixed == [("deepseek_v3_2", PLANTED)]
    assert moved.changed == [("deepseek_v4", PLANTED)]
    assert moved.added == [("deepseek_v41", PLANTED)]
    assert faults(engines, BRACKETS, {">": 1}, moved.entry) == [None]


def test_a_pattern_is_read_as_it_was_written(engines):
    entry = filed(engines, BRACKETS, {"<": "x"})
    assert Entry.from_json(exact_json.loads(exact_json.dumps(entry.to_json()))) == entry


def test_an_example_repeats_neither_a_saved_case_nor_tools_that_do_not_matter():
    saved, plain, nested = written({"<": 1}), written({">": 1}), written({">": [1]})
    bare = written({}, schema={"type": "object", "properties": {}})
    rooted = written({}, schema={"anyOf": [{}]})
    pattern = Pattern((), frozenset(), examples=(saved, bare, plain, nested, rooted))
    data = pattern.to_json([saved])
    assert data["examples"][0] == 0
    tools = [example.get("tools") for example in data["examples"][1:]]
    members = nested.tools[0].parameters["properties"]
    assert tools == [None, {"f": {">": "integer"}}, {"f": members}, [rooted.tools[0].to_json()]]
    assert Pattern.from_json(data, [saved]) == pattern
    with pytest.raises(UsageError, match=r"cases\[0\]"):
        Pattern.from_json(data, [])


@pytest.mark.parametrize(
    ("need", "problem"),
    [({}, "either"), ({"in": ["keys"], "text": [["<"]]}, "keys"), ({"has": "null"}, "has")],
)
def test_a_malformed_need_is_named(need, problem):
    with pytest.raises(UsageError, match=problem):
        Pattern.from_json({"needs": [need], "wrong": [], "on": {}, "examples": []})


def test_a_patterns_text_is_never_a_regular_expression(engines):
    entry = filed(engines, BRACKETS, {"<": "x"})
    dotted = replace(entry.patterns[0], needs=(Need(parts=("key",), text=((".*", "("),)),))
    entry = replace(entry, cases=(replace(entry.cases[0], pins={}),), patterns=(dotted,))
    assert faults(engines, BRACKETS, {"a<": 1}, entry) == [None]


def test_an_example_that_another_one_generates_is_not_kept():
    first, same, other = written({"<": 1}), written({"<": 1}, "hermes"), written({">": 1}, "hermes")
    places = frozenset({("deepseek_v4", PLANTED), ("hermes", PLANTED)})
    pattern = Pattern((), frozenset(), places=places, examples=(first, same, other))
    assert without_repeats(pattern).examples == (first, other)


def test_a_route_of_another_family_is_known_only_where_the_fault_is_open(engines):
    behave = drops_keys(lambda key: bool({"<", "é"} & set(key)))
    own = filed(engines, BRACKETS, {"<": "x"})
    (here,) = own.patterns
    there = Pattern(
        (Need(parts=("key",), text=(("é",),)),), here.wrong, frozenset({("glm47", PLANTED)})
    )
    entry = replace(own, patterns=(here, there), path=store.SHIPPED / "filed.json")
    assert faults(engines, behave, {"é": 1}, replace(entry, patterns=(here,))) == [None]
    assert faults(engines, behave, {"é": 1}, entry) == ["filed"]
    assert faults(engines, behave, {"é": 1}, entry, family="hermes") == [None]
    assert faults(engines, behave, {"é": 1}, replace(entry, path=None)) == [None]
    later = Planted(behave, replace(Planted(behave).about, version="2"))
    assert not check(written({"é": 1}), among(engines, later), [entry], ()).findings[0].fault


def test_on_the_pinned_release_a_faults_text_may_stand_anywhere(engines):
    def cuts(at):
        return with_values(lambda v: v.replace("<", "") if isinstance(v, str) and at(v) else v)

    entry = filed(engines, cuts(lambda v: v.endswith("<")), {"a": "x<"})
    shipped, also = (
        replace(entry, path=store.SHIPPED / "filed.json"),
        cuts(lambda v: v[:-1].count("<")),
    )
    assert faults(engines, also, {"a": "<x"}, shipped) == ["filed"]
    assert faults(engines, also, {"a": "<x"}, entry) == [None]


def test_on_the_pinned_release_one_of_several_texts_may_stand_in_a_key(engines):
    def behave(case):
        return Result() if "#" in case.text and "!" in case.text else right(case)

    entry = filed(engines, behave, {"a": "#", "b": "!"})
    shipped = replace(entry, path=store.SHIPPED / "filed.json")
    assert faults(engines, behave, {"#": "!"}, shipped) == ["filed"]
    assert faults(engines, behave, {"#": "!"}, entry) == [None]


def test_a_trait_alone_is_no_route_to_another_family(engines):
    own = filed(engines, BRACKETS, {"<": "x"})
    (here,) = own.patterns
    there = Pattern((Need(("odd-key",)),), here.wrong, frozenset({("glm47", PLANTED)}))
    entry = replace(own, patterns=(here, there), path=store.SHIPPED / "filed.json")
    assert faults(engines, drops_keys(lambda key: "$" in key), {"$a": 1}, entry) == [None]


@pytest.mark.parametrize(("formats", "is_known"), [(3, False), (4, True)])
def test_slowness_that_is_filed_on_enough_formats_is_known_on_the_others(
    engines, formats, is_known
):
    families = ["hermes", "glm47", "gemma4", "kimi_k2"][:formats]
    pins = {"mine": Pin("1", Result())}
    cases = (SavedCase(written({"a": "x"}, name), Result(), None, pins, True) for name in families)
    known = KnownFaults([Entry("slow", "", tuple(cases))], Judge(engines))
    assert known.slow("hermes", "mine")
    assert bool(known.slow("mistral", "mine")) == is_known
    assert not known.slow("mistral", "other")


def test_a_long_stream_that_times_out_is_the_known_slow_one_and_a_hang_is_not(engines):
    short, long = (written({"a": "x " * size}) for size in (2, 200))
    short, long = (replace(case, chunks=tuple(case.text)) for case in (short, long))
    short = replace(short, chunks=(short.text[:-1], short.text[-1]))
    saved = SavedCase(short, right(short), pins={PLANTED: Pin("1", right(short))}, slow=True)

    def named(case, hangs):
        parser = Planted(lambda c: Failure("timeout", "too slow") if hangs(c) else right(c))
        checked = check(case, among(engines, parser), [Entry("slow", "", (saved,))], ())
        return [finding.fault for finding in checked.findings]

    assert named(long, lambda case: len(case.chunks) > 1) == ["slow"]
    huge = written({"a": "x " * 20_000})
    huge = replace(huge, chunks=split(huge.text, range(1000, 30_000, 1000)))
    assert named(huge, lambda case: len(case.chunks) > 1) == ["slow"]
    assert named(long, lambda case: True) == [None]
    assert named(short, lambda case: len(case.chunks) > 1) == [None]


@pytest.mark.parametrize(
    ("filed_at", "met_at", "fault"),
    [
        ("parsers-1.0.0/src/xml.rs:43:17", "parsers-1.0.0/src/xml.rs:43:17", "filed"),
        ("parsers-1.0.0/src/xml.rs:43:17", "parsers-1.0.0/src/xml.rs:44:17", None),
        ("parsers-1.0.0/src/xml.rs:43:17", "parsers-1.0.1/src/xml.rs:43:17", None),
        ("library/core/src/str/mod.rs:9:5", "library/core/src/str/mod.rs:9:5", None),
    ],
)
def test_a_panic_is_known_by_its_line_in_a_release(engines, filed_at, met_at, fault):
    def behave(case):
        sites = (site for text, site in (("$", filed_at), ("%", met_at)) if text in case.text)
        return next((Failure("crash", f"panicked at {s}:\noops") for s in sites), right(case))

    entry = filed(engines, behave, {"$": "x"})
    assert faults(engines, behave, {"a": "x%%x"}, entry) == [fault]


def test_a_lost_call_to_an_unknown_tool_needs_no_odd_text(engines):
    def behave(case):
        return replace(right(case), calls=tuple(c for c in right(case).calls if case.tool(c.name)))

    case = written({"a": "x"})
    case = replace(case, chunks=(case.text.replace('"f"', '"g h"'),))
    saved = SavedCase(case, right(case), pins={PLANTED: Pin("1", behave(case))})
    (entry,) = measured([Entry("filed", "", (saved,))], [], judge_of(engines, behave))
    assert [pattern.needs for pattern in entry.patterns] == [(Need(("unknown-tool",)),)]


def test_a_fault_of_any_text_adds_no_characters_to_a_pattern(engines):
    def behave(case):
        return BRACKETS(case) if '"<' in case.text else with_values(lambda _: "y")(case)

    (pattern,) = filed(engines, behave, {"<": "x"}).patterns
    assert [need.text for need in pattern.needs] == [(("<",),)]


def test_a_fault_of_every_wide_character_takes_the_wide_spaces_too(engines):
    narrow = drops_keys(lambda key: not key.isascii())
    entry = filed(engines, narrow, {"xéx": "x"})
    assert faults(engines, narrow, {"x\u3000x": 1}, entry) == ["filed"]


def test_a_new_finding_never_shows_a_case_that_is_known(engines):
    closer = FAMILIES["deepseek_v4"].markers["block-closer"]

    def cuts(at):
        return with_values(lambda v: v.replace(closer, "") if isinstance(v, str) and at(v) else v)

    def behave(case):
        is_spoiled = case.text.count(closer) > 1 and "!" in case.text
        return Result() if is_spoiled else cuts(lambda v: True)(case)

    entry = filed(engines, cuts(lambda v: v == closer), {"a": closer})
    elsewhere = replace(entry.patterns[0].needs[0], parts=("nested-value",))
    there = replace(entry.patterns[0], needs=(elsewhere,))
    entry = replace(entry, cases=(), patterns=(there,), path=store.SHIPPED / "filed.json")
    target = among(engines, Planted(behave))
    target.base = target

    def known(case):
        return check(case, target, [entry], ()).findings

    for finding in known(written({"a": closer, "b": "!"})):
        assert finding.fault == known(finding.case)[0].fault == "filed"


@pytest.mark.parametrize(
    ("routes", "core"),
    [
        (["enum ref", "enum all-of"], "enum"),
        (["enum ref", "enum ref forced-call"], "enum ref"),
        (["unusual-framing null", "unusual-framing boolean"], "unusual-framing null"),
        (["unusual-framing null chunked"] * 2, "unusual-framing null chunked"),
        (["unusual-framing null ref", "unusual-framing null"], "unusual-framing null"),
    ],
)
def test_a_pattern_loses_only_a_trait_that_another_route_does_without(routes, core):
    wrong = frozenset({"calls/lost-call"})
    evidence = [Pattern(tuple(Need((name,)) for name in r.split()), wrong) for r in routes]
    (pattern,) = joined(evidence[:1], evidence, lambda *_: set())
    assert [need.has[0] for need in pattern.needs] == core.split()


def test_a_text_that_needs_reasoning_keeps_that_need():
    needs = (Need(parts=("value",), text=(("<",),)), Need(("reasoning",)), Need(("several-keys",)))
    route = Pattern(needs, frozenset({"calls/lost-call"}))
    assert joined([route], [route], lambda *_: set())[0].needs == needs[:2]


def test_a_known_fault_is_known_in_prose_between_calls(engines):
    def behave(case):
        return Result() if "#" in right(case).content and right(case).calls else right(case)

    plain, case = written({"a": "x"}), written({"a": "x"}, content="#")
    saved = SavedCase(case, right(case), pins={PLANTED: Pin("1", Result())})
    entries = list(measured([Entry("filed", "", (saved,))], (), judge_of(engines, behave)))
    between = replace(plain, chunks=(f"{plain.text}#{plain.text}",))
    checked = check(between, among(engines, Planted(behave)), entries, ())
    assert [finding.fault for finding in checked.findings] == ["filed"]


def test_a_case_that_shrinking_leaves_unfinished_may_still_be_known(engines, monkeypatch):
    def cuts(at):
        return with_values(lambda v: v.replace("<", "") if isinstance(v, str) and at(v) else v)

    entry = filed(engines, cuts(lambda v: v.endswith("<")), {"a": "x<"})
    shipped, anywhere = replace(entry, path=store.SHIPPED / "filed.json"), cuts(lambda _: True)
    monkeypatch.setattr(reducer, "MOST_TRIALS", 0)
    assert faults(engines, anywhere, {"a": "one <two", "b": 1}, shipped) == ["filed"]


@pytest.mark.parametrize(("marker", "fault"), [("<think>", "filed"), ("#", None)])
def test_a_known_marker_explains_chunking_in_text_that_is_ambiguous_elsewhere(
    engines, marker, fault
):
    def behave(case):
        spoils = "#" in case.text or "<think>" in case.text
        return Result() if spoils and len(case.chunks) > 1 else right(case)

    def cut(case):
        return replace(case, chunks=(case.text[:-12], case.text[-12:]))

    case = cut(written({"a": "<think>"}, "glm47"))
    saved = SavedCase(case, right(case), pins={PLANTED: Pin("1", Result())})
    entries = list(measured([Entry("filed", "", (saved,))], (), judge_of(engines, behave)))
    schema = {"properties": {"a": {"type": "string"}, "b": {}}}
    ambiguous = cut(written({"a": marker, "b": 1}, "glm47", schema=schema))
    ambiguous = replace(ambiguous, chunks=(f"</arg_key>{ambiguous.chunks[0]}", ambiguous.chunks[1]))
    findings = check(ambiguous, among(engines, Planted(behave)), entries, ()).findings
    assert {(f.property, f.fault) for f in findings} == {("chunking", fault)}


def test_a_number_with_a_leading_zero_stands_for_all_of_them(engines):
    def behave(case):
        return with_values(lambda v: int(v) if re.fullmatch(r"-?0\d+", str(v)) else v)(case)

    entry = filed(engines, behave, {"a": "07"})
    assert faults(engines, behave, {"a": "004"}, entry) == ["filed"]


def test_a_marker_of_the_pinned_release_goes_wrong_in_any_way_at_any_depth(engines):
    closer = FAMILIES["deepseek_v4"].markers["block-closer"]

    def cuts(case):
        return with_values(lambda v: "" if v == closer else v)(case)

    def behave(case):
        return Result() if f'["{closer}' in case.text else cuts(case)

    entry = filed(engines, cuts, {"a": closer})
    (pattern,) = entry.patterns
    at_the_top = replace(pattern, needs=(replace(pattern.needs[0], parts=("value",)),))
    entry = replace(entry, patterns=(at_the_top,))
    shipped = replace(entry, path=store.SHIPPED / "filed.json")
    assert faults(engines, behave, {"a": [closer]}, shipped) == ["filed"]
    assert faults(engines, behave, {"a": [closer]}, entry) == [None]
