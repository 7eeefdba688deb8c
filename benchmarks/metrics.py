"""Each metric against its fastest peer, on a synthetic layer of NSD's shape.

    python benchmarks/metrics.py [--units 4096 46656 200704] [--images 515] [--device cuda]

Every peer gets all subjects at once and each setting that could be its best; the quickest counts.
Striate is timed through `striate.score`, with its preparation of the subjects included.
rsatoolbox has no GPU path.
"""

import argparse
from functools import partial
from itertools import islice

import numpy as np
import torch
from himalaya.backend import set_backend
from himalaya.kernel_ridge import KernelRidgeCV
from rsatoolbox.data import Dataset
from rsatoolbox.rdm import calc_rdm, compare
from sklearn.model_selection import KFold
from timing import best_time, peak_memory

import striate

VOXELS = (1350, 1102, 1254, 877, 1113, 1127, 1142, 1074)


def study(images, units):
    """A rectified layer and noisy voxels that share 100 causes."""
    random = np.random.default_rng(0)
    causes = (
        random.standard_normal((images, 100), np.float32) / np.arange(1, 101, dtype="f4") ** 0.5
    )

    def view(columns, noise):
        signal = causes @ random.standard_normal((100, columns), np.float32)
        return signal + noise * random.standard_normal(signal.shape, np.float32)

    return view(units, 1).clip(min=0), {f"s{i}": view(n, 4) for i, n in enumerate(VOXELS)}


def folds(x, count):
    return islice(KFold(5, shuffle=True, random_state=42).split(x), count)


def zscore(columns):
    centred = columns - columns.mean(0)
    return centred / centred.square().mean(0).sqrt().clamp(min=1e-12)


def by_subject(per_voxel):
    return np.mean([part.mean().item() for part in per_voxel.split(VOXELS)])


def tensors(x, responses, device):
    return (torch.from_numpy(each).to(device) for each in (x, np.hstack(list(responses.values()))))


def rsatoolbox_rsa(x, responses, device, count):
    model = calc_rdm(Dataset(x), "correlation")
    subjects = [calc_rdm(Dataset(y), "correlation").get_vectors() for y in responses.values()]
    return [compare(model, np.vstack(subjects), "kendall").mean()]


def himalaya_ridge(x, responses, device, count, backend):
    """Himalaya has no closed-form leave-one-out, so it picks α on inner folds: a cheaper job."""
    set_backend(backend)
    x, y = tensors(x, responses, device)
    native = (lambda tensor: tensor) if backend != "numpy" else torch.Tensor.numpy
    scores = []
    for train, test in folds(x, count):
        training = x[train]
        mean = training.mean(0)
        deviation = training.sub_(mean).square().mean(0).sqrt().clamp(min=1e-12)
        limit = len(train) ** 0.5
        model = KernelRidgeCV(
            np.logspace(-8, 8, 17),
            cv=5,
            solver="eigenvalues",
            solver_params={"local_alpha": False},
            warn=False,
        )
        model.fit(native(training.div_(deviation)), native(y[train] - y[train].mean(0)))
        held_out = ((x[test] - mean) / deviation).clamp_(-limit, limit)
        predicted = torch.as_tensor(model.predict(native(held_out)), device=device)
        scores.append(by_subject((zscore(predicted) * zscore(y[test])).mean(0)))
    return [np.mean(scores)]


def torch_matching(x, responses, device, count, chunk):
    x, y = tensors(x, responses, device)
    scores = []
    for train, test in folds(x, count):
        y_train, y_test = zscore(y[train]), zscore(y[test])
        best, voxel_r, unit_r = torch.full_like(y[0], -torch.inf), torch.zeros_like(y[0]), []
        for units in x.split(chunk, dim=1):
            r, x_test = zscore(units[train]).T @ y_train, zscore(units[test])
            top, unit = r.max(dim=0)
            voxel_r = torch.where(top > best, (x_test[:, unit] * y_test).mean(0), voxel_r)
            best = torch.maximum(best, top)
            for own_r, own_test in zip(r.split(VOXELS, 1), y_test.split(VOXELS, 1), strict=True):
                unit_r.append((x_test * own_test[:, own_r.max(dim=1).indices]).mean(0))
        scores.append([torch.cat(unit_r).mean().item(), by_subject(voxel_r)])
    return np.mean(scores, axis=0)


def races(device, first_only):
    on_gpu = device != "cpu"
    backends = ["torch_cuda"] if on_gpu else ["torch", "numpy"]
    chunks = [8192, 32768] if on_gpu else [512, 256, 2048]
    count = 1 if first_only else None
    return {
        ("rsa",): {"rsatoolbox": rsatoolbox_rsa},
        ("ridge",): {
            f"himalaya, {name}": partial(himalaya_ridge, backend=name) for name in backends[:count]
        },
        ("match_units", "match_voxels"): {
            f"torch, chunks of {size}": partial(torch_matching, chunk=size)
            for size in chunks[:count]
        },
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--units", type=int, nargs="+", default=[4096, 46656, 200704])
    parser.add_argument("--images", type=int, default=515)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--one-setting", action="store_true", help="each peer's first only")
    parser.add_argument("--peer-folds", type=int, default=5, help="scaled up to 5; 0 for no peers")
    parser.add_argument("--only", nargs="+", choices=["rsa", "ridge", "match_units"])
    options = parser.parse_args()
    striate.score(*study(50, 200), device=options.device)  # compiles the kernels
    for units in options.units:
        x, responses = study(options.images, units)
        print(f"\n{len(x)} images × {units} units, on {options.device}")
        if options.device != "cpu":
            torch.cuda.reset_peak_memory_stats()
        contests = races(options.device, options.one_setting)
        ours = {
            metrics: best_time(
                partial(striate.score, x, responses, metrics, device=options.device),
                options.repeats,
            )
            for metrics in contests
            if metrics[0] in (options.only or metrics)
        }
        print(f"peak memory so far, the input included: {peak_memory() / 1000:.1f} GB")
        if options.device != "cpu":
            print(f"and on the GPU: {torch.cuda.max_memory_allocated() / 1e9:.1f} GB")
        for metrics, (seconds, table) in ours.items():
            means = table.groupby("metric", sort=False).score.mean().to_numpy()
            print(f"{' + '.join(metrics)}\n  {'striate':24}{seconds:7.3f} s{'':9}{means.round(4)}")
            for name, peer in contests[metrics].items() if options.peer_folds else []:
                theirs, means = best_time(
                    partial(peer, x, responses, options.device, options.peer_folds), options.repeats
                )
                theirs *= 1 if metrics == ("rsa",) else 5 / options.peer_folds
                print(f"  {name:24}{theirs:7.3f} s{theirs / seconds:6.1f}×  {np.round(means, 4)}")


if __name__ == "__main__":
    main()
