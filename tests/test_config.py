from pathlib import Path

import pytest

from striate import InputError
from striate.cli import main
from striate.config import loading
from striate.config.study import Study
from striate.datasets.kinds import dataset_of
from striate.datasets.nsd import layout
from striate.models import zoo
from striate.project import ROOT

NET = {"source": "timm", "id": "resnet18.a1_in1k"}
LAB = {"kind": "folder", "images": "im", "responses": "{subject}.csv", "subjects": ["a"]}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lab(**keys):
    return {"dataset": "lab", "datasets": {"lab": LAB | keys}}


def net(**keys):
    return {"models": ["net"], "reference": None, "zoo": {"net": NET | keys}}


@pytest.mark.parametrize(
    ("user", "message"),
    [
        ({"modles": ["hmax"]}, "unknown key 'modles'. Did you mean 'models'"),
        ({"pool": 4}, "belongs in a model's entry under `zoo`"),
        ({"grid": {"size": [8, 16]}}, "belongs in a model's entry under `zoo`"),
        ({"degrees": 8}, "or in a data set's under `datasets`"),
        ({"Models": ["hmax"]}, "Did you mean 'models'"),
        ({"models": ["resnet_50"]}, "no model 'resnet_50'. Did you mean 'resnet50'"),
        ({"reference": "HMAX"}, "Did you mean 'hmax'"),
        ({"metrics": ["rigde"]}, "no metric 'rigde'. Did you mean 'ridge'"),
        ({"datasets": {"lab": LAB}}, "such as `dataset: lab`"),
        ({"dataset": "NSD"}, "Did you mean 'nsd'"),
        ({"models": []}, "`models` is out of bounds"),
        ({"models": None}, "`models` takes a list, but has nothing"),
        ({"models": ["hmax", "hmax"]}, "names 'hmax' twice"),
        ({"folds": 1}, "`folds` is out of bounds"),
        ({"folds": "many"}, "takes a whole number"),
        ({"crop": False}, "`crop` cannot be False"),
        ({"device": "gpu"}, "Choose auto, cpu or cuda"),
        ({"frontier": {"windw": 3}}, "Did you mean 'window'"),
        ({"rois": ["V1", "v1"]}, "letter case"),
        ({"zoo": {"hmx": {"year": 2007}}}, "no `source`.*Did you mean 'hmax'"),
        ({"zoo": {"alexnet": {"wieghts": "a.pt"}}}, "zoo.alexnet.*Did you mean 'weights'"),
        ({"zoo": {"a": {"like": "b"}, "b": {"like": "a"}}}, "`like` itself"),
        ({"zoo": {"net": {"source": "timm", "idd": "x"}}}, "Did you mean 'id'"),
        (net(family="cnn"), "Did you mean 'CNN'"),
        (net(layers=[0.10]), "put it in quotes"),
        (net(std=0), "`zoo.net.std` is out of bounds"),
        (net(state_key="ema"), "no `weights:`"),
        (net(source="python", id="net.py"), "file.py:function"),
        (net(source="features", size=64), "Remove `size`"),
        (net(weights="ckpt/{step}.pt"), "0 files fit"),
        (lab(kind="foldr"), "Did you mean 'folder'"),
        (lab(response="x"), "Did you mean 'responses'"),
        (lab(images=None), "needs the key `images`"),
    ],
)
def test_a_mistake_is_named_with_its_mend(user, message):
    with pytest.raises(InputError, match=message):
        loading.load(user)


@pytest.mark.parametrize("name", ["../up", "a/b", "$(id)", "a;b", "a b", "-rf", "..", "a\n", "{x}"])
def test_no_name_can_leave_the_results_or_reach_a_shell(name):
    places = [{"zoo": {name: NET}}, {"rois": [name]}, {"datasets": {name: LAB}}]
    for user in [*places, lab(subjects=[name]), {"slurm": {"account": name}}]:
        with pytest.raises(InputError, match="A name has"):
            loading.load(user)


