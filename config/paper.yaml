# The study of Mendki, Srivastava and Soni, "Hand-Engineered Image-Computable Models Can Still
# Outperform DNNs in V1 Similarity". docs/nsd.md walks through it.
# The paper names no checkpoints or HMAX variant, so those are Striate's choice.

dataset: nsd
rois: [V1]
reference: hmax
metrics: [rsa, rsa_centered, match_units, match_voxels, match_voxels_equal, ridge]

# As in the code that the paper's co-authors released.
near_duplicates: ignore
standardize: per_fold
crop: checkpoint

statistics: paper # show the best layer's score and the t-test

models:
  - pixels
  - resnet18_untrained
  - neocognitron
  - steerable_pyramid
  - hmax
  - hmax_1999
  - hmax_brainscore
  - gabor_pyramid
  - cornet_s
  - vone_alexnet
  - vone_alexnet_gaussian
  - vone_resnet50
  - vone_resnet50_gaussian
  - vone_cornet_s
  - vone_cornet_s_gaussian
  - alexnet
  - vgg16
  - resnet50
  - resnet50_v2
  - resnet50_a1
  - resnet50_swsl
  - resnet50_dino
  - clip_resnet50
  - vit_b16
  - cvt13
  - convnext_large
  - clip_convnext_large
  - clip_convnext_large_in1k
  - slip_vit_b16
  - dinov2_s14
  - dinov2_b14
