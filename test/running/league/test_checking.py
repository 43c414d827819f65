"""`check` passes a league's file just when `league` would race it."""

import pytest
from support.runs import write_tournament

from tournament_worker.base.errors import InputError
from tournament_worker.running.checking import check


def checked(folder, **keys):
    (folder / "in").mkdir()
    (folder / "in/ada.zip").write_bytes(b"PK\3\4 and no more")
    entrants = ["builtin:centerline", "in/*"]
    file = write_tournament(folder, entrants=entrants, format="time_trial", **keys)
    return check(str(file), "best", workers=1, allow_code=False)


@pytest.mark.slow
def test_a_broken_upload_is_left_out_with_a_message_for_its_owner(tmp_path):
    report = checked(tmp_path, season={"drop_worst": 1})
    (broken,) = (one for one in report.entrants if one.skipped)
    assert (broken.name, report.expected_heats) == ("ada", 1)
    assert "ada.zip" in broken.message


@pytest.mark.parametrize("keys", [{}, {"season": {"drop_worst": 1}, "unloadable": "refuse"}])
def test_it_is_refused_outside_a_league_or_on_request(tmp_path, keys):
    with pytest.raises(InputError, match="entrant 'ada'"):
        checked(tmp_path, **keys)


def test_the_roster_is_read(tmp_path):
    (tmp_path / "class.csv").write_text("name,id\nAda,1\nBo,1\n")
    with pytest.raises(InputError, match=r"season\.roster: .*class\.csv, line 3"):
        checked(tmp_path, season={"roster": "class.csv"})


@pytest.mark.parametrize(
    ("final", "named"),
    [
        ({"track": "kidny"}, "kidny"),
        ({"race": {"car": "cars/fast.yaml"}}, "fast.yaml"),
        ({"race": {"reward_function": "rewrad.py"}}, "rewrad.py"),
    ],
)
def test_a_later_rounds_files_are_looked_for(tmp_path, final, named):
    with pytest.raises(InputError, match=rf"season\.rounds\.final: .*{named}"):
        checked(tmp_path, season={"rounds": {"one": None, "final": final}})


@pytest.mark.slow
def test_a_later_rounds_hand_ins_need_not_be_there(tmp_path):
    final = {"track": "kidney", "entrants": ["finalists/*"]}
    assert checked(tmp_path, season={"rounds": {"final": final}}).expected_heats == 1
