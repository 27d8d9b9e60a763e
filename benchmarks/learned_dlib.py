"""dlib's shape trainer, given the true boxes. benchmarks/learned.py runs this."""

import os
import pickle
import sys
import time
from pathlib import Path

import dlib

file = Path(sys.argv[1])
training, testing = pickle.loads(file.read_bytes())
options = dlib.shape_predictor_training_options()
options.num_threads = os.cpu_count()
if sys.argv[2] == "example":  # what dlib's own example sets for a very small training set
    options.oversampling_amount, options.nu, options.tree_depth = 300, 0.05, 2
shapes = [
    [dlib.full_object_detection(dlib.rectangle(*box), [dlib.point(round(x), round(y)) for x, y in points])]
    for _, box, points in training
]
started = time.perf_counter(), time.process_time()
predictor = dlib.train_shape_predictor([pixels for pixels, _, _ in training], shapes, options)
seconds = time.perf_counter() - started[0], time.process_time() - started[1]
answers = [
    [(p.x, p.y) for p in predictor(pixels, dlib.rectangle(*box)).parts()] for pixels, box, _ in testing
]
file.write_bytes(pickle.dumps((answers, seconds)))
