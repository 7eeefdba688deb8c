"""Tables as people save them give the clean table's result, or an error that names the cause."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from striate.datasets.missing import with_nan
from striate.datasets.trials import read_response_table, read_trial_list
from striate.errors import InputError
from striate.io.stimulus_ids import pair
from striate.io.tables import rows as tables

KNOWN = ["007", "big cat", "café", "dog"]
IDS = KNOWN * 4
VALUES = np.random.default_rng(0).normal(size=(16, 6)).round(4)
FRAME = pd.DataFrame(VALUES, columns=[f"v{k}" for k in range(6)]).assign(stimulus=IDS)
FRAME = FRAME[["stimulus", *FRAME.columns[:-1]]]
CLEAN = FRAME.to_csv(index=False)
BODY = CLEAN.partition("\n")[2]


def csv(frame=FRAME, **options):
    return frame.to_csv(**{"index": False} | options)


def beside(**columns):
    return pd.concat([FRAME.iloc[:, :1], pd.DataFrame(columns), FRAME.iloc[:, 1:]], axis=1)


def with_cell(text, row=2, column=3):
    frame = FRAME.astype(object)
    frame.iloc[row, column] = text
    return csv(frame, sep=";")


@pytest.fixture
def read(tmp_path):
    def read(content, known=KNOWN, listed=False, voxels=None):
        path = tmp_path / "sub-01.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_response_table(path, None, known, listed=listed, voxels=voxels)

    return read


SAME = {
    "clean": CLEAN,
    "no header": BODY,
    "excel utf-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "excel unicode text": csv(sep="\t").encode("utf-16"),
    "german excel": csv(sep=";", decimal=",").encode("cp1252"),
    "quoted decimal commas": csv(decimal=","),
    "old mac": CLEAN.replace("\n", "\r"),
    "sep line": "sep=;\n" + csv(sep=";"),
    "titles": "V1 betas,,,,,,\nSubject,1,,,,,\n\n" + CLEAN,
    "empty rows and columns": CLEAN.replace("\n", ",,\n") + ",,,,,,,,\n\n",
    "starts at B2": ",,,,,,,\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "spaces": CLEAN.replace(",", " , "),
    "minus sign": CLEAN.replace("-", "−").encode("utf-8-sig"),
    "R write.csv": csv(FRAME.set_axis(range(1, 17)), index=True, quoting=2),
    "R filtered rows": csv(FRAME.set_axis(range(90, 10, -5)), index=True, quoting=2),
    "R write.table": csv(index=True, index_label=False, sep=" ", quoting=2),
    "R row names": csv(FRAME.set_index("stimulus"), index=True, index_label=False, sep="\t"),
    "row numbers, no header": csv(index=True, header=False),
    "pandas twice": csv(FRAME.reset_index(names="Unnamed: 0"), index=True),
    "pandas default names": pd.DataFrame(VALUES, index=IDS).to_csv(),
    "voxel indices as names": "stimulus,812,14,15,99,1000,7\n" + BODY,
    "own name for the ids": CLEAN.replace("stimulus", "Bild"),
    "trial first": csv(FRAME.reset_index(names="trial")),
    "labels": csv(beside(Trial_No=range(16), session=1, repeat=[1, 2] * 8, notes="fine")),
    "onset": csv(beside(**{"onset (s)": np.arange(16) * 2.5})),
    "file names": csv(FRAME.assign(stimulus=[f"C:\\stim\\{name.upper()}.PNG" for name in IDS])),
    "lost zeros": CLEAN.replace("007,", "7,"),
}


@pytest.mark.parametrize("form", SAME)
def test_a_table_as_people_save_it_gives_the_clean_result(read, form):
    trials, values = read(SAME[form])
    assert trials.shown == IDS
    np.testing.assert_array_equal(values, VALUES)


THOUSANDS = "stimulus\tv1\tv2\ndog\t1{0}234\t987\n007\t2{0}500\t12\n"
REFUSED = {
    "text": (with_cell("oops"), r"'oops' in line 4, column 4 \(v2\)"),
    "text in the first line": ("dog,oops,1.5,2.5\n007,0.5,1.5,2.5\n", "'oops' in line 1"),
    "short row": (CLEAN + "dog,1,2,3,4\n", r"line 18 before column 6 \(v4\)"),
    "long row": (CLEAN + "dog,1,2,3,4,5,6,7\n", "line 18, column 8"),
    "unquoted decimal commas": (CLEAN.replace(".", ","), "semicolons"),
    "both marks": (with_cell("1,234.5"), "thousands"),
    "one comma among points": (with_cell("1,234"), "one decimal mark"),
    "thousands commas": (THOUSANDS.format(","), "decimals or thousands"),
    "thousands points": (THOUSANDS.format("."), "decimals or thousands"),
    "transposed": (FRAME.set_index("stimulus").T.to_csv(), "transposed"),
    "transposed, no names": (FRAME.T.to_csv(index=False, header=False), "transposed"),
    "unknown id": (CLEAN.replace("dog", "dug"), "without an image: 'dug'"),
    "unknown first id": (BODY.replace("007", "cow", 1), "without an image: 'cow'"),
    "empty id": (with_cell("", column=0), "column 1 .* of line 4"),
    "no ids": (csv(FRAME.iloc[:, 1:]), "no column that clearly holds stimulus ids"),
    "unknown id without data": (CLEAN + "total,,,,,,\n", "without an image: 'total'"),
    "gaps in a column of ratings": (csv(beside(r=[1, 2, 3, None] * 4), header=False), "whole num"),
    "unknown measure": (csv(beside(rt=VALUES[:, 0] ** 2)), r"no voxels: 2 \(rt\)"),
    "unnamed repeat": (csv(beside(r=[1, 2] * 8), header=False), "whole numbers"),
    "unnamed onset": (csv(beside(t=np.arange(16) * 2.5), header=False), "rise from row to row"),
    "two subjects": (csv(beside(subject=["a", "b"] * 8)), "more than one subject: a, b"),
    "empty run": (csv(beside(run=[1] * 15 + [None])), r"\(run\) of line 17"),
    "only a header": (CLEAN.partition("\n")[0], "a header and nothing else"),
    "empty": ("", "empty"),
}


@pytest.mark.parametrize("form", REFUSED)
def test_a_faulty_table_is_refused_with_its_cause(read, form):
    content, cause = REFUSED[form]
    with pytest.raises(InputError, match=rf"sub-01\.csv.*{cause}"):
        read(content)


@pytest.mark.parametrize("cell", ["", "NA", "NaN", "#N/A"])
def test_a_missing_value_is_nan(read, cell):
    assert np.argwhere(np.isnan(read(with_cell(cell))[1])).tolist() == [[2, 2]]


def test_a_row_without_data_is_a_trial_that_is_not_valid(read):
    trials, values = read(CLEAN + "dog,,,,,,\n")
    assert trials.shown == [*IDS, "dog"]
    np.testing.assert_array_equal(values, [*VALUES, [np.nan] * 6])


def test_row_numbers_are_not_taken_for_numbered_images(read):
    known = [str(number) for number in range(1, 17)]
    numbered = FRAME.iloc[:, 1:].set_axis(range(1, 17))
    for options in {}, {"header": False}, {"index_label": "trial"}, {"index_label": "X"}:
        with pytest.raises(InputError, match="row numbers"):
            read(numbered.to_csv(**options), known)
    assert read(numbered.to_csv(index_label="stimulus"), known)[0].shown == known
    backwards = FRAME.assign(stimulus=known[::-1]).set_axis(range(1, 17))
    assert read(backwards.to_csv(), known)[0].shown == known[::-1]
    assert read(csv(backwards, header=False), known)[0].shown == known[::-1]


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("header", [False, True])
def test_a_table_needs_no_ids_if_they_are_listed(read, index, header):
    trials, values = read(pd.DataFrame(VALUES).to_csv(index=index, header=header), listed=True)
    assert trials is None
    np.testing.assert_array_equal(values, VALUES)


def test_a_table_longer_than_the_sample_is_read_whole(read):
    trials, values = read(CLEAN + BODY * 9)
    assert trials.shown == IDS * 10
    np.testing.assert_array_equal(values, np.tile(VALUES, (10, 1)))


def test_an_oversized_table_is_refused(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_BYTES", 100)
    with pytest.raises(InputError, match=r"\.npy"):
        read(CLEAN)


def test_a_workbook_is_read_by_sheet(tmp_path):
    path, book = tmp_path / "betas.xlsx", openpyxl.Workbook()
    for row in ["Betas"], [], list(FRAME), *FRAME.replace("007", 7).to_numpy().tolist():
        book.active.append(row)
    book.save(path)
    trials, values = read_response_table(path, None, KNOWN, listed=False)
    assert trials.shown == IDS
    np.testing.assert_array_equal(values, VALUES)
    book.create_sheet("V2").append(["dog", 0.5, 1.5])
    book.save(path)
    with pytest.raises(InputError, match="sheets Sheet, V2"):
        read_response_table(path, None, KNOWN, listed=False)
    assert read_response_table(path, "V2", KNOWN, listed=False)[1].tolist() == [[0.5, 1.5]]


@pytest.mark.parametrize(
    "text",
    [
        "big cat\n007\n",
        "stimulus\r\nbig cat.png\r\n7\r\n",
        '"","x"\n"1","big cat"\n"2","007"\n',
        "onset\tduration\ttrial_type\tstim_file\n0\t1\tn/a\tim/big cat.png\n4\t1\tx\tim/007.png\n",
    ],
)
def test_a_trial_list_is_read_in_its_usual_forms(tmp_path, text):
    (path := tmp_path / "trials.txt").write_text(text)
    assert read_trial_list(str(path), KNOWN, "s", "V1").shown == ["big cat", "007"]


def test_a_trial_list_is_not_guessed_at(tmp_path):
    for text, cause in ("cow\ndog\n", "'cow'"), ("dog,1\n007,2\n", "header"):
        (path := tmp_path / "trials.txt").write_text(text)
        with pytest.raises(InputError, match=cause):
            read_trial_list(str(path), KNOWN, "s", "V1")
    with pytest.raises(InputError, match="quotes"):
        read_trial_list([0o10], ["008", "010"], "s", "V1")


def test_ids_pair_by_the_strictest_reading():
    known = ["A", "a", "7", "007", "1.5", "x.png", "café"]
    ids = ["a", " A ", "007.jpg", "7", "1.5", "x.png", "img/CAFE\u0301.tif"]
    assert pair(ids, known, "t") == ["a", "A", "007", "7", "1.5", "x.png", "café"]


@pytest.mark.parametrize(
    ("ids", "known", "cause"),
    [
        (["7"], ["07", "007"], "several images"),
        (["7", "7"], ["7", "007"], "several images"),
        (["1.1"], ["1.1", "1.10"], "several images"),
        (["CAT"], ["Cat", "cat"], "several images"),
        (["cats/1.png", "dogs/1.png"], ["1"], "both"),
        (["7", "007"], ["007"], "both"),
    ],
)
def test_an_ambiguous_id_is_refused(ids, known, cause):
    with pytest.raises(InputError, match=cause):
        pair(ids, known, "t")


@pytest.mark.parametrize(
    ("common", "strays", "named"),
    [
        (-1, [-2], [-2, -1]),
        (-1, [-2, -3], [-3, -2, -1]),
        (-1, [-9] * 30, [-9, -1]),
        (-1, [-0.5], -1),
        (999, [-999], [-999, 999]),
        (999, [998], [998, 999]),
        (999, [501.5], 999),
    ],
)
def test_markers_do_not_hide_each_other(common, strays, named):
    counts = np.random.default_rng(0).poisson(4, 500)
    values = np.concatenate([counts, [common] * 120, strays])
    with pytest.raises(InputError) as error:
        with_nan(values, None, "a.csv")
    assert f"`missing: {named}`" in str(error.value)
    assert np.nanmean(with_nan(values, [common, *strays], "a.csv")) == counts.mean()


def test_the_tails_of_counts_are_no_markers():
    counts = np.random.default_rng(0).poisson(4, 500)
    for values in counts - 3, counts - counts[::-1], np.append(counts, [30, 40, 99]):
        np.testing.assert_array_equal(with_nan(values, None, "a.csv"), values)


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize(("rows", "spikes"), [(6, [2]), (32, [2, 9, 20])])
def test_a_cell_that_hardly_fired_is_a_cell(read, header, rows, spikes):
    frame = pd.concat([FRAME, FRAME], ignore_index=True).iloc[:rows].assign(v3=0.0)
    frame.loc[spikes, "v3"] = 5
    np.testing.assert_array_equal(read(csv(frame, header=header))[1], frame.iloc[:, 1:])


DOUBTFUL = {
    "a word among numbered names": FRAME.rename(columns={"v0": "best_cell"}),
    "a name of another kind": FRAME.rename(columns={"v0": "ch1a"}),
    "whole numbers": FRAME.assign(v2=[1, 2, 3, 4] * 4),
    "a name that long tables have": FRAME.rename(columns={"v0": "cell"}),
}


@pytest.mark.parametrize("form", DOUBTFUL)
def test_voxels_settles_a_doubt_and_the_message_says_so(read, form, caplog):
    frame = DOUBTFUL[form]
    with pytest.raises(InputError, match="`voxels`"):
        read(csv(frame))
    np.testing.assert_array_equal(read(csv(frame), voxels="*")[1], frame.iloc[:, 1:])
    assert not caplog.text


def test_columns_that_voxels_does_not_name_are_left_out_aloud(read, caplog):
    content = csv(beside(rt=VALUES[:, 0] ** 2, answer="left"))
    np.testing.assert_array_equal(read(content, voxels="v*")[1], VALUES)
    assert "not scored: rt, answer." in caplog.text
    np.testing.assert_array_equal(read(content, voxels="v[01] | v5")[1], VALUES[:, [0, 1, 5]])
    with pytest.raises(InputError, match=r"no column that fits `voxels: ch\*`.*rt, answer, v0"):
        read(content, voxels="ch*")


def test_no_pattern_scores_a_counter_silently(read, caplog):
    named = beside(trial=range(16), onset=np.arange(16) * 2.5, stim_type="photo")
    np.testing.assert_array_equal(read(csv(named), voxels="*")[1], VALUES)
    assert "not scored: trial, onset, stim_type." in caplog.text
    assert read(csv(beside(t=np.arange(16) * 2.5)), voxels="*")[1].shape == (16, 7)
    assert "scored because they fit `voxels`: 2 (t)." in caplog.text


LONG = FRAME.reset_index(names="trial").melt(
    ["stimulus", "trial"], var_name="unit", value_name="response"
)
LONG_FORMS = {
    "clean": csv(LONG),
    "shuffled, with row numbers": csv(LONG.sample(frac=1, random_state=0), index=True),
    "columns in another order": csv(LONG.iloc[:, ::-1]),
    "german excel": csv(LONG, sep=";", decimal=","),
    "own names": csv(LONG.set_axis(["image", "trial_nr", "neuron_id", "rate (Hz)"], axis=1)),
    "numbered voxels": csv(LONG.assign(unit=LONG.unit.str[1].astype(int) * 4)).replace(
        "unit", "voxel"
    ),
    "further columns": csv(LONG.assign(depth=310.5, area="V1", subject="m1")),
    "units on channels": csv(
        LONG.assign(channel=np.repeat([1, 2], 48), unit=np.repeat([1, 2, 3] * 2, 16))[
            ["stimulus", "trial", "channel", "unit", "response"]
        ]
    ),
}


@pytest.mark.parametrize("form", LONG_FORMS)
def test_a_long_table_gives_the_wide_tables_result(read, form):
    trials, values = read(LONG_FORMS[form])
    assert trials.shown == IDS
    np.testing.assert_array_equal(values, VALUES)


@pytest.mark.parametrize("counter", ["trial", "repeat", "run"])
def test_a_long_table_may_count_each_images_repeats(read, counter):
    trials, values = read(csv(LONG.drop(columns="trial").assign(**{counter: LONG.trial // 4})))
    assert trials.shown == IDS
    assert trials.runs == (list("0000111122223333") if counter == "run" else None)
    np.testing.assert_array_equal(values, VALUES)


def test_a_unit_without_a_row_lacks_that_trial(read, caplog):
    values = read(csv(LONG.drop(index=16 + 5)), voxels="v[0-4]")[1]
    expected = VALUES[:, :5].copy()
    expected[5, 1] = np.nan
    np.testing.assert_array_equal(values, expected)
    assert "`voxels` leaves out the units v5." in caplog.text


def test_units_of_two_sessions_are_not_taken_for_one(read):
    sessions = LONG.assign(session=np.repeat([1, 2], 48), unit=np.repeat([1, 2, 3] * 2, 16))
    with pytest.raises(InputError, match=r"two sessions.*'recording'.*'voxel'"):
        read(csv(sessions))
    np.testing.assert_array_equal(read(csv(sessions).replace("session", "recording"))[1], VALUES)
    same = read(csv(sessions).replace("unit", "voxel"))[1]
    np.testing.assert_array_equal(same, np.vstack([VALUES[:, :3], VALUES[:, 3:]]))


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (LONG.drop(columns="trial"), "two responses of unit v0 to '007', in lines 2 and 6"),
        (LONG.rename(columns={"response": "count"}).assign(latency=3), "name the column.*'resp"),
        (LONG.assign(unit=[None, *LONG.unit[1:]]), "names no unit in line 2"),
        (LONG.assign(subject=np.repeat(["a", "b"], 48)), "more than one subject"),
    ],
)
def test_a_faulty_long_table_is_refused(read, frame, cause):
    with pytest.raises(InputError, match=cause):
        read(csv(frame))


def test_real_spike_counts_are_read_from_a_long_table(real_data, tmp_path):
    root = real_data / "henaff2021"
    ids = pd.read_csv(root / "stimuli.tsv", sep="\t").iloc[:40, 0].to_numpy()
    with np.load(min((root / "counts").glob("*.npz"))) as archive:
        counts = archive[archive.files[0]][:, :40, :8]
    repeat, image, unit = np.nonzero(counts >= 0)
    columns = {
        "stimulus": ids[image],
        "unit": unit,
        "trial": repeat,
        "response": counts[counts >= 0],
    }
    pd.DataFrame(columns).to_csv(path := tmp_path / "long.csv", index=False)
    trials, values = read_response_table(path, None, ids, listed=False)
    means = pd.DataFrame(values).groupby(np.array(trials.shown)).mean().loc[ids]
    np.testing.assert_allclose(means, np.ma.masked_less(counts, 0).mean(axis=0))


def test_utf_8_is_not_taken_for_a_code_page(read):
    ids = ["007", "亮辊裤截亮辊裤", "café", "dog"]
    assert read(csv(FRAME.iloc[:4].assign(stimulus=ids)), ids)[0].shown == ids