def test_text_from_the_command_line_gets_its_types():
    user = {
        "models": "pixels, net",
        "reference": "null",
        "keep_activations": "false",
        "dataset": "nsd",
        "datasets": {"nsd": {"accept_terms": "false", "min_ncsnr": "0.2", "subjects": ["1"]}},
        "zoo": {"net": NET | {"pretrained": "false", "args": {"drop": "false", "act": "relu"}}},
    }
    loaded = loading.load(user, user)
    assert (loaded["models"], loaded["reference"]) == (["pixels", "net"], None)
    assert loaded["keep_activations"] is loaded["datasets"]["nsd"]["accept_terms"] is False
    assert loaded["datasets"]["nsd"]["min_ncsnr"] == 0.2
    assert loaded["zoo"]["net"]["args"] == {"drop": False, "act": "relu"}
    assert Study(loaded).subjects == ["subj01"]
    assert loading.load(net(args={"version": "1_0"}))["zoo"]["net"]["args"] == {"version": "1_0"}


@pytest.mark.parametrize("word", [False, "no", "false", "none", "None"])
def test_controls_and_the_reference_can_be_switched_off_in_words(word):
    loaded = loading.load({"beyond": word, "reference": word})
    assert (loaded["beyond"], loaded["controls"], loaded["reference"]) == ([], {}, None)
    assert loading.load({"beyond": None})["controls"]


def test_an_entry_with_a_source_replaces_and_any_other_patches():
    own = {"resnet50": NET, "vone_alexnet": {"weights": "v.pt", "args": {"seed": 1}}}
    loaded = loading.load({"models": ["resnet50", "vone_alexnet_gaussian"], "zoo": own})
    assert loaded["zoo"]["resnet50"] == NET
    heir = loaded["zoo"]["vone_alexnet_gaussian"]
    assert heir["args"] == {"backend": "alexnet", "noise": "gaussian", "seed": 1}
    assert (heir["weights"], heir["note"]) == ("v.pt", "noise swapped")
    assert loaded["models"][-1] == "hmax"


def test_an_untrained_twin_is_a_labelled_baseline():
    twin = loading.load({"zoo": {"t": {"like": "cornet_s", "pretrained": False}}, "models": "t"})
    entry = twin["zoo"]["t"]
    assert (entry["family"], entry["note"]) == ("baseline", "untrained")
    assert not {"top1", "weights"} & set(entry)


def test_a_series_has_a_model_for_each_step():
    Path("run [1]").mkdir()
    for name in ("10.pt", "002.pt", "last.pt", "3.pt.tmp"):
        Path("run [1]", name).touch()
    loaded = loading.load(net(weights="run [1]/{step}.pt"))
    assert loaded["models"] == ["net_step2", "net_step10"]
    assert loaded["zoo"]["net_step2"]["weights"] == "run [1]/002.pt"
    with pytest.raises(InputError, match="reference is a series"):
        loading.load(net(weights="run [1]/{step}.pt") | {"reference": "net", "models": "pixels"})
    Path("run [1]/2.pt").touch()
    with pytest.raises(InputError, match="both step 2"):
        loading.load(net(weights="run [1]/{step}.pt"))


def test_a_series_may_have_other_parts_that_vary():
    touch("epoch=0-step=40.ckpt", "epoch=11-step=480.ckpt")
    assert loading.load(net(weights="*-step={step}.ckpt"))["models"] == [
        "net_step40",
        "net_step480",
    ]


def test_a_repeated_key_is_refused():
    Path("c.yaml").write_text("zoo:\n  a: {like: hmax}\nfolds: 3\nzoo:\n  b: {like: hmax}\n")
    with pytest.raises(InputError, match="`zoo` in line 1 and again in line 4"):
        loading.read(Path("c.yaml"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# é\nfolds: 3".encode("cp1252"), "UTF-8"),
        ("folds: 3".encode("utf-16"), "UTF-8"),
        (b"frontier:\n\ttop: 3", r"'\\t'(.|\n)*line 2"),
        (b'scratch: "C:\\my"', "escape character"),
    ],
)
def test_a_config_that_snakemake_cannot_read_is_explained(content, cause):
    Path("c.yaml").write_bytes(content)
    with pytest.raises(SystemExit, match=rf"c\.yaml(.|\n)*{cause}"):
        main(["run", "--cores", "1", "--configfile", "c.yaml"])


