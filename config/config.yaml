# Striate's settings, with their defaults. Your own config needs only the keys that differ.

dataset: demo # simulated; or one of `striate datasets`, or of your own `datasets` below
rois: null # a list of brain regions; null for the data set's own default, or else V1
# `striate models` lists the zoo.
models: [pixels, luminance_contrast, resnet18_untrained, hmax, resnet18, deit_tiny, dinov2_s14]
reference: hmax # every model is tested against it; null for no tests
beyond: null # the controls that each model must add to; null for luminance_contrast and the reference
metrics: [rsa, rsa_centered, match_units, match_voxels, match_voxels_equal, ridge]

folds: 5
seed: 42 # of the folds, the test sets and the subsamples
near_duplicates: group # images that are the same or nearly so stay in one fold; or ignore
standardize: train # ridge scales the test images as the training images; or per_fold
crop: none # every model sees the whole image; or checkpoint, for its own centre crop
statistics: crossfit # the score and test on show; or paper, for the best layer and the t-test
equivalence: 0.1 # a tie is a difference shown to be under this share of the reference's score
equal_units: 1000 # of each layer, for match_voxels_equal and match_soft
frontier: { top: 3, window: 5 } # the curve: the mean of the best `top` of `window` years

device: auto # or cpu, or cuda, which also asks Slurm for a GPU
batch_size: 32
keep_activations: true # false deletes each model's once it is scored
scratch: null # a folder for the activations, in place of results/
slurm: { account: null, partition: null, gpu_partition: null }

scale: # the target `scale_study`, and the training of the zoo's `chmax`; see docs/scale.md
  preset: cpu # or paper, for a GPU; or tiny, to try the workflow
  mnist: null # a folder with MNIST's four files; null downloads them
  hangul: null # a folder with your pairs of letters; null draws substitutes
  models: null # null for all
  seed: 0
  seeds: null # how many of CHMAX and the pyramid HMAX; null for the preset's
  steps: null # this and the rest depart from the preset, and every result says so
  batch_size: null
  max_digits: null
  deep: false
  freeze_s1: false
  plain_digits: false

datasets:
  # mylab:
  #   kind: folder
  #   images: stimuli/
  #   responses: "brain/{subject}.csv"
  #   subjects: [sub-01, sub-02]

zoo:
  # my_net:
  #   source: timm
  #   id: resnet18.a1_in1k
  #   year: 2021
  #   family: CNN
