"""Trial lists as BIDS and presentation programs write them."""

import pandas as pd
import pytest

from striate.datasets.trials import read_trial_list
from striate.errors import InputError
from striate.io.tables.id_lists import read_id_list

KNOWN = ["cat", "dog", "face"]
SHOWN = [None, "dog", "cat", None, "dog"]
FILES = ["n/a", "pets/dog.png", "pets/cat.png", "n/a", "pets/dog.png"]
TIMES = {"onset": [0, 4, 8, 9.2, 12], "duration": 3}


@pytest.fixture
def read(tmp_path):
    def read(columns, known=KNOWN):
        path = tmp_path / "events.tsv"
        pd.DataFrame(TIMES | columns).to_csv(path, sep="\t", index=False)
        return read_trial_list(str(path), known, "s", "V1")

    return read


EVENTS = {
    "stim_file": {"stim_type": "face", "stim_file": FILES, "response_time": "n/a"},
    "stim_file beside other ids": {
        "stim_id": list("abcde"),
        "stimulus": "face",
        "stim_file": FILES,
    },
    "empty cells": {"stim_file": [each.replace("n/a", "") for each in FILES]},
    "a sound": {"stim_file": ["audio/cat.wav", *FILES[1:]]},
    "an unused stim_file": {"stim_file": "n/a", "identifier": FILES},
    "any name": {"trial_type": "photo", "file_path": FILES},
    "a type that is an image's name": {"ImgType": "face", "ImgName": FILES},
    "null": {"event_type": "stimulus", "image_file": [x.replace("n/a", "null") for x in FILES]},
    "conditions": {"trial_type": ["fixation", "dog", "cat", "rest", "dog"]},
    "an id that names no image": {"stim_id": [0, 12, 11, 0, 12], "stimulus_name": FILES},
    "two columns that agree": {"name": [each or "n/a" for each in SHOWN], "path": FILES},
}


@pytest.mark.parametrize("form", EVENTS)
def test_events_give_each_trials_image(read, form):
    assert read(EVENTS[form]).shown == SHOWN


def test_times_counters_and_buttons_are_not_taken_for_numbered_images(read):
    known, numbers = [str(number) for number in range(13)], [7, 3, 9, 3, 7]
    others = {"trial": [5, 4, 3, 2, 1], "counter": range(5), "run": 1}
    expected = [str(number) for number in numbers]
    assert read(others | {"condition": numbers}, known).shown == expected
    others["button"] = [1, 2, 2, 1, 1]
    assert read(others | {"image_nr": numbers}, known).shown == expected
    assert read(others | {"shown": [f"{x}.png" for x in numbers]}, known).shown == expected
    with pytest.raises(InputError, match=r"disagree: 6 \(button\), 7 \(condition\).*'stimulus'"):
        read(others | {"condition": numbers}, known)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"stim_type": "photo"}, "no column whose values clearly name images.*stim_type"),
        ({"stim_type": "face"}, "no column whose values clearly name images"),
        ({"left": FILES, "right": FILES[::-1]}, "several columns that name images"),
        ({"stim_file": ["cross.png", *FILES[1:]]}, "without an image: 'cross.png'.*n/a"),
    ],
)
def test_events_that_leave_a_doubt_are_refused(read, columns, cause):
    with pytest.raises(InputError, match=cause):
        read(columns)


def test_a_blank_trial_has_a_run_but_needs_no_group(read):
    trials = read(
        {"stim_file": FILES, "run": [1, 1, 1, 2, 2], "group": [None, "a", "b", None, "a"]}
    )
    assert trials.runs == list("11122")
    assert trials.groups == ["", "a", "b", "", "a"]


def test_an_image_that_is_named_like_a_blank_is_an_image():
    assert read_trial_list(["blank", "n/a"], ["blank"], "s", "V1").shown == ["blank", None]


@pytest.mark.parametrize("header", ["", "stimulus\n"])
@pytest.mark.parametrize("ids", [["block", "x"], ["1", "2"], ["1.5", "0.5"]])
def test_a_list_is_read_where_the_images_are_not_known(tmp_path, header, ids):
    (path := tmp_path / "ids.txt").write_text(header + "\n".join(ids))
    _, rows, column = read_id_list(path)
    assert [row.cells[column] for row in rows] == ids
