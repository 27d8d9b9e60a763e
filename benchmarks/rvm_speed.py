"""Speed and memory of rvm-tree: python -m benchmarks.rvm_speed DATA PART

predict   one prediction with the shipped model, from the photo to three angles with deviations
tree      a whole tree on 5,000 FairFace faces, from the files
large     the same on 50,000 faces: FairFace's, repeated with other crops
peer      one machine on 1,000 faces against `fastrvm`, which must be installed

Each part runs in a process of its own, so that the peak memory is its own.
"""

import argparse
import resource
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from eyeline.core.estimators.rvm_tree import RvmTree, RvmTreeParameters
from eyeline.core.estimators.rvm_tree.features import CropBox, features_of
from eyeline.core.estimators.rvm_tree.machine import fit_machine
from eyeline.core.estimators.rvm_tree.samples import Labelled, cut_samples
from eyeline.core.estimators.rvm_tree.settings import Settings, settings_from
from eyeline.core.estimators.rvm_tree.training import train
from eyeline.core.geometry.plane import similarity
from training.rvm_tree.data import loader, posed_face, posed_rows


def fairface(data, count):
    """Past the end of the set, the faces come again with their boxes moved by a few pixels."""
    faces = [posed_face(row) for row in posed_rows(data) if row["person"].startswith("train/")]
    return [
        Labelled(image, face.transformed(similarity((0, 0), (3 * (number // len(faces)), 0))))
        for number, (image, face) in enumerate(islice(cycle(faces), count))
    ]


def timed(work):
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    return result, time.perf_counter() - wall, time.process_time() - cpu


def predict(data, _):
    estimator, load = RvmTree(RvmTreeParameters(faces="truth")), loader(data)
    cases = [(load(image), CropBox.of_label(face)) for image, face in fairface(data, 500)]
    times = [timed(lambda case=case: estimator.path(*case))[1] * 1000 for case in cases * 4]
    print(f"median {np.median(times):.3f} ms, 90th percentile {np.percentile(times, 90):.3f} ms")


def tree(data, settings, count=5000):
    faces = fairface(data, count)
    trained, wall, cpu = timed(lambda: train(faces, loader(data), settings))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    kept = len(trained.tree.nodes[0].machine.vectors) / count
    print(f"{trained.summary}\n{wall:.1f} s, {cpu:.1f} s of CPU, {peak:.2f} GB; the root keeps {kept:.1%}")


def large(data, settings):
    tree(data, settings, 50_000)


def peer(data, _):
    """The paper's features and width, with no limit on the vectors. The peer fits yaw alone."""
    from fastrvm import RVR

    settings = Settings(features="grid", boxes="labels", copies=0)
    samples = cut_samples(fairface(data, 2000), loader(data), settings)
    features = np.array([features_of(crop, settings) for crop in samples.crops])
    (known, new), (angles, truth) = np.split(features, 2), np.split(samples.angles, 2)
    ours, wall, cpu = timed(lambda: fit_machine(known, angles, width=settings.width))
    error = np.abs(ours.predict(new)[0] - truth)[:, 0].mean()
    print(
        f"ours, three angles: {wall:.2f} s ({cpu:.2f} of CPU), {len(ours.vectors)} vectors, yaw {error:.1f}°"
    )
    model = RVR(kernel="rbf", gamma=settings.width**-2, fit_intercept=True)
    _, peer_wall, peer_cpu = timed(lambda: model.fit(known.astype(float), angles[:, 0]))
    error = np.abs(model.predict(new.astype(float)) - truth[:, 0]).mean()
    vectors = len(model.relevance_)
    print(f"fastrvm, yaw: {peer_wall:.1f} s ({peer_cpu:.1f} of CPU), {vectors} vectors, yaw {error:.1f}°")
    print(f"{peer_wall / wall:.0f} times faster, {peer_cpu / cpu:.0f} times by CPU time")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (predict, tree, large, peer)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the unpacked training sets, with their label files")
    parser.add_argument("part", choices=parts)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a training setting")
    arguments = parser.parse_args()
    given = dict(setting.split("=") for setting in arguments.set)
    parts[arguments.part](arguments.data, settings_from({"boxes": "labels", **given}))
