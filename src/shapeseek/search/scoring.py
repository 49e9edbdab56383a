"""How each kind of query is scored. Photos, sketches and words are other domains than renders, and
each does best in another space; docs/queries.md has the measurements."""

from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.rank.base import Among, dot_among, set_means, top
from shapeseek.rank.cosine import Cosine
from shapeseek.rank.local_diffusion import SHORT_LIST, LocalDiffusion
from shapeseek.search.fitted import Fitted, Rankers
from shapeseek.search.query import Query
from shapeseek.store.catalogue import Catalogue
from shapeseek.store.names import name_matches

_NAME_BONUS = 0.1
# A perfect caption has a cosine of only about 0.12; scaled, it reads like the other scores.
_WORD_SCALE = 7
_DISLIKE = 0.5
# The gallery's order is a hash's, so its first rows are a fair sample of what is not a match.
_BACKGROUND, _TOO_FEW_TO_JUDGE = 512, 20


@dataclass(frozen=True)
class Scored:
    scores: Array
    weak: bool = False


@dataclass
class Scorer:
    """Scores one query against the gallery positions ``among`` of a fitted ranker."""

    catalogue: Catalogue
    rankers: Rankers
    fitted: Fitted
    among: Among

    def score(self, query: Query, judged: bool = True) -> Scored:
        """An example, words and liked items count equally; disliked items count against."""
        parts = [self._example(query, judged)] if len(query.views) else []
        if query.liked:
            parts.append(Scored(np.mean([self._example(each, False).scores for each in query.liked], axis=0)))
        if query.words is not None:
            words = self._words(query.words, query.text)
            if parts or query.disliked:  # on the scale of the others: 0 for the usual, 1 for the best
                usual = np.median(words.scores)
                words = Scored((words.scores - usual) / max(words.scores.max() - usual, 1e-6), words.weak)
            parts.append(words)
        scores = parts[0].scores if len(parts) == 1 else np.mean([part.scores for part in parts], axis=0)
        if query.disliked:
            against = np.max([self._example(each, False).scores for each in query.disliked], axis=0)
            scores = scores - _DISLIKE * np.maximum(against - np.median(against), 0)
        return Scored(scores, all(part.weak for part in parts))

    def _example(self, query: Query, judged: bool) -> Scored:
        ranker = self.fitted.ranker
        if query.kind == "photo" and isinstance(ranker, LocalDiffusion):
            scores = self._photo(ranker, query.views)
        else:
            member = -1 if query.content is None else int(self.fitted.positions([query.content])[0])
            asked = self.rankers.descriptors.of_query(ranker, query) if ranker.needs else query.views
            scores = ranker.similarity(asked, self.among, None if member < 0 else member)
        return Scored(
            scores, judged and isinstance(ranker, LocalDiffusion) and self._is_weak(ranker, query, scores)
        )

    def _photo(self, ranker: LocalDiffusion, views: Array) -> Array:
        """No diffusion, which would favour the class over the very object; half goes to the best view."""
        scores = dot_among(ranker.points_, ranker.transform([views])[0], self.among)
        near, stored, bounds = self._short_list(scores)
        best = np.maximum.reduceat(ranker.transform(stored) @ ranker.transform(views).T, bounds[:-1]).mean(
            axis=1
        )
        return _reranked(scores, near, (scores[near] + best) / 2)

    def _words(self, words: Array, text: str) -> Scored:
        """The best view's cosine, averaged with that of the item's nearest items; then its name."""
        plain, learned = self.rankers.get("cosine"), self.rankers.get("default")
        assert isinstance(plain.ranker, Cosine) and isinstance(learned.ranker, LocalDiffusion)
        contents = self.fitted.contents[self.among]
        scores = dot_among(plain.ranker.means_, words, plain.positions(contents))
        usual = np.median(plain.ranker.means_[:_BACKGROUND] @ words)
        weak = max(scores.max(), scores.max() - usual) < 0.06

        near, stored, bounds = self._short_list(scores)
        best, points = (
            np.maximum.reduceat(stored @ words, bounds[:-1]),
            learned.ranker.transform(set_means(stored, bounds)),
        )
        alike = points @ points.T
        weights = np.maximum(alike, 0) ** 3 * (
            alike >= np.sort(alike, axis=1)[:, -min(5, len(near)), None]
        ) + 1e-6 * np.eye(len(near))
        scores = _reranked(scores, near, weights @ best / weights.sum(axis=1))

        named, bonus = name_matches(self.catalogue.database, text), np.zeros(len(self.fitted.contents) + 1)
        bonus[self.fitted.positions(list(named))] = np.square(list(named.values()))
        bonus = bonus[:-1][self.among]
        # Enough that a name with every word comes before any without; looks then order such names.
        lift = max(_NAME_BONUS, scores.max() - scores[bonus == 1].min(initial=np.inf) + 0.01)
        return Scored(_WORD_SCALE * (scores + lift * bonus), bool(weak and bonus.max() < 1))

    def _short_list(self, scores: Array) -> tuple[Array, Array, Array]:
        """The best places, and their unit-length views as a packed array with its bounds."""
        near = top(scores, SHORT_LIST)
        sets = [
            self.catalogue.views(content, absent_as_zero=True)
            for content in self.fitted.contents[self.among][near]
        ]
        return near, unit(np.concatenate(sets)), np.cumsum([0, *map(len, sets)])

    def _is_weak(self, ranker: LocalDiffusion, query: Query, scores: Array) -> bool:
        """Whether the best few fail to stand out from this query's likeness to the gallery at large."""
        if len(ranker.points_) < _TOO_FEW_TO_JUDGE:
            return False
        point, first = ranker.transform([query.views])[0], top(scores, 4)
        first = first[self.fitted.contents[self.among][first] != query.content] if query.item else first
        best = (ranker.points_[first if isinstance(self.among, slice) else self.among[first]] @ point).max(
            initial=-1
        )
        background = np.sort(ranker.points_[:_BACKGROUND] @ point)
        low, usual = background[len(background) // 6], background[len(background) // 2]
        return bool(best - usual < 4 * (usual - low) and best < 0.5)


def _reranked(scores: Array, near: Array, better: Array) -> Array:
    """Give the short list its better scores, and keep everything else below it."""
    scores = scores - max(scores[near].min() - better.min(), 0)
    scores[near] = better
    return np.asarray(scores)
