#!/usr/bin/env python3
"""Prune a GPT-2 model's weights by magnitude and by WANDA, for `lartune train --matrices`.

Needs numpy, torch and transformers. The model is a name on the Hugging Face Hub, or a folder.
"""

import argparse
import pathlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

PERCENTS = 80, 90
PETSC_MATRIX_ID = 1211216
PASSAGES, PASSAGE_TOKENS = 16, 128


def keep_largest(scores: Floats, percent: int) -> Mask:
    """Drops this share of each row."""
    dropped = scores.shape[1] * percent // 100
    keep = np.zeros(scores.shape, bool)
    np.put_along_axis(keep, np.argpartition(scores, dropped)[:, dropped:], True, axis=1)
    return keep


def by_magnitude(weights: Floats, percent: int) -> Mask:
    """All of a layer's weights compete."""
    return keep_largest(np.abs(weights).reshape(1, -1), percent).reshape(weights.shape)


def by_wanda(weights: Floats, input_norms: Floats, percent: int) -> Mask:
    """One output's weights compete, each times its input's norm (Sun et al., ICLR 2024)."""
    return keep_largest(np.abs(weights) * input_norms, percent)


def write_petsc(path: pathlib.Path, weights: Floats, keep: Mask) -> None:
    with path.open("wb") as file:
        for part in [PETSC_MATRIX_ID, *keep.shape, keep.sum()], keep.sum(axis=1), keep.nonzero()[1]:
            np.asarray(part, ">i4").tofile(file)
        weights[keep].astype(">f8").tofile(file)


def read_layers(name: str, blocks: list[int]) -> dict[str, tuple[Floats, Floats]]:
    """Each layer's weights (outputs x inputs), and its inputs' norms on the model's own text."""
    import torch
    from transformers import GPT2LMHeadModel
    from transformers.pytorch_utils import Conv1D

    torch.manual_seed(1)
    torch.set_grad_enabled(False)
    model = GPT2LMHeadModel.from_pretrained(name).eval()
    if not all(0 <= block < model.config.n_layer for block in blocks):
        raise SystemExit(f"{name} has only the blocks 0 to {model.config.n_layer - 1}")
    start = torch.full((PASSAGES, 1), model.config.bos_token_id)
    text = model.generate(
        start,
        attention_mask=torch.ones_like(start),
        do_sample=True,
        min_length=PASSAGE_TOKENS,
        max_length=PASSAGE_TOKENS,
        pad_token_id=model.config.eos_token_id,
    )
    names = {model.lm_head: "head"} | {
        layer: f"h{block}.{path}"
        for block in blocks
        for path, layer in model.transformer.h[block].named_modules()
        if isinstance(layer, Conv1D)
    }
    layers = {}

    def observe(layer: Any, inputs: Any) -> None:
        weights = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
        norms = inputs[0].flatten(0, 1).norm(dim=0)
        layers[names[layer]] = np.ascontiguousarray(weights.detach().numpy()), norms.numpy()

    for layer in names:
        layer.register_forward_pre_hook(observe)
    model(text)
    return layers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("--model", default="distilbert/distilgpt2")
    parser.add_argument("--blocks", type=int, nargs="+", default=[0, 5], metavar="N")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for layer, (weights, norms) in read_layers(options.model, options.blocks).items():
        for percent in PERCENTS:
            for method, keep in (
                ("magnitude", by_magnitude(weights, percent)),
                ("wanda", by_wanda(weights, norms, percent)),
            ):
                # lartune keeps the names that agree up to the @ in one fold.
                name = f"{pathlib.Path(options.model).name}-{layer}@{method}{percent}.petsc"
                write_petsc(options.folder / name, weights, keep)
                print(f"Wrote {name}: {keep.sum()} nonzeros")


if __name__ == "__main__":
    main()
