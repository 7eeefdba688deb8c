"""What the zoo says of a published model is never said of another."""

import pytest

from striate.config import loading
from striate.models import zoo

FACTS = {"year", "family", "training", "top1", "citation", "licence", "note"}


def facts(name, **own):
    return FACTS & set(loading.model_entry(name, zoo.entries(own)))


@pytest.mark.parametrize(
    ("base", "changes", "left"),
    [
        ("resnet50", {"id": "resnet18.a1_in1k"}, set()),
        ("chmax", {"id": "hmax:Hmax"}, set()),
        ("resnet50", {"weights": "mine.pt"}, {"family"}),
        ("resnet50_dino", {"weights": "mine.pt"}, set()),
        ("resnet50_dino", {"weights": None}, set()),
        ("cornet_s", {"state_key": "ema"}, {"family"}),
        ("vone_resnet50_gaussian", {"weights": "mine.pt"}, {"family", "note"}),
        ("resnet50", {"args": {"act_layer": "gelu"}}, {"year", "family"}),
        ("vone_resnet50", {"args": {"backend": "alexnet"}}, {"year", "family"}),
        ("vone_resnet50", {"args": {"noise": "none"}}, FACTS - {"top1", "note"}),
        ("resnet50", {"size": 128}, FACTS - {"top1", "note"}),
        ("vone_resnet50", {"args": {"seed": 1}}, FACTS - {"note"}),
        ("resnet50", {"layers": ["fc"], "id": "resnet50.tv_in1k", "args": {}}, FACTS - {"note"}),
        ("cornet_s", {"weights": "copy.pth", "top1": 74.7}, {"family", "top1"}),
    ],
)
def test_a_changed_entry_keeps_only_the_facts_that_still_hold(base, changes, left):
    assert facts("mine", mine={"like": base} | changes) == left
    assert facts(base, **{base: changes}) == left


def test_another_source_inherits_no_facts():
    assert not facts("mine", mine={"like": "resnet50", "source": "torchvision"})


def test_an_heir_loses_the_facts_that_its_base_has_lost():
    assert facts("vone_alexnet_gaussian", vone_alexnet={"weights": "v.pt"}) == {"family", "note"}
    assert facts("vone_resnet50_gaussian") == FACTS - {"top1"}
