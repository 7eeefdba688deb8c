"""`id` is a repository on the Hugging Face hub, such as microsoft/cvt-13, or a folder like one."""

import torch
import transformers
from PIL import Image
from torch import nn

from striate.errors import InputError, first_few, suggest
from striate.models.preprocessing import Preprocessing
from striate.models.recipe import Recipe
from striate.models.sources.python import unknown_argument


def build(recipe: Recipe, download: bool) -> tuple[nn.Module, Preprocessing]:
    config, unused = transformers.AutoConfig.from_pretrained(
        recipe.id, trust_remote_code=False, return_unused_kwargs=True, **recipe.args
    )
    if unknown := [key for key in recipe.args if key in unused]:  # which it would pass over
        raise unknown_argument(recipe, unknown[0], suggest(unknown[0], config.to_dict()))
    architecture = getattr(transformers, config.architectures[0])
    if download:
        module, report = architecture.from_pretrained(
            recipe.id, config=config, dtype=torch.float32, output_loading_info=True
        )
        if missing := report["missing_keys"]:
            raise InputError(f"{recipe.id} lacks {first_few(sorted(missing))}.")
    else:
        module = architecture(config)
    tower, own = getattr(module, "vision_model", module), preprocessing(recipe.id)
    channels = getattr(getattr(config, "vision_config", config), "num_channels", 3)
    return tower, own.in_grey() if channels == 1 else own


def preprocessing(repository: str) -> Preprocessing:
    processor = transformers.AutoImageProcessor.from_pretrained(repository, trust_remote_code=False)
    data = processor.to_dict()
    resize = data["size"].get("shortest_edge") or data["size"]["height"]
    size = data["crop_size"]["height"] if data.get("do_center_crop") else resize
    if data.get("crop_pct") and size < 384:  # ConvNeXt's processor, which CvT uses too
        resize = int(size / data["crop_pct"])
    mean, std = (data["image_mean"], data["image_std"]) if data["do_normalize"] else (0, 1)
    return Preprocessing(size, resize, mean, std, Image.Resampling(data["resample"]).name.lower())
