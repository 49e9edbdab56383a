"""Everything that an evaluation can write: tables, rankings and plots."""

from pathlib import Path

from shapeseek.evaluate import plots
from shapeseek.evaluate.criteria import CRITERIA
from shapeseek.evaluate.evaluation import Evaluation
from shapeseek.evaluate.run_files import write_matrix, write_trec_qrels, write_trec_run
from shapeseek.evaluate.trial import Trial
from shapeseek.rank.base import mean_views
from shapeseek.spreadsheet import save_csv

_LARGEST_MATRIX = 20_000


def write_files(trial: Trial, evaluation: Evaluation, folder: Path) -> None:
    results = evaluation.as_dict(per_class=True, per_query=True).items()
    save_csv(
        folder / "per-class.csv",
        ["method", "class", *CRITERIA],
        (
            [method, name, *row.values()]
            for method, each in results
            for name, row in each["per_class"].items()
        ),
    )
    save_csv(
        folder / "per-query.csv",
        ["method", "id", "class", *CRITERIA],
        ([method, *row.values()] for method, each in results for row in each["per_query"]),
    )
    plots.precision_recall(evaluation.scores, "Precision and recall").savefig(folder / "precision-recall.png")
    write_trec_qrels(folder / "qrels.txt", trial.query_ids, trial.gallery_ids, trial.labels.of)

    queries = [trial.query_reader.stored(content) for content, _ in trial.queries]
    views = [query.views for query in queries]
    for method in evaluation.scores:
        if method.endswith(".matrix"):
            continue
        write_trec_run(
            folder / f"{method}.trec", method, trial.query_ids, trial.gallery_ids, trial.rankings(method)
        )
        if trial.query_ids == trial.gallery_ids and trial.labels.listed <= _LARGEST_MATRIX:
            places = trial.places(trial.query_ids)
            write_matrix(folder / f"{method}.matrix", trial.rankings(method), places, trial.labels.listed)
        ranker = trial.searcher.rankers.get(method).ranker
        inputs = [trial.searcher.rankers.input_of(ranker, query) for query in queries]
        if len(views) > 4 and (points := ranker.embedding(inputs)) is not None:
            spaces = {"Before learning": mean_views(views), f"After: {method}": points}
            plots.tsne(spaces, trial.query_labels).savefig(folder / f"{method}-tsne.png")
