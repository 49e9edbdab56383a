"""The ranking methods by name. Each is imported only when it is asked for."""

from functools import reduce
from importlib import import_module
from typing import Any

from shapeseek.arrays import Array
from shapeseek.encode.probes import TRUST, probe
from shapeseek.encode.recipes import Recipe
from shapeseek.errors import UsageError
from shapeseek.geometry.channel import FORM_LENGTH
from shapeseek.rank.base import Ranker
from shapeseek.rank.local_diffusion import LocalDiffusion

TAUGHT = "taught"
"""The one method that uses labels. They are an index's, so only its `Rankers` can make it."""

_FLGE, _PAPER = "rank.flge:FLGE", "rank.flge:FLGE.paper"
METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "default": ("rank.local_diffusion:LocalDiffusion", {}),
    "cosine": ("rank.cosine:Cosine", {}),
    "flge": (_FLGE, {}),
    "gi": (_FLGE, {"rounds": 0}),
    "gi+gr": ("rank.reciprocal:JaccardRefinement", {}),
    "gi+lm": (_FLGE, {"refine": False}),
    "flge-paper": (_PAPER, {}),
    "gi-paper": (_PAPER, {"rounds": 0}),
    "gi+gr-paper": ("rank.reciprocal:JaccardRefinement", {"paper": True}),
    "gi+lm-paper": (_PAPER, {"refine": False}),
    "nn": ("rank.set_distances:SetDistance", {"kind": "nn"}),
    "hausdorff": ("rank.set_distances:SetDistance", {"kind": "hausdorff"}),
    "summin": ("rank.set_distances:SetDistance", {"kind": "summin"}),
    "k-reciprocal": ("rank.reciprocal:KReciprocal", {}),
    "diffusion": ("rank.diffusion:Diffusion", {}),
    "mvcnn": ("rank.cosine:MaxPooled", {}),
}
METHODS |= {
    name.lower(): (f"baselines.{name.lower()}:{name}", {})
    for name in ("AVC", "CCFV", "WBGM", "MCG", "HGS", "HA", "ERD", "ED", "BoVF", "LMDF", "MSTM")
}


def new_ranker(method: str, **changes: Any) -> Ranker:
    """An unfitted ranker. ``X+flge`` and ``X+flge-paper`` start FLGE from the ranking of X."""
    if method not in METHODS:
        first, _, second = method.rpartition("+")
        if first in METHODS and second in {"flge", "flge-paper"}:
            return new_ranker(second, initial=new_ranker(first), **changes)
        if TAUGHT in {method, first}:
            raise UsageError("taught serves only a search or a plain evaluation, and cannot start FLGE.")
        if method.startswith("hfa"):
            raise UsageError(
                "hfa learns from a source's labels, so it runs in: evaluate --source NAME --target NAME"
            )
        raise UsageError(
            f"Unknown method {method!r}. Choose from: {', '.join(METHODS)}, taught, or METHOD+flge."
        )
    place, settings = METHODS[method]
    module, name = place.split(":")
    build: Any = reduce(getattr, name.split("."), import_module(f"shapeseek.{module}"))
    return build(**settings | changes)  # type: ignore[no-any-return]


def index_ranker(method: str, recipe: Recipe) -> Ranker:
    """As `new_ranker`, for an index's items. They have forms, and may have views of several poses."""
    ranker = new_ranker(method)
    if isinstance(ranker.initial, LocalDiffusion):
        ranker.initial = LocalDiffusion(*default_settings(recipe))
    return LocalDiffusion(*default_settings(recipe)) if isinstance(ranker, LocalDiffusion) else ranker


def default_settings(recipe: Recipe) -> tuple[int, Array | None]:
    """For a `LocalDiffusion` of an index's items."""
    odds = probe(recipe.encoder, "upright-2") if recipe.mixes_poses else None
    return FORM_LENGTH, None if odds is None else TRUST[recipe.encoder].probe * odds


def adapting_space(recipe: Recipe) -> LocalDiffusion | None:
    """Where views are of several poses, an `Adapter` does better from the default's space than from them."""
    return LocalDiffusion(*default_settings(recipe)) if recipe.mixes_poses else None
