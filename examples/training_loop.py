"""Validate every checkpoint, and pick the best of several samples, with one `editval.Scorer`.

The "model" here only recolours red pixels, and does it better at each step. Put your pipeline in place of `sample`.
"""

from statistics import fmean

import numpy as np
from skimage import data

import editval

VALIDATION = [(data.stereo_motorcycle()[0] / 255, "Make the motorcycle blue")]


def sample(photo: np.ndarray, instruction: str, skill: float) -> np.ndarray:
    """Floats from 0 to 1, as a diffusers pipeline gives with output_type="np"."""
    is_red = photo[..., :1] > 2 * photo[..., 1:].max(axis=-1, keepdims=True)
    return np.where(is_red, (1 - skill) * photo + skill * photo[..., ::-1], photo)


def validate(scorer: editval.Scorer, skill: float) -> float:
    photos, instructions = zip(*VALIDATION, strict=True)
    outputs = [sample(photo, instruction, skill) for photo, instruction in VALIDATION]
    verdicts = scorer.batch(photos, outputs, instructions)
    # An instruction that the judge does not support has no reward. It is not a failure of the model.
    return fmean(verdict.reward for verdict in verdicts if verdict.reward is not None)


def best_of(scorer: editval.Scorer, photo: np.ndarray, instruction: str, candidates: list[np.ndarray]) -> int:
    verdicts = scorer.batch(photo, candidates, instruction)
    return max(range(len(candidates)), key=lambda number: verdicts[number].reward or 0)


def main() -> None:
    scorer = editval.Scorer()  # loads the models, once
    for step, skill in ((0, 0.0), (1000, 1.0)):
        print(f"step {step}: mean reward {validate(scorer, skill):.2f}")

    photo, instruction = VALIDATION[0]
    candidates = [photo, sample(photo, instruction, 1.0), np.zeros_like(photo)]
    print(f"best of {len(candidates)}: number {best_of(scorer, photo, instruction, candidates)}")


if __name__ == "__main__":
    main()
