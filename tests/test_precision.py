import pytest
import torch

from striate.compute.devices import full_precision

backends = torch.backends
NEWER = [backends.cudnn.conv, backends.cuda.matmul, backends.mkldnn.conv, backends.mkldnn.matmul]
OLDER = [
    lambda: backends.cudnn.allow_tf32,
    lambda: backends.cuda.matmul.allow_tf32,
    torch.get_float32_matmul_precision,
]
USERS_SETTINGS = {
    "none": lambda: None,
    "older, for products": lambda: torch.set_float32_matmul_precision("medium"),
    "older, for convolutions": lambda: setattr(backends.cudnn, "allow_tf32", False),
    "newer, for the GPU": lambda: setattr(backends.cudnn, "fp32_precision", "tf32"),
    "newer, for convolutions": lambda: setattr(backends.cudnn.conv, "fp32_precision", "ieee"),
}


def switches():
    readings = [switch.fp32_precision for switch in NEWER]
    for read in OLDER:
        try:
            readings.append(read())
        except RuntimeError:
            readings.append("the two sets disagree")
    return readings


@pytest.mark.parametrize("setting", USERS_SETTINGS)
def test_a_model_may_use_either_set_of_torchs_precision_switches(setting):
    exact = ["ieee", "ieee", "ieee", "ieee", False, False, "highest"]
    with full_precision():  # so that the setting does not reach other tests
        backends.cudnn.allow_tf32 = True
        USERS_SETTINGS[setting]()
        before = switches()
        with full_precision():
            assert switches() == exact
            with backends.cudnn.flags(enabled=False):
                assert not backends.cudnn.enabled
            assert switches() == exact
        assert switches() == before
