$schema: https://json-schema.org/draft/2020-12/schema
title: Striate's config, after the defaults are merged in. config/README.md explains the keys.

$defs:
  # Names become parts of paths and of Slurm's command lines.
  name: &name
    type: string
    pattern: '^\w[\w.+-]{0,79}(?![\s\S])'
    description: >-
      A name has up to 80 letters, digits and the signs _ . + - and starts with no . + or -.
  names: &names { type: array, items: *name, minItems: 1, uniqueItems: true }
  optional_name: &optional_name { <<: *name, type: [string, "null"] }
  text: &text { type: string, minLength: 1 }
  count: &count { type: integer, minimum: 1 }
  positive: &positive { type: number, exclusiveMinimum: 0 }
  seed: &seed { type: integer, minimum: 0, maximum: 4294967295 }
  channels: &channels { minItems: 1, maxItems: 3, not: { type: array, minItems: 2, maxItems: 2 } }
  subjects: &subjects
    <<: *names
    items: { <<: *name, type: [string, integer], minimum: 0 }
  stimuli: &stimuli { type: [string, array], items: { type: [string, integer] } }

  # The entry of `datasets` that is in use, by its kind.
  any_kind: &any_kind
    kind: *text
    degrees: *positive
    note: *text
    unit_name: *name
    description: *text
    citation: *text
    terms: *text
    rois: *names
    other_rois: *names
    expect:
      type: object
      additionalProperties: false
      properties: { images: *count, voxels: { type: object, additionalProperties: *count } }
  downloadable: &downloadable
    root: *text
    accept_terms: { type: boolean }
    files:
      type: array
      items:
        type: object
        additionalProperties: false
        required: [path, url, sha256]
        properties:
          path:
            type: string
            pattern: '^(?!/|~|(.*/)?\.\.(/|$))[^\\:{}]+$'
            description: It is a path within the data set's folder, such as images/1.png.
          url: { type: string, pattern: "^https?://", description: It starts with https://. }
          sha256:
            type: [string, "null"]
            pattern: "^[0-9a-fA-F]{64}$"
            description: It has the 64 digits and letters that sha256sum prints.
  demo:
    type: object
    additionalProperties: false
    properties: &cohort
      <<: *any_kind
      subjects: *subjects
      min_ncsnr: { type: number, minimum: 0 }
  nsd:
    type: object
    additionalProperties: false
    properties:
      <<: [*cohort, *downloadable]
      sessions: { type: array, items: { type: integer, minimum: 0, maximum: 40 } }
      betas: *text
      cache: *text
  algonauts2023:
    type: object
    additionalProperties: false
    if: { not: { required: [files] } }
    then: { required: [root] }
    properties: { <<: [*any_kind, *downloadable], subjects: *subjects, max_images: *count }
  folder:
    type: object
    additionalProperties: false
    required: [images, responses, subjects]
    properties:
      <<: [*any_kind, *downloadable]
      images: *text
      pixel_range: &pixel_range
        type: [array, string]
        items: { type: number }
        minItems: 2
        maxItems: 2
        pattern: ^extremes$
        description: Give the values of black and white, such as [-1, 1], or the word extremes.
      responses: *text
      subjects: *subjects
      key: *text
      axes: { type: array, items: { enum: [trial, stimulus, repeat, unit, time, x, y, z] }, uniqueItems: true }
      window: { type: array, items: { type: number }, minItems: 2, maxItems: 2 }
      mask: *text
      labels:
        type: object
        additionalProperties: { type: array, items: { type: [integer, string] }, minItems: 1 }
      voxels: *text
      run_order: { type: array, items: { type: [string, integer] }, uniqueItems: true }
      trial_order: { enum: [rows, onset] }
      keep_odd_trials: { type: boolean }
      zscore: { type: boolean }
      min_reliability: { type: number, minimum: -1, maximum: 1 }
      stimuli: *stimuli
      intersect: { type: boolean }
      missing: &missing { type: [number, array], items: { type: number } }
  rdms:
    type: object
    additionalProperties: false
    required: [images, rdms]
    properties:
      <<: [*any_kind, *downloadable]
      images: *text
      pixel_range: *pixel_range
      rdms: *text
      key: *text
      subjects: *subjects
      stimuli: *stimuli
      intersect: { type: boolean }
      measure: { enum: [dissimilarity, similarity] }
      ignore_diagonal: { type: boolean }
      missing: *missing

  # An entry of `zoo`, after it is merged with the one that it patches or is `like`.
  model:
    type: object
    additionalProperties: false
    required: [source, id]
    properties:
      like: *name
      source: { enum: [timm, torchvision, open_clip, transformers, python, features, striate] }
      id: *text
      args: { type: object }
      weights: *text
      trained_by: { enum: [scale_study] }
      designed_on: { type: array, items: *name }
      state_key: *text
      pretrained: { type: boolean }
      seed: *seed
      layers: { type: array, items: { type: [string, integer] }, minItems: 1 }
      size: { type: integer, minimum: 8, maximum: 2048 }
      mean: { type: [number, array], items: { type: number }, <<: *channels }
      std: { <<: [*positive, *channels], type: [number, array], items: *positive }
      degrees: *positive
      pool:
        anyOf: [*count, { const: cls }]
        description: Give a whole number from 1, or the word cls.
      grid:
        type: object
        propertyNames:
          type: string
          pattern: '^((args|entry)\.)?[^\W\d]\w*(?![\s\S])'
          description: Its keys are names of the model's arguments, or size, pool or degrees.
        additionalProperties: { type: array, minItems: 1 }
      stimuli: *stimuli
      year: { type: integer, minimum: 1900, maximum: 2200 }
      family: { enum: [CNN, Transformer, self-supervised, bio-inspired, baseline] }
      note: *text
      units: *count
      training: *text
      top1: { type: number, minimum: 0, maximum: 100 }
      citation: *text
      licence: *text

type: object
additionalProperties: false
properties:
  dataset: *name
  rois: { <<: *names, type: [array, "null"] }
  models: *names
  reference: *optional_name
  beyond: { <<: *names, type: [array, "null"], minItems: 0 }
  metrics: { type: array, minItems: 1, uniqueItems: true }
  folds: { type: integer, minimum: 2, maximum: 20 }
  seed: *seed
  near_duplicates: { enum: [group, ignore] }
  statistics: { enum: [crossfit, paper] }
  standardize: { enum: [train, per_fold] }
  crop: { enum: [none, checkpoint] }
  equivalence: { <<: *positive, exclusiveMaximum: 1 }
  equal_units: { <<: *count, maximum: 20000 }
  frontier:
    type: object
    additionalProperties: false
    properties: { top: *count, window: *count }
  device:
    type: string
    pattern: '^(auto|cpu|cuda(:\d+)?)$'
    description: Choose auto, cpu or cuda.
  batch_size: *count
  keep_activations: { type: boolean }
  scratch: { <<: *text, type: [string, "null"] }
  slurm:
    type: object
    additionalProperties: false
    properties:
      account: { <<: *name, type: [string, integer, "null"] }
      partition: *optional_name
      gpu_partition: *optional_name
  scale:
    type: object
    additionalProperties: false
    properties:
      preset: { enum: [cpu, paper, tiny] }
      mnist: { <<: *text, type: [string, "null"] }
      hangul: { <<: *text, type: [string, "null"] }
      models: { <<: *names, type: [array, "null"] }
      seed: *seed
      seeds: { <<: *count, type: [integer, "null"], maximum: 100 }
      steps: { <<: *count, type: [integer, "null"] }
      batch_size: { type: [integer, "null"], minimum: 2 }
      max_digits: { type: [integer, "null"], minimum: 10 }
      deep: { type: boolean }
      freeze_s1: { type: boolean }
      plain_digits: { type: boolean }
  datasets:
    type: object
    propertyNames: *name
    additionalProperties: { type: object }
  zoo:
    type: object
    propertyNames: *name
    additionalProperties: { type: object }
