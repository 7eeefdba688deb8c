# The built-in zoo. docs/models.md explains the keys. A year is the checkpoint's.
# `units` counts those of all default layers, for `striate check`; `make test-zoo` verifies it.

# Baselines

pixels:
  source: striate
  id: pixels:Pixels
  family: baseline
  training: none
  units: 50176

luminance_contrast:
  source: striate
  id: luminance_contrast:LuminanceContrast
  family: baseline
  training: none
  units: 264

resnet18_untrained:
  like: resnet18
  pretrained: false
  args: { zero_init_last: false } # or timm starts every residual branch at 0, which skips it
  units: 1757672

# Hand-built models

neocognitron:
  source: striate
  id: neocognitron:Neocognitron
  size: 128
  year: 1980
  family: bio-inspired
  training: 3 photographs, unlabelled
  citation: Fukushima 1980
  units: 645120

steerable_pyramid:
  source: striate
  id: steerable_pyramid:SteerablePyramid
  size: 256
  year: 1995
  family: bio-inspired
  training: none
  citation: Simoncelli and Freeman 1995
  units: 354304

hmax:
  source: striate
  id: hmax:Hmax
  year: 1999 # the architecture's; the parameters are those of 2007
  family: bio-inspired
  training: 3 photographs, unlabelled
  citation: Serre et al. 2007
  units: 186520

hmax_1999:
  source: striate
  id: hmax_1999:Hmax1999
  size: 128
  year: 1999
  family: bio-inspired
  training: none
  citation: Riesenhuber and Poggio 1999
  units: 108664

hmax_brainscore:
  source: striate
  id: hmax_brainscore:HmaxBrainScore
  mean: [0.485, 0.456, 0.406]
  std: [0.229, 0.224, 0.225]
  year: 1999
  family: bio-inspired
  training: 3 photographs, unlabelled
  citation: Serre et al. 2007
  units: 85144

gabor_pyramid:
  source: striate
  id: gabor_pyramid:GaborPyramid
  size: 128
  year: 2008
  family: bio-inspired
  training: none
  citation: Kay et al. 2008
  units: 32762

v1_energy:
  source: striate
  id: v1_energy:V1Energy
  grid: { semisaturation: [0.1, 1], pooling: [0.03125, 0.0625, 0.125] }
  family: baseline # its settings are our own: it is no rival in the claims, and not on the frontier
  designed_on: [cichy2014, henaff2021]
  training: none
  citation: Heeger 1992; Kay et al. 2013
  units: 24192

# Networks modelled on the ventral stream

# The workflow trains it first, by the preset in `scale`, which also sets `args` and the note.
chmax:
  source: striate
  id: chmax:Chmax
  args: { sizes: [4, 8, 12], channels: 64 }
  trained_by: scale_study
  mean: 0
  std: 1
  year: 2024
  family: bio-inspired
  note: reduced size
  training: MNIST at scale 2
  citation: Pant et al. 2024
  units: 795392

cornet_s:
  source: striate
  id: cornet:CornetS
  weights: https://s3.amazonaws.com/cornet-models/cornet_s-1d3f7974.pth
  year: 2018
  family: bio-inspired
  training: ImageNet-1k
  top1: 74.7
  citation: Kubilius et al. 2019
  licence: GPL-3.0
  units: 854504

vone_alexnet: &vonenet
  source: striate
  id: vonenet:VOneNet
  args: { backend: alexnet }
  weights: https://vonenet-models.s3.us-east-2.amazonaws.com/vonealexnet_e70.pth.tar
  mean: 0.5
  std: 0.5
  degrees: 8
  year: 2020
  family: bio-inspired
  training: ImageNet-1k
  citation: Dapello et al. 2020
  licence: GPL-3.0
  units: 2538728

vone_resnet50:
  <<: *vonenet
  args: { backend: resnet50 }
  weights: https://vonenet-models.s3.us-east-2.amazonaws.com/voneresnet50_e70.pth.tar
  top1: 71.7
  units: 7328744

vone_cornet_s:
  <<: *vonenet
  args: { backend: cornet_s }
  weights: https://vonenet-models.s3.us-east-2.amazonaws.com/vonecornets_e70.pth.tar
  units: 2259432

# No checkpoint trained with Gaussian noise is published, so these have the neuronal weights.
vone_alexnet_gaussian: &gaussian
  like: vone_alexnet
  args: { noise: gaussian }
  note: noise swapped
  units: 2538728

vone_resnet50_gaussian:
  <<: *gaussian
  like: vone_resnet50
  units: 7328744

vone_cornet_s_gaussian:
  <<: *gaussian
  like: vone_cornet_s
  units: 2259432

# Supervised networks

alexnet:
  source: torchvision
  id: alexnet.IMAGENET1K_V1
  year: 2012
  family: CNN
  training: ImageNet-1k
  top1: 56.5
  citation: Krizhevsky et al. 2012
  licence: BSD-3-Clause
  units: 1084904

vgg16:
  source: timm
  id: vgg16.tv_in1k
  year: 2014
  family: CNN
  training: ImageNet-1k
  top1: 71.6
  citation: Simonyan and Zisserman 2015
  licence: BSD-3-Clause
  units: 28646888

