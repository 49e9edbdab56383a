"""What uses labels: adapting, evaluating and training."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from shapeseek.extras import require
from shapeseek.index.arguments import PathLike, absolute, checked_up, new_folder, no_progress
from shapeseek.index.core import Core
from shapeseek.pipeline.report import Progress

if TYPE_CHECKING:
    from shapeseek.evaluate.evaluation import Evaluation
    from shapeseek.evaluate.labels import LabelSource
    from shapeseek.search.adapting import Adaptation
    from shapeseek.train.loop import Training


class Research(Core):
    def adapt(
        self,
        source: str,
        target: str,
        labels: "LabelSource | Sequence[LabelSource] | None" = None,
        *,
        k: int | None = None,
        beta: float | None = None,
    ) -> "Adaptation":
        """Align two collections by the source's labels. Searches between them then use it, both ways."""
        from shapeseek.rank.adapter import Adapter
        from shapeseek.search.adapting import fit_adapter

        self._require_collections(source, target)
        with self._database.sole_writer():
            adapter = Adapter(k, beta)
            adaptation = fit_adapter(self._catalogue, source, target, labels, adapter)
            self._adaptations.put(source, target, adapter.state())
            self._learn()
        return adaptation

    def evaluate(
        self,
        labels: "LabelSource | Sequence[LabelSource]",
        methods: str | Sequence[str] = "default",
        convention: str = "psb",
        *,
        queries: str | None = None,
        gallery: str | None = None,
        out: PathLike | None = None,
    ) -> "Evaluation":
        """Score methods against class labels, which are used for nothing else.

        ``queries`` and ``gallery`` name collections; each defaults to every labelled item. ``out`` is
        a new folder for tables, rankings and plots.
        """
        from shapeseek.evaluate.labels import read_labels
        from shapeseek.search.trial import Trial

        with self._database.transaction():
            asking, found = (list(self._catalogue.items(self._filter(name))) for name in (queries, gallery))
            matched = read_labels(labels, {item.id: item for _, item in asking + found}.values())
            trial = Trial(self._searcher, self._reader, matched, asking, found)
            folder = None if out is None else new_folder(out)
            evaluation = trial.run([methods] if isinstance(methods, str) else methods, convention)
            if folder:
                from shapeseek.search.trial_files import write_files

                write_files(trial, evaluation, folder)
        return evaluation

    def evaluate_across(
        self,
        source: str,
        target: str,
        labels: "LabelSource | Sequence[LabelSource]",
        methods: Sequence[str] | None = None,
        convention: str = "psb",
        *,
        out: PathLike | None = None,
    ) -> "dict[str, Evaluation]":
        """Score methods in VDA's three scenarios, on half splits. No stored adaptation is used or changed.

        ``out`` is a new folder for precision-recall curves and sweeps of beta and k.
        """
        from shapeseek.search.cross_trial import USUAL_METHODS, CrossTrial

        with self._database.transaction():
            self._require_collections(source, target)
            trial = CrossTrial(self._catalogue, self._rankers, (source, target), labels)
            folder = None if out is None else new_folder(out)
            evaluations = trial.run(methods or USUAL_METHODS, convention)
            if folder:
                trial.save_figures(evaluations, convention, folder)
        return evaluations

    def train(
        self,
        labels: "LabelSource | Sequence[LabelSource]",
        out: PathLike,
        *sources: PathLike,
        collection: str | None = None,
        up: str | None = None,
        device: str = "auto",
        progress: Progress | None = None,
        **settings: Any,
    ) -> "Training":
        """Fine-tune MVCNN on labelled models and write it to ``out`` as ONNX, for ``Index(encoder=out)``.

        The models are those under ``sources``, or else the indexed ones. Any in a folder named
        ``test`` or ``val`` are left out. ``settings`` are the fields of `train.settings.Settings`.
        """
        require("transformers", "torch", "Training")
        from shapeseek.train.examples import labelled_examples
        from shapeseek.train.loop import train
        from shapeseek.train.settings import Settings

        paths = [absolute(source) for source in sources]
        examples = labelled_examples(self._catalogue, self._filter(collection), paths, labels, checked_up(up))
        return train(examples, Path(absolute(out)), Settings(**settings), device, progress or no_progress)