def test_the_built_in_zoo_is_complete_and_documented():
    documented = (ROOT / "docs/models.md").read_text()
    entries = zoo.entries({})
    for name in entries:
        entry = loading.model_entry(name, entries)
        facts = {"family", "training"}
        facts |= {"year", "citation"} if entry["family"] != "baseline" else set()
        facts |= {"licence"} if "ImageNet" in entry["training"] else set()
        assert facts <= set(entry), name
        assert f"`{name}`" in documented
    assert len(loading.load(loading.read(ROOT / "config/paper.yaml"))["models"]) == 31


def test_every_key_is_documented():
    pages = [ROOT / "config/README.md", *(ROOT / "docs").glob("*.md")]
    text = "".join(page.read_text() for page in pages)
    schemas = [loading.SCHEMA, *loading.SCHEMA["$defs"].values()]
    keys = {key for schema in schemas for key in schema.get("properties", {})}
    assert [key for key in keys if f"`{key}`" not in text] == []


def touch(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return list(map(Path, paths))


def test_each_kind_lists_its_files_without_opening_them():
    own = touch("{x}a.nii", "V1.nii", "trials.txt")
    image, _ = touch("im/1.png", "im/.DS_Store")
    entry = LAB | {"responses": "{x}{subject}.nii", "mask": "{roi}.nii", "stimuli": "trials.txt"}
    assert dataset_of(entry).response_files("a", "V1") == own
    assert dataset_of(entry).response_files("b", "V2") == own[2:]
    assert dataset_of(entry).image_files() == [image]

    session = layout.session_key("subj03", layout.BETA_VERSIONS[0], 1) + ".hdf5"
    own = touch(layout.DESIGN, layout.roi_key("subj03"), session)
    images = touch(layout.image_key("shared0001_nsd00002"))
    assert dataset_of({"kind": "nsd", "root": "."}).response_files("subj03", "V1") == own
    assert dataset_of({"kind": "nsd", "root": "."}).image_files() == images
    assert dataset_of({"kind": "nsd"}).response_files("subj03", "V1") == []

    own = touch("subj01/training_split/training_fmri/lh.npy", "subj01/roi_masks/lh.npy")
    images = touch("subj01/training_split/training_images/train-1.png")
    assert dataset_of({"kind": "algonauts2023", "root": "."}).response_files("subj01", "V1") == own
    assert dataset_of({"kind": "algonauts2023", "root": "."}).image_files() == images


def test_the_command_lists_models_and_layers(capsys):
    main(["init"])
    assert loading.load(loading.read(Path("striate.yaml"))) == loading.load({})
    Path("striate.yaml").write_text("zoo: {mine: {like: resnet18, layers: [layer4.*]}}")
    main(["init"])
    main(["models"])
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["alexnet", "2012", "CNN", "ImageNet-1k", "56.5"] in [line[:5] for line in lines]
    assert lines[-1][0] == "mine"

    main(["layers", "mine", "--images", "1000"])
    assert capsys.readouterr().out.splitlines()[-1].split() == ["total", "50,176", "200.7", "MB"]
    with pytest.raises(SystemExit, match="Did you mean 'mine'"):
        main(["layers", "mien"])


@pytest.mark.parametrize(("given", "missing"), [("-1", -1), (["-1", 999], [-1, 999]), ([], [])])
def test_a_marker_for_missing_data_may_come_as_text(given, missing):
    entry = {"kind": "folder", "images": "a", "responses": "b", "subjects": ["c"], "missing": given}
    assert (
        loading.load({"dataset": "lab", "datasets": {"lab": entry}})["datasets"]["lab"]["missing"]
        == missing
    )


def test_an_entry_that_is_like_the_built_in_one_of_its_name_changes_that():
    changed = {"layers": ["c1"]}
    assert zoo.entries({"hmax": {"like": "hmax"} | changed}) == zoo.entries({"hmax": changed})
