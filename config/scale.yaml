# The presets of the scale study. docs/scale.md explains them.

paper:
  note: full size
  jobs: { threads: 8, mem_mb: 16000, minutes: 480 }
  seeds: 3
  canvas: 224
  digits: { train: 50000, validation: 10000, test: 10000 }
  training: { batch_size: 48, rate: 1.0e-4, decay: false, checks: 60 }
  chmax:
    steps: 62500 # 60 epochs
    network: &paper_chmax { sizes: [4, 8, 12, 16], channels: 128, grid: 17 }
  hmax_pyramid: { images: 10000, network: *paper_chmax }
  hmax:
    images: 10000
    network: { prototypes: 500 }
  enn:
    steps: 10400
    network:
      levels: [-5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5]
      side: 224
      layers: [[11, 128, 5], [5, 256, 5], [5, 512, 5], [5, 512, 5]] # filter, channels, pool
  vgg16: { steps: 20800, network: { width: 64, hidden: 4096 } }
  resnet50: { steps: 20800, network: { width: 64 } }

cpu:
  note: reduced size
  jobs: { threads: 1, mem_mb: 3000, minutes: 60 }
  seeds: 3
  canvas: 112
  digits: { train: 50000, validation: 1000, test: 1000 }
  training: { steps: 2000, batch_size: 32, rate: 3.0e-3, decay: true, checks: 10 }
  chmax:
    network: &cpu_chmax { sizes: [4, 8, 12], channels: 64, grid: 11, test_grid: 11 }
  hmax_pyramid: { images: 10000, network: *cpu_chmax }
  hmax:
    images: 10000
    network: { prototypes: 100 }
  enn:
    rate: 1.0e-2
    network:
      levels: [-10, -8, -6, -4, -2, 0, 2]
      side: 40
      layers: [[5, 16, 3], [5, 32, 3], [3, 64, 0], [3, 64, 0]]
  vgg16: { rate: 1.0e-3, network: { width: 16, shrink: 1.75 } }
  resnet50: { network: { width: 16 } }

tiny:
  note: toy size
  jobs: { threads: 1, mem_mb: 2000, minutes: 10 }
  seeds: 1
  canvas: 64
  digits: { train: 40, validation: 10, test: 4 }
  training: { steps: 4, batch_size: 8, rate: 3.0e-3, decay: true, checks: 2 }
  chmax:
    network: &tiny_chmax { sizes: [4], channels: 8, grid: 5, test_grid: 5 }
  hmax_pyramid: { images: 20, network: *tiny_chmax }
  hmax:
    images: 20
    network: { prototypes: 2 }
  enn:
    network: { levels: [-8, -4], side: 16, layers: [[5, 8, 3]] }
  vgg16: { network: { width: 2, shrink: 2 } }
  resnet50: { network: { width: 2, shrink: 2 } }
