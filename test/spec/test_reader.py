import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support.damage import damaged
from support.needs import ROOT

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.yaml_text import dump_yaml, parse_yaml, typed
from tournament_worker.spec.conditions import Conditions
from tournament_worker.spec.job import Job, JobOutputs
from tournament_worker.spec.looks import Palette
from tournament_worker.spec.race import Bots, Obstacles, Race
from tournament_worker.spec.reader import MAX_FILE_BYTES, read_tournament
from tournament_worker.spec.tournament import MAX_ENTRANTS, Tournament

LEAST = "track: oval\nentrants: [builtin:centerline]\n"
CLEAN = """\
name: Club night
seed: 7
track: [oval, kidney]
format: round_robin
repeats: 2
race:
  laps: 2
  reverse: true
  off_track_penalty_s: 2.5
  obstacles: {positions: [[0.2, outer]]}
  bots: 2
  max_resets: null
  park_positions: [[1, 2]]
conditions:
  grip: {uniform: [0.8, 1.2]}
stages:
  - {advance: 2, race: {laps: 1}}
  - {format: knockout, seeding: [Ada]}
entrants:
  - {name: Ada, model: s3://league/ada, checkpoint: best}
  - name: Pace car
    model: builtin:centerline
    options: {speed: 1.0}
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "cup.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_tournament(str(path))

    return read


def test_keys_reach_the_model(read):
    cup = read(CLEAN)
    assert (cup.name, cup.seed, cup.track) == ("Club night", 7, ("oval", "kidney"))
    assert [(stage.format, stage.repeats) for stage in cup.stages] == [
        ("round_robin", 2),
        ("knockout", 2),
    ]
    assert (cup.race.bots.count, cup.race.obstacles.positions[0].lane) == (2, "outer")
    assert cup.entrants[1].options == {"speed": 1.0}


@pytest.mark.parametrize("text", [LEAST, CLEAN])
def test_a_dump_reads_back_equal(read, text):
    cup = read(text)
    assert Tournament.model_validate(cup.model_dump(mode="json")) == cup
    assert read(dump_yaml(cup.model_dump(mode="json"))) == cup


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "# Title\n---\n\n" + CLEAN.replace("\n", "  \n\n") + "---\n",
        re.sub(r"\b(laps|race|format|seed|uniform|model):", lambda key: key[0].upper(), CLEAN),
        CLEAN.replace("round_robin", "Round-Robin").replace("off_track_p", "Off track P"),
        CLEAN.replace("true", '"True"').replace("laps: 2", "laps: '2'").replace("7", '"7"'),
        CLEAN.replace("true", "yes").replace("null", "None").replace("laps: 1", "Laps: 01"),
        CLEAN.replace("2.5", "2,5").replace("outer", "Outer"),
        CLEAN.replace("{laps: 1}", "{<<: &short {laps: 1}}") + "palette:\n",
        CLEAN.replace("repeats: 2", "seeding: &n []\nrepeats: &n 2").replace("bots: 2", "bots: *n"),
    ],
    ids=range(10),
)
def test_files_as_people_save_them(read, saved):
    assert read(saved) == read(CLEAN)


@pytest.mark.parametrize(
    "name",
    ["no", "007", "1.10", "1e3", "true", "Null", "12:30", "2024-01-01", "=", "Ада", "赛车 🏁"],
)
def test_names_stay_as_written(read, name):
    entrants = f"entrants:\n- name: {name}\n  model: {name}\n  checkpoint: {name}\n"
    cup = read(f"name: {name}\ntrack: {name}\nseeding:\n- {name}\n{entrants}")
    (entry,) = cup.entrants
    assert {cup.name, *cup.track, *cup.stages[0].seeding, entry.name, entry.model} == {name}
    assert entry.checkpoint == name
    assert read(dump_yaml(cup.model_dump(mode="json"))) == cup


@pytest.mark.slow
@given(st.text() | st.sampled_from(["no", "007", "1e3", "null", "~", "<<", "TRUE", "-.5", "a\x85"]))
def test_any_text_survives_a_dump(text):
    dumped = dump_yaml({"name": text, "small": 1e-7})
    assert typed(parse_yaml(dumped, "-")) == yaml.safe_load(dumped) == {"name": text, "small": 1e-7}


@pytest.mark.parametrize(
    "keys",
    [
        "track: a.csv\ntrack_scale: 0.1",
        "track: {path: a.csv, scale: 0.1}",
        "track: [{Path: a.csv}]\ntrack_scale: '0,1'",
    ],
)
def test_scale(read, keys):
    cup = read(f"{keys}\nentrants: models/*")
    assert (cup.track, cup.track_scale) == (("a.csv",), 0.1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LEAST + "Formt: swiss", "line 3: Formt is an unknown key. Did you mean format?"),
        (LEAST + "race: {lap: 3}", "race.lap is an unknown key. Did you mean laps?"),
        (LEAST + "laps: 3", "Did you mean race.laps?"),
        (LEAST + "race: {seed: 3}", "Did you mean seed at the top level?"),
        (LEAST + "race: {zzz: 3}", "The keys here: laps, car"),
        (LEAST + "track: kidney", "line 3: duplicate key track; it is also on line 1"),
        (LEAST + "Track: kidney", "line 3: Track is a duplicate of track on line 1"),
        (LEAST + "Format: knockot", "line 3: Format is 'knockot'; it must be one of time_trial"),
        (LEAST + "Repeats: 0", "line 3: Repeats is 0; it must be greater than or equal to 1"),
        (LEAST + "repeats: 0\nstages: [{}]", "line 3: repeats is 0"),
        (LEAST + "until: {confidence: 2}", "line 3: until.confidence is 2"),
        (LEAST + "best_of: 3", "best_of means nothing in a round_robin"),
        (LEAST + "stages:\n- {}\n- race: {laps: 0}", "line 5: stages[1].race.laps is 0"),
        (LEAST + "race:\n  Laps: true", "line 4: race.Laps is 'true'; it must be a whole number"),
        (LEAST + "race:\n  laps: 1,000", "could be 1000 or 1.000"),
        (LEAST + "race: {grid_gap_m: 1,5}", "decimal comma"),
        (LEAST + "race: {bots: -1}", "race.bots is -1"),
        (LEAST + "race: {park_positions: [[1]]}", "race.park_positions[0] has too few items"),
        (LEAST + "conditions: {grip: {uniform: [2, 1]}}", "conditions.grip: a range is"),
        (LEAST + "conditions: {grip: wet}", "conditions.grip is 'wet'; it must be a number"),
        (LEAST + "race:\n\tlaps: 1", "not tabs"),
        (LEAST + "seed:\xa01\nname: b", "non-breaking"),
        (LEAST + "name: !!python/name:os.getcwd", "tag"),
        (LEAST + "---\nname: b", "second document"),
        (LEAST + "name: *cup", "line 3: not valid YAML: found undefined alias 'cup'. Quote a"),
        (LEAST + "deepracer: {outputs: [{entrant: Bo}]}", "no entrant has that name"),
        (f"```yaml\n{LEAST}```", "Remove the lines of ```"),
        (LEAST + "```", "Remove the lines of ```"),
        ("Club night\n" + LEAST, "is a title, put # before it"),
        ("track: oval\nentrants:\n- name: Ada", "line 3: entrants[0] needs the key model"),
        ("track: oval\nentrants: []", "entrants is empty"),
        ("track: oval\nentrants: [*.py]", "Quote a pattern"),
        ("track: oval\nentrants:", "entrants is empty; it must be a list"),
        ("track:\nentrants: a", "track is empty"),
        ("entrants: a", "cup.yaml needs the key track"),
        ("track: a\nentrants: [{name: é, model: a}, {name: e\u0301, model: b}]", "duplicate name"),
        ("track: [oval, {path: a.csv, scale: 2}]\nentrants: a", "share one scale"),
        ("track: {path: a.csv, scale: -2}\nentrants: a", "track_scale is -2"),
        ("# nothing\n", "is empty"),
        ("- a list", "not a tournament file"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(read, text, message):
    with pytest.raises(InputError, match=re.escape(message)) as raised:
        read(text)
    assert "cup.yaml" in str(raised.value)
    assert "\n" not in str(raised.value)


def test_mistakes_are_reported_together(read):
    with pytest.raises(InputError, match=r"line 3: seed .*\n.*line 4: video "):
        read(LEAST + "seed: x\nvideo: some")


@pytest.mark.slow
def test_limits(read):
    laughs = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(20))
    chain = "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(100))
    for text, message in [
        ("#" * (MAX_FILE_BYTES + 1), "limit of 4 MiB"),
        ("name: " + "[" * 100_000, "deeper than the limit"),
        ("a0: &a0 x\n" + chain, "deeper than the limit"),
        ("a0: &a0 x\n" + laughs, "aliases expanded"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 100}]", "aliases expanded"),
        ("a: &a [*a]", "deeper than the limit"),
        ("- " * 100_000, "deeper than the limit"),
        (f"a: [{'1,' * 2_000_000}]", "over the limit of 200,000 values"),
        ("track: a\nentrants:\n" + "- a\n" * (MAX_ENTRANTS + 1), "limit of 2,000 items"),
    ]:
        with pytest.raises(InputError, match=message):
            read(text)


@settings(max_examples=400)
@given(damaged(CLEAN.encode()))
def test_a_damaged_file_is_refused_or_sound(read, content):
    try:
        cup = read(content)
    except InputError as error:
        assert "cup.yaml" in str(error)  # noqa: PT017
    else:
        assert read(dump_yaml(cup.model_dump(mode="json"))) == cup


ANY_VALUE = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["format", "path", "scale", "race", "at", "count"]), inner
        )
    ),
    max_leaves=4,
)


@pytest.mark.slow
@settings(max_examples=250)
@given(data=st.data())
def test_any_value_at_any_key_is_refused_or_sound(read, data):
    keys = place = read(CLEAN).model_dump(mode="json") | {"format": "swiss", "repeats": 1}
    while True:
        key = data.draw(
            st.sampled_from(list(place if isinstance(place, dict) else range(len(place))))
        )
        if not (place[key] and isinstance(place[key], dict | list) and data.draw(st.booleans())):
            break
        place = place[key]
    place[key] = data.draw(ANY_VALUE)
    try:
        cup = read(yaml.safe_dump(keys))
    except InputError as error:
        assert "cup.yaml" in str(error)  # noqa: PT017
    else:
        assert Tournament.model_validate(cup.model_dump(mode="json")) == cup


def test_the_reference_has_every_key(read):
    page = (ROOT / "docs/tournament-file.md").read_text()
    models = [Tournament, Race, Obstacles, Bots, Conditions, Palette, Job, JobOutputs]
    assert [key for model in models for key in model.model_fields if f"`{key}`" not in page] == []
    assert read(re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1]).entrants


def test_an_outputs_plan_is_named_for_what_it_is():
    with pytest.raises(InputError, match="is the plan that an output keeps"):
        read_tournament(str(ROOT / "test/fixtures/format_1/finished/tournament.yaml"))