resnet50:
  source: timm
  id: resnet50.tv_in1k
  year: 2015
  family: CNN
  training: ImageNet-1k
  top1: 76.1
  citation: He et al. 2016
  licence: BSD-3-Clause
  units: 6525928

resnet50_swsl:
  source: timm
  id: resnet50.fb_swsl_ig1b_ft_in1k
  year: 2019
  family: CNN
  training: IG-1B, ImageNet-1k
  top1: 81.2
  citation: Yalniz et al. 2019
  licence: CC-BY-NC-4.0
  units: 6525928

resnet50_v2:
  source: timm
  id: resnet50.tv2_in1k
  args: # torchvision's evaluation transform; timm states that of training
    pretrained_cfg_overlay: { input_size: [3, 224, 224], crop_pct: 0.965 }
  year: 2021
  family: CNN
  training: ImageNet-1k
  top1: 80.9
  citation: Vryniotis 2021
  licence: BSD-3-Clause
  units: 6525928

resnet50_a1:
  source: timm
  id: resnet50.a1_in1k
  year: 2021
  family: CNN
  training: ImageNet-1k
  top1: 81.2 # at 288 px
  citation: Wightman et al. 2021
  licence: Apache-2.0
  units: 6525928

resnet18:
  source: timm
  id: resnet18.a1_in1k
  year: 2021
  family: CNN
  training: ImageNet-1k
  top1: 71.5
  citation: Wightman et al. 2021
  licence: Apache-2.0
  units: 1757672

convnext_large:
  source: torchvision
  id: convnext_large.IMAGENET1K_V1
  year: 2022
  family: CNN
  training: ImageNet-1k
  top1: 84.4
  citation: Liu et al. 2022
  licence: BSD-3-Clause
  units: 8131048

vit_b16:
  source: torchvision
  id: vit_b_16.IMAGENET1K_V1
  year: 2020
  family: Transformer
  training: ImageNet-1k
  top1: 81.1
  citation: Dosovitskiy et al. 2021
  licence: BSD-3-Clause
  units: 2118376

deit_tiny:
  source: timm
  id: deit_tiny_patch16_224.fb_in1k
  year: 2020
  family: Transformer
  training: ImageNet-1k
  top1: 72.2
  citation: Touvron et al. 2021
  licence: Apache-2.0
  units: 530536

cvt13:
  source: transformers
  id: microsoft/cvt-13
  year: 2021
  family: Transformer
  training: ImageNet-1k
  top1: 81.6
  citation: Wu et al. 2021
  licence: Apache-2.0

# Self-supervised networks. Their top-1 is a linear probe's, but zero-shot for CLIP.

resnet50_dino:
  source: timm
  id: resnet50.tv_in1k
  args:
    num_classes: 0
    pretrained_cfg_overlay: { interpolation: bicubic }
  weights: https://dl.fbaipublicfiles.com/dino/dino_resnet50_pretrain/dino_resnet50_pretrain.pth
  year: 2021
  family: self-supervised
  training: ImageNet-1k, unlabelled
  top1: 75.3
  citation: Caron et al. 2021
  licence: Apache-2.0
  units: 6524928

clip_resnet50:
  source: open_clip
  id: RN50.openai
  year: 2021
  family: self-supervised
  training: WIT-400M
  top1: 59.8
  citation: Radford et al. 2021
  licence: MIT
  units: 7326720

slip_vit_b16:
  source: timm
  id: vit_base_patch16_224
  args:
    num_classes: 0
    pretrained_cfg_overlay: { crop_pct: 1.0, interpolation: bilinear }
  weights: https://dl.fbaipublicfiles.com/slip/slip_base_25ep.pt
  mean: [0.485, 0.456, 0.406]
  std: [0.229, 0.224, 0.225]
  year: 2021
  family: self-supervised
  training: YFCC15M
  top1: 72.1
  citation: Mu et al. 2022
  licence: MIT
  units: 2118144

clip_convnext_large:
  source: timm
  id: convnext_large_mlp.clip_laion2b_augreg
  year: 2023
  family: self-supervised
  training: LAION-2B
  top1: 75.9
  citation: Ilharco et al. 2021
  licence: Apache-2.0
  units: 10617600

clip_convnext_large_in1k:
  source: timm
  id: convnext_large_mlp.clip_laion2b_augreg_ft_in1k
  year: 2023
  family: self-supervised
  training: LAION-2B, ImageNet-1k
  top1: 87.3 # fine-tuned
  citation: Ilharco et al. 2021
  licence: Apache-2.0
  units: 10617832

dinov2_s14: &dinov2
  source: timm
  id: vit_small_patch14_dinov2.lvd142m
  args: # its authors' evaluation transform; timm states 518 px
    pretrained_cfg_overlay: { crop_pct: 0.875 }
  size: 224
  year: 2023
  family: self-supervised
  training: LVD-142M
  top1: 81.1
  citation: Oquab et al. 2024
  licence: Apache-2.0
  units: 1381632

dinov2_b14:
  <<: *dinov2
  id: vit_base_patch14_dinov2.lvd142m
  top1: 84.5
  units: 2763264
