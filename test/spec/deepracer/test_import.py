"""DeepRacer's settings files."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.command import tournament
from support.damage import damaged

from tournament_worker.base.errors import InputError
from tournament_worker.base.parsing.yaml_text import dump_yaml
from tournament_worker.competition.progress import compete
from tournament_worker.spec.container import job_from_environment
from tournament_worker.spec.deepracer.shell_variables import read_variables
from tournament_worker.spec.reader import import_settings, read_tournament

RUN_ENV = """\
DR_LOCAL_S3_BUCKET=club
DR_WORLD_NAME=oval
DR_CAR_NAME="Ada's car"
DR_DISPLAY_NAME=$DR_CAR_NAME
DR_LOCAL_S3_MODEL_PREFIX=models/${DR_WORLD_NAME}-1
DR_LOCAL_S3_METRICS_PREFIX=$DR_LOCAL_S3_MODEL_PREFIX/metrics
DR_EVAL_OPP_S3_MODEL_PREFIX=rival
DR_OA_OBJECT_POSITIONS="0.25, -1;0.5,1"
DR_H2B_NUMBER_OF_BOT_CARS=3
DR_H2B_IS_LANE_CHANGE=True
DR_H2B_UPPER_LANE_CHANGE_TIME=4.5
"""
ROBOMAKER_ENV = """\
AWS_SECRET_ACCESS_KEY=hunter2
export WORLD_NAME=oval
ROS_AWS_REGION=us-east-1
STAMP=`date`
MODEL_S3_BUCKET=club
MODEL_S3_PREFIX=models/ada/
DISPLAY_N=:0
"""
EVALUATION = """\
WORLD_NAME: oval
MODEL_S3_BUCKET: club
MODEL_S3_PREFIX: models/ada/
"""
OLD_TOURNAMENT = """\
WORLD_NAME: oval
RACE_TYPE: HEAD_TO_MODEL
NUMBER_OF_TRIALS: '1'
MODEL_S3_BUCKET: &buckets [club, club, club, club]
MODEL_S3_PREFIX: [a, b, c, d]
METRICS_S3_BUCKET: *buckets
METRICS_S3_PREFIX: [a/m, b/m, c/m, d/m]
DISPLAY_NAME: [no, 007, Ада, D]
"""


@pytest.fixture
def read(tmp_path):
    """Also checks that importing a file gives what running it does."""

    def read(content):
        path, imported = tmp_path / "job", tmp_path / "imported.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        direct = read_tournament(str(path))
        imported.write_text(dump_yaml(import_settings(str(path))))
        assert read_tournament(str(imported)) == direct
        return direct

    return read


@pytest.mark.parametrize(
    ("name", "track", "laps", "continuous", "resets", "penalty_s", "checkpoint"),
    [
        ("drfc_template.run.env", "reinvent_base", 3, True, 100, 5, "last"),
        ("on_the_spot.run.env", "reInvent2019_track", 3, True, 0, 5, "last"),
        ("eval_params_console.yaml", "AmericasGeneratedInclStart", 5, False, 0, 2, "best"),
        (
            "eval_params_community_race.yaml",
            "AmericasGeneratedInclStart",
            3,
            True,
            10000,
            3,
            "best",
        ),
    ],
)
def test_real_files(
    shared, read, caplog, monkeypatch, name, track, laps, continuous, resets, penalty_s, checkpoint
):
    monkeypatch.setenv("DR_LOCAL_S3_BUCKET", "example-bucket")
    cup = read((shared / "config" / name).read_bytes())
    race, (entry,) = cup.race, cup.entrants
    assert (cup.track, race.laps, race.continuous) == ((track,), laps, continuous)
    assert (race.max_resets, race.off_track_penalty_s) == (resets, penalty_s)
    assert (race.obstacles.number, race.bots.number, entry.checkpoint) == (0, 0, checkpoint)
    assert entry.model.startswith("s3://example-bucket/")
    assert all("S3_KMS_CMK_ARN is 'REPLACED'" in message for message in caplog.messages)


def test_a_jobs_key_and_region_are_kept(read, caplog):
    key = "arn:aws:kms:eu-west-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab"
    job = read(f"{EVALUATION}S3_KMS_CMK_ARN: {key}\nAWS_REGION: eu-west-1\n").deepracer
    assert (job.kms_key, job.region, caplog.text) == (key, "eu-west-1", "")
    assert read(f"{EVALUATION}S3_KMS_CMK_ARN: REMOVED\nAWS_REGION: us-east-1\n").deepracer is None
    assert "is no key's ARN" in caplog.text


def test_a_time_trial(read):
    cup = read(RUN_ENV)
    (entry,), (outputs,) = cup.entrants, cup.deepracer.outputs
    assert (entry.name, entry.model) == ("Ada's car", "s3://club/models/oval-1")
    assert (cup.race.laps, cup.race.obstacles.number, cup.race.bots.number) == (5, 0, 0)
    assert outputs.simtrace == "s3://club/models/oval-1/evaluation-{time}"
    assert outputs.metrics == "s3://club/models/oval-1/metrics/evaluation/evaluation-{time}.json"
    assert (outputs.video, cup.video) == (None, "none")


def test_race_types(read):
    boxes = read(RUN_ENV + "DR_RACE_TYPE=OBJECT_AVOIDANCE").race.obstacles
    assert [(box.at, box.lane) for box in boxes.positions] == [(0.25, "outer"), (0.5, "inner")]
    bots = read(RUN_ENV + "DR_RACE_TYPE=head_to_bot").race.bots
    assert (bots.count, bots.lane_change, bots.lane_change_after_s) == (3, True, (3, 4.5))
    duel = read(RUN_ENV + "DR_RACE_TYPE=HEAD_TO_MODEL\nDR_EVAL_SAVE_MP4=True")
    assert [entry.name for entry in duel.entrants] == ["Ada's car", "rival"]
    assert duel.deepracer.outputs[1].video == "s3://club/rival/mp4"
    assert (duel.stages[0].format, duel.views) == ("grand_prix", ("pip", "chase", "top"))


@pytest.mark.parametrize(("grid", "kind"), [("cab", "F1"), ("ba", "HEAD_TO_MODEL")])
def test_an_evaluation_is_one_race_in_the_listed_order(read, grid, kind):
    cup = read(EVALUATION.replace("models/ada/", str(list(grid))) + f"RACE_TYPE: {kind}")
    progress = compete(cup, sorted(grid), {})
    assert ([heat.names for heat in progress.fixtures], progress.expected_heats) == ([(*grid,)], 1)


def test_the_old_tournament_pairs_neighbours(read):
    names = [f"car{number}" for number in range(8)]
    lists = f"MODEL_S3_PREFIX: {names}\nMETRICS_S3_PREFIX: {names}"
    cup = read(f"WORLD_NAME: oval\nMODEL_S3_BUCKET: club\n{lists}")
    matches = compete(cup, names, {}).stages[0].matches
    assert [name for match in matches for name in match.names] == names
    cup = read(OLD_TOURNAMENT)
    assert [entry.name for entry in cup.entrants] == ["no", "007", "Ада", "D"]
    assert cup.deepracer.outputs[1].metrics == "s3://club/b/m/{uuid}/evaluation_metrics.json"


def test_rarer_keys(read):
    cup = read(
        EVALUATION + "track_direction_clockwise: 'TRUE'\nPARK_POSITIONS: ['1,2', [3, 4]]\n"
        "START_POS_OFFSET: 0,5\nEVAL_CHECKPOINT: newest\nMP4_S3_BUCKET: []\ntrack_dir: routes"
    )
    assert (cup.track, cup.track_dir, cup.entrants[0].checkpoint) == (
        ("oval_cw",),
        "routes",
        "newest",
    )
    assert (cup.race.park_positions, cup.race.grid_gap_m) == (((1, 2), (3, 4)), 0.5)


def test_a_direction_is_added_to_the_track_only_once(read):
    text = EVALUATION.replace("oval", "wide_ccw") + "TRACK_DIRECTION_CLOCKWISE: 'false'"
    assert read(text).track == ("wide_ccw",)


def test_the_environment_may_name_the_model_but_sets_no_rule(read, monkeypatch):
    monkeypatch.setenv("DR_LOCAL_S3_MODEL_PREFIX", "ada")
    monkeypatch.setenv("DR_EVAL_NUMBER_OF_TRIALS", "1")
    cup = read("DR_LOCAL_S3_BUCKET=club\nDR_WORLD_NAME=oval")
    assert (cup.entrants[0].model, cup.race.laps) == ("s3://club/ada", 5)


@pytest.mark.parametrize(
    ("text", "race"),
    [
        (EVALUATION + "ENABLE_MERCY_RESET: true", {"mercy_resets": 3, "reset_ahead_m": 1}),
        (
            EVALUATION + "ENABLE_MERCY_RESET: true\nMAX_RESETS_AFTER_CRASH: 2\nRESET_AHEAD_DIST: 2",
            {"mercy_resets": 2, "reset_ahead_m": 2},
        ),
        (EVALUATION + "MAX_RESETS_AFTER_CRASH: 2", {"mercy_resets": None}),
        (EVALUATION + "NUMBER_OF_REVERSE_COUNTS: '5'", {"reverse_steps": 5}),
        (EVALUATION + "START_POS_OFFSET: 3", {"grid_gap_m": 1}),
        (EVALUATION + "DONE_CONDITION: Any", {"done_condition": "any"}),
        (RUN_ENV + "DR_ENABLE_MERCY_RESET=True", {"mercy_resets": 3}),
        (RUN_ENV + "DR_EVAL_NUMBER_OF_RESETS=20", {"max_resets": 20}),
        ("My settings\nset -a\n" + RUN_ENV + "export DR_WORLD_NAME", {"laps": 5}),
        (
            RUN_ENV + "DR_TRAIN_REVERSE_DIRECTION=True\nDR_EVAL_RTF=1\nDR_LOCAL_S3_LOGS_BUCKET=a",
            {"reverse": False},
        ),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_settings_are_honoured_without_a_word(read, caplog, text, race):
    assert read(text).race.model_dump(include=set(race)) == race
    assert not caplog.text


def test_a_run_env_may_name_a_checkpoint_and_a_direction(read):
    cup = read(RUN_ENV + "DR_EVAL_CHECKPOINT=12\nDR_TRACK_DIRECTION_CLOCKWISE=True")
    assert (cup.entrants[0].checkpoint, cup.track) == ("12", ("oval_cw",))


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (EVALUATION + "SOMETHING_NEW: 2", "SOMETHING_NEW is not known"),
        (EVALUATION + "S3_ENDPOINT_URL: http://127.0.0.1:9000", "set AWS_ENDPOINT_URL="),
        (OLD_TOURNAMENT.replace("007", "no"), "who races as 'no (2)'"),
        (RUN_ENV + "DR_EVAL_COLLISION_PENALTY=3", "DeepRacer-for-Cloud ignores it"),
        ("DR_WORLD_NAME=oval", "DR_LOCAL_S3_MODEL_PREFIX is not set"),
        (RUN_ENV + "DR_WORLD_NAME=kidney", "duplicate of line 2"),
        (RUN_ENV.replace("DR_LOCAL_S3_BUCKET=club", ""), "the bucket is 'bucket'"),
    ],
    ids=lambda value: value[-30:],
)
def test_warnings(read, caplog, text, warning):
    read(text)
    assert warning in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EVALUATION + "NUMBER_OF_TRIALS: many", "line 4: NUMBER_OF_TRIALS is 'many'"),
        (EVALUATION + "world_name: b", "world_name is a duplicate of WORLD_NAME"),
        (EVALUATION + "RACE_TYPE: DRAG", "RACE_TYPE is 'DRAG'"),
        (EVALUATION + "OBJECT_POSITIONS: ['0,5,1']", "fraction,lane"),
        (EVALUATION + "OBJECT_POSITIONS: ['50,1']", "line 4: OBJECT_POSITIONS is 50"),
        (EVALUATION + "JOB_TYPE: TRAINING", "line 4: JOB_TYPE is that of a training job"),
        (EVALUATION + "NUMBER_OF_OBSTACLES: 1\nOBSTACLE_TYPE: amazon_box_obstacle", "plain box"),
        (EVALUATION + "MODEL_METADATA_FILE_S3_KEY: other.json", "in its own model folder"),
        (EVALUATION + "RESET_BEHIND_DIST: 0.1", "line 4: RESET_BEHIND_DIST is 0.1"),
        (EVALUATION + "NUMBER_OF_TRAILS: 2", "Did you mean NUMBER_OF_TRIALS?"),
        (EVALUATION + "NUMBER_OF_TRIALS:", "line 4: NUMBER_OF_TRIALS is empty"),
        (EVALUATION + "DONE_CONDITION: al", "must be all or any"),
        (EVALUATION.replace("models/ada/", str(list("abcdefghi"))), "a race has at most 8"),
        (RUN_ENV + "DR_ENABLE_DOMAIN_RANDOMIZATION=True", "RANDOMIZATION cannot be honoured"),
        (RUN_ENV + "DR_ENABLE_DOMAIN_RANDOMISATION=True", "Did you mean DR_ENABLE_DOMAIN_RANDOMIZ"),
        (RUN_ENV + "DR_EVAL_NUMBER_OF_TRAILS=3", "Did you mean DR_EVAL_NUMBER_OF_TRIALS?"),
        (RUN_ENV + "EVAL_NUMBER_OF_TRIALS=3", "Did you mean DR_EVAL_NUMBER_OF_TRIALS?"),
        (RUN_ENV + "DR_EVAL_NUMBER_OF_CRASHES=3", "CRASHES is not known. Remove it"),
        (RUN_ENV + "DR_H2B_NUMBER_OF_OBSTACLES=3", "OBSTACLES is not known. Remove it"),
        (EVALUATION + "NUMBER_OF_RETRIES: 3", "RETRIES is not known. Remove it"),
        (ROBOMAKER_ENV + "NUMBER_OF_TRAILS=3", "Did you mean NUMBER_OF_TRIALS?"),
        (ROBOMAKER_ENV + "NUMBER_OF_TRIALS=$(nproc)", "line 8: NUMBER_OF_TRIALS needs a shell"),
        (ROBOMAKER_ENV + "NUMBER_OF_TRIALS=$LAPS", "uses $LAPS"),
        (ROBOMAKER_ENV + "NUMBER_OF_TRIALS 3", "NUMBER_OF_TRIALS is not set as NAME="),
        (ROBOMAKER_ENV + "A=1 NUMBER_OF_TRIALS=3", "a line of its own"),
        ("WORLD_NAME=oval", "MODEL_S3_BUCKET is missing"),
        ("MINIO_ACCESS_KEY=a\nGPU=1", "holds NAME=VALUE lines, but no DeepRacer job"),
        ("DR_CLOUD=local\nDR_LOCAL_S3_BUCKET=club", "is a system.env"),
        (RUN_ENV + "DR_EVAL_LAPS=3", "line 12: DR_EVAL_LAPS is not known"),
        (RUN_ENV + "DR_EVAL_MAX_RESETS 100", "line 12: DR_EVAL_MAX_RESETS is not set as NAME="),
        (RUN_ENV + "DR_EVAL_MAX_RESETS: 100", "line 12: DR_EVAL_MAX_RESETS is not set as NAME="),
        (RUN_ENV + "DR_EVAL_MAX_RESETS=", "line 12: DR_EVAL_MAX_RESETS is empty"),
        (RUN_ENV + "DR_EVAL_MAX_RESETS=$MISSING", "uses $MISSING"),
        (RUN_ENV + "DR_EVAL_MAX_RESETS=3\nDR_NUMBER_OF_RESETS=4", "disagrees with DR_EVAL_MAX"),
        (RUN_ENV + "DR_EVAL_ENABLE_RESETS=True", "Write DR_EVAL_MAX_RESETS=10000"),
        (RUN_ENV + "export DR_EVAL_MAX_RESETS 100", "DR_EVAL_MAX_RESETS is not set as NAME="),
        (RUN_ENV + "DR-EVAL-MAX-RESETS=7", "DR-EVAL-MAX-RESETS is not set as NAME="),
        (RUN_ENV + "DR_TRIALS=7", "line 12: DR_TRIALS is not known"),
        (RUN_ENV + "DR_CAR_COLOR=Red; DR_EVAL_MAX_RESETS=9", "a line of its own"),
        (EVALUATION + "MAX_RESETS: 100", "line 4: MAX_RESETS is not known"),
        (EVALUATION + "REVERSE_DIRECTION: true", "line 4: REVERSE_DIRECTION is not known"),
        (RUN_ENV + "source ./race.env", "line 12 needs a shell"),
        (RUN_ENV.replace("=oval", "="), "line 2: DR_WORLD_NAME is missing or empty"),
        ("DR_LOCAL_S3_BUCKET=club", "DR_WORLD_NAME is missing or empty"),
        ("WORLD_NAME: oval", "MODEL_S3_BUCKET is missing"),
        (OLD_TOURNAMENT.replace(", D]", "]"), "DISPLAY_NAME has 3 items for 4 models"),
        (RUN_ENV + "DR_EVAL_NUMBER_OF_TRIALS=0", "line 12: DR_EVAL_NUMBER_OF_TRIALS is 0"),
        (RUN_ENV + "A=$(date)\nDR_WORLD_NAME=$A", "line 13: DR_WORLD_NAME needs a shell"),
        (RUN_ENV + 'DR_WORLD_NAME="oval', "not closed"),
        (RUN_ENV + "A=xx\n" + "A=$A$A\n" * 40, "limit of 10,000 characters"),
    ],
    ids=lambda value: value[-30:],
)
def test_refusals_name_the_users_key(read, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("$A/${A}_$A-1", "a/a_a-1"),
        ("'$A # b'", "$A # b"),
        ('"$A # \\"b\\" \\n"  # comment', 'a # "b" \\n'),
        ("a#1 # comment", "a#1"),
        ("\\$A", "$A"),
        ("${EMPTY:-$A}${EMPTY-b}${UNSET-c}${A:-d}", "aca"),
        (" two words ", "two words"),
        ("5$", "5$"),
    ],
)
def test_values_mean_what_they_do_to_a_shell(written, value):
    assert read_variables(f"A=a\nEMPTY=\nexport B={written}", "-", {})["B"].value == value


def test_the_command_runs_no_shell_and_leaks_no_secret(tmp_path, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2")
    text = RUN_ENV.replace("Ada's car", "$SECRET") + "UNUSED=$(touch ran) `touch ran`\n"
    (tmp_path / "run.env").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    done = tournament("import", "run.env", "--track-dir", "routes", cwd=tmp_path)
    assert done.stdout.startswith(f"track: oval\ntrack_dir: {tmp_path}/routes\n")
    assert "$SECRET" in done.stderr
    assert "hunter2" not in done.stdout + done.stderr
    assert not (tmp_path / "ran").exists()
    (tmp_path / "cup.yaml").write_text(done.stdout)
    assert "needs no importing" in tournament("import", tmp_path / "cup.yaml", status=2).stderr


def test_the_simulators_own_variables_mean_what_they_do_in_its_yaml(read, caplog):
    expected = read(EVALUATION + "NUMBER_OF_RESETS: 20")
    assert read(ROBOMAKER_ENV + "NUMBER_OF_RESETS=20") == expected
    assert "hunter2" not in caplog.text


def test_a_file_that_serves_training_too_never_overwrites_its_metrics(read):
    places = "METRICS_S3_BUCKET=club\nMETRICS_S3_OBJECT_KEY=m.json\n"
    assert read(ROBOMAKER_ENV + places).deepracer.outputs[0].metrics == "s3://club/m.json"
    training = "NUMBER_OF_EPISODES=9\nMODEL_METADATA_FILE_S3_KEY=custom/model_metadata.json"
    assert read(ROBOMAKER_ENV + places + training) == read(EVALUATION)


def test_the_early_name_for_the_resets_leaves_the_laps_alone(read):
    race = read(RUN_ENV + "DR_EVAL_NUMBER_OF_RESETS=20").race
    assert (race.max_resets, race.laps) == (20, 5)


def test_a_container_names_its_file():
    environ = {"MODEL_S3_BUCKET": "club", "MODEL_S3_PREFIX": "job/", "S3_YAML_NAME": "cup.yaml"}
    assert job_from_environment(environ) == ("s3://club/job/cup.yaml", "s3://club/job/cup-results")
    assert job_from_environment({}) is None
    with pytest.raises(InputError, match="S3_YAML_NAME must be set"):
        job_from_environment(environ | {"S3_YAML_NAME": ""})


@pytest.mark.slow
@pytest.mark.parametrize(
    "clean",
    [
        RUN_ENV + "DR_RACE_TYPE=OBJECT_AVOIDANCE",
        RUN_ENV + "DR_RACE_TYPE=HEAD_TO_BOT",
        OLD_TOURNAMENT,
        ROBOMAKER_ENV + 'NUMBER_OF_TRIALS=2\nOBJECT_POSITIONS="0.2,1;0.5,-1"',
    ],
    ids=["obstacles", "bots", "tournament", "robomaker"],
)
@settings(max_examples=150)
@given(data=st.data())
def test_damaged_settings_are_refused_or_sound(read, clean, data):
    try:
        cup = read(data.draw(damaged(clean.encode())))
    except InputError as error:
        assert "imported.yaml" not in str(error)  # noqa: PT017
    else:
        assert all(entry.model.startswith("s3://") for entry in cup.entrants)


@pytest.mark.parametrize(
    ("content", "colours"),
    [
        (EVALUATION + "CAR_COLOR: Purple", ["#800080"]),
        (OLD_TOURNAMENT + "CAR_COLOR: [Grey, f1_car_00D2BE]", ["#808080", "#00d2be", "", ""]),
        (OLD_TOURNAMENT + "CAR_COLOR: Black", ["#000000", "", "", ""]),
        (RUN_ENV + "DR_CAR_COLOR=Red", ["#ff0000"]),
        (RUN_ENV + "DR_CAR_COLOR=$(pick)", [""]),
        (RUN_ENV + "DR_RACE_TYPE=HEAD_TO_MODEL\nDR_EVAL_OPP_CAR_COLOR=blue", ["", "#0000ff"]),
    ],
)
def test_a_cars_colour_is_honoured(read, content, colours):
    assert [entry.colour for entry in read(content).entrants] == colours


def test_an_unknown_colour_stops_no_job(read, caplog):
    assert read(RUN_ENV + "DR_CAR_COLOR=Sparkly").entrants[0].colour == ""
    assert "DR_CAR_COLOR has the unknown colour 'Sparkly'" in caplog.text
