"""Time stepping and seeking in the window, watch memory over a long clip, and measure carried eyes.

python benchmarks/video.py speed [HEIGHT [KEY_FRAME_EVERY]] | memory [MINUTES] | path | webcam CLIP
"""

import math
import os
import random
import resource
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
from clips import encode, moving_photo

from eyeline.core.estimators.registry import create_estimator
from eyeline.core.face import CLICKED, Face
from eyeline.core.labelling.carrying import carry
from eyeline.core.store.project import Project
from eyeline.core.store.records import Image

KEY_EVERY = 50


def noisy_clip(file: Path, frames: int, height: int, key_every: str) -> Path:
    """H.264 with B-frames, and with sensor-like noise."""
    size = height * 16 // 9, height
    noise = np.random.default_rng(0).integers(0, 8, (height + 180, size[0], 3), np.uint8)
    moving = enumerate(moving_photo(frames, size, height / 2.4))
    noisy = (cv2.add(pixels, noise[n * 37 % 180 :][:height]) for n, (pixels, _) in moving)
    return encode(file, noisy, options={"preset": "veryfast", "g": key_every, "sc_threshold": "0"})


def speed(scratch: Path, height: str = "720", key_every: str = "250") -> None:
    time_steps(scratch, noisy_clip(scratch / "clip.mp4", 750, int(height), key_every))


def has_work_behind() -> bool:
    """Whether a thread besides this one is running, or waiting for a core. It needs Linux."""
    states = []
    for thread in Path("/proc/self/task").iterdir():
        with suppress(OSError):  # it has just ended
            states.append((thread / "stat").read_text().rpartition(")")[2].split()[0])
    return states.count("R") > 1


def time_steps(scratch: Path, clip: Path) -> None:
    os.environ.update(XDG_CONFIG_HOME=str(scratch / "settings"))
    from eyeline.gui.app.application import create_application, open_window

    application = create_application()
    window = open_window([clip])
    session = window.session

    def wait(seconds: float = 0.0) -> None:
        """On a busy machine, work behind the window still gets that many seconds of one core."""
        until, cpu_until = time.perf_counter() + seconds, time.process_time() + seconds
        while (
            time.perf_counter() < until
            or not (session.pictures.current and window.player.frames)
            or (time.process_time() < cpu_until and has_work_behind())
        ):
            application.processEvents()
            time.sleep(0.002)

    def show(place: int, rest: float) -> tuple[float, float]:
        wait(rest)
        began, cpu = time.perf_counter(), time.process_time()
        window.player.go_to(place)
        wait()
        window.canvas.repaint()
        return 1000 * (time.perf_counter() - began), 1000 * (time.process_time() - cpu)

    wait(2)
    for name, start, places, rest in (
        ("step forward", 0, range(1, 100), 1 / 30),
        ("step back", 749, range(748, 448, -1), 1 / 30),
        ("random seek", 749, random.Random(0).sample(range(750), 15), 0.2),
    ):
        show(start, 0.5)
        wait(0.5)
        figures = np.percentile([show(place, rest) for place in places], (50, 95, 100), axis=0).T
        for clock, (median, high, worst) in zip(("wall", "CPU"), figures, strict=True):
            print(
                f"{name}, {clock}: median {median:.1f} ms, 95% {high:.1f} ms, worst {worst:.0f} ms",
                flush=True,
            )
    print(f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")
    window.close()


def long_clip(scratch: Path, minutes: int) -> Path:
    """A folder with a 320 x 240 clip, made by repeating ten seconds without encoding them again."""
    piece = encode(scratch / "piece.mkv", (pixels for pixels, _ in moving_photo(300)))
    (scratch / "long").mkdir()
    with av.open(str(piece)) as source, av.open(str(scratch / "long" / "clip.mkv"), "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        packets = [(bytes(p), p.pts, p.is_keyframe, p.time_base) for p in source.demux() if p.size]
        for number in range(300 * 6 * minutes):
            content, pts, is_key, time_base = packets[number % 300]
            packet = av.Packet(content)
            packet.stream, packet.time_base, packet.is_keyframe = stream, time_base, is_key
            packet.pts, packet.dts = pts + number // 300 * 10_000, number * 100 // 3 - 200
            output.mux(packet)
    return scratch / "long"


def memory(scratch: Path, minutes: str = "60") -> None:
    """Reads every frame of a long clip."""
    folder, began = long_clip(scratch, int(minutes)), time.perf_counter()
    with Project.open(folder) as project:
        frames = project.images()
        print(f"{len(frames):,} frames listed in {time.perf_counter() - began:.1f} s")
        for number, frame in enumerate(frames, 1):
            project.pixels(frame)
            if number % (len(frames) // 6) == 0:
                print(f"after {number:,}: peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


def carried_errors(project: Project, reference: dict[Image, Face], keys: list[Image]) -> dict[Image, float]:
    """The worse eye's distance in pixels on each other frame; infinite where the track did not reach."""
    layer, frames = project.layer(), project.images()
    for key in keys:
        face = Face.from_eyes(
            *(eye.point for eye in (reference[key].right_eye, reference[key].left_eye) if eye)
        )
        project.add_faces(layer, key, [replace(face, eyes_source=CLICKED, person="them")])
    began, reached = time.perf_counter(), -1
    for key in keys:
        if frames.index(key) > reached:
            carried = carry(project, layer, frames, key, project.faces(layer, key)[0])
            project.apply(carried.edit(project, layer))
            reached = frames.index(carried.stopped_at) - 1 if carried.stopped_at else len(frames)
            if carried.stopped_at:
                print(f"  stopped at {carried.stopped_at}, because {carried.reason}")
    print(f"  {len(frames) / (time.perf_counter() - began):.0f} frames a second")
    found = project.all_faces(layer)

    def error(frame: Image, truth: Face) -> float:
        ours, theirs = frame.id in found and found[frame.id][0].visible_eyes, truth.visible_eyes
        return max(map(math.dist, ours, theirs)) if ours and theirs else math.inf

    return {frame: error(frame, truth) for frame, truth in reference.items() if frame not in keys}


def path(scratch: Path) -> None:
    for name in ("astronaut", "grace_hopper"):
        pixels, truth = zip(*moving_photo(200, (640, 480), 160, name), strict=True)
        (scratch / name).mkdir()
        with Project.open(encode(scratch / name / "clip.mp4", pixels)) as project:
            frames = project.images()
            errors = list(carried_errors(project, dict(zip(frames, truth, strict=True)), frames[:1]).values())
        print(f"{name}, from one key frame: median {np.median(errors):.2f} px, worst {max(errors):.2f} px")


def webcam(scratch: Path, clip: str) -> None:
    with Project.open(shutil.copy(clip, scratch)) as project:
        estimator, frames, reference = create_estimator("eyenet"), project.images(), {}
        for frame in frames:
            if faces := [face for face in estimator.estimate(project.pixels(frame)).faces if face.ipd]:
                reference[frame] = max(faces, key=lambda face: face.size)
        errors = carried_errors(project, reference, [f for f in frames[::KEY_EVERY] if f in reference])
    shares = np.array([error / (reference[frame].ipd or 1) for frame, error in errors.items()])
    for name, part in (
        ("all", shares),
        *zip(("first half", "second half"), np.array_split(shares, 2), strict=True),
    ):
        print(f"{name}: {np.mean(part <= 0.05):.1%} of {len(part)} within 0.05 IPD")


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (speed, memory, path, webcam)}
    if len(sys.argv) < 2 or sys.argv[1] not in jobs:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        jobs[sys.argv[1]](Path(temporary), *sys.argv[2:])
