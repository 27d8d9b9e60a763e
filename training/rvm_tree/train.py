"""The recipe of the shipped model: python -m training.rvm_tree.train DATA [-o MODEL]"""

import argparse
from pathlib import Path

from eyeline.core.estimators.rvm_tree.model_file import SHIPPED_MODEL, save_model
from eyeline.core.estimators.rvm_tree.settings import Settings
from eyeline.core.estimators.rvm_tree.training import train
from training.rvm_tree.data import loader, posed_face, posed_rows
from training.splits import is_held_out

SETTINGS = Settings(boxes="labels")
EYES_ONLY_EVERY = 3  # users' labels are often two eyes and no size, and their box shrinks as a head turns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the unpacked training sets, with poses.csv")
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED_MODEL)
    arguments = parser.parse_args()
    rows = [row for row in posed_rows(arguments.data) if not is_held_out(row["person"])]
    faces = [posed_face(row, own_box=number % EYES_ONLY_EVERY > 0) for number, row in enumerate(rows)]
    trained = train(faces, loader(arguments.data), SETTINGS)
    save_model(trained.tree, arguments.output)
    print(*trained.notes, trained.summary, sep="\n")


if __name__ == "__main__":
    main()
