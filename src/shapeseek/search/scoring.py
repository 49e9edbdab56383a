"""How each kind of query is scored. Photos, sketches and words are other domains than renders, and
each does best in another space; docs/how-it-works.md has the reasons."""

from dataclasses import dataclass

import numpy as np

from shapeseek.arrays import Array, unit
from shapeseek.encode.probes import things
from shapeseek.rank.base import Among, dot_among, mean_views, packed, reranked, top
from shapeseek.rank.graphs import strongest, weighted_rows
from shapeseek.rank.local_diffusion import BACKGROUND, SHORT_LIST, LocalDiffusion
from shapeseek.search.query import Query
from shapeseek.search.rankers import Fitted, Rankers
from shapeseek.store.reader import Reader

_NAME_BONUS = 0.1
# A perfect caption has a cosine of only about 0.12; scaled, it reads like the other scores.
_WORD_SCALE = 7
# A disliked item takes these shares of a score's lead: from what is more like it than the leading few
# are, and from what is very like it.
_BEYOND_THE_LEADERS, _VERY_LIKE, _LEADERS = 0.5, 0.1, 5
# The plain cosine of two models' mean views that says nothing of whether they are of a kind, and its weight.
_PLAIN_SCALES = {"siglip": (0.92, 3.4), "dinov2-small": (0.8, 2)}
_SMOOTHED_OVER = 5
_NAMING_SHARPNESS, _NAMING_WEIGHT = 100, 16


@dataclass(frozen=True)
class Scored:
    scores: Array
    weak: bool = False


@dataclass
class Scorer:
    """Scores one query against the gallery positions ``among`` of a fitted ranker."""

    reader: Reader
    rankers: Rankers
    fitted: Fitted
    among: Among

    def score(self, query: Query, judged: bool = True) -> Scored:
        """An example, words and liked items count equally; disliked items count against."""
        parts = [self._example(query, judged)] if len(query.views) else []
        if query.liked:
            parts.append(Scored(np.mean([self._example(each, False).scores for each in query.liked], axis=0)))
        if query.text:
            words = self._words(query)
            if parts:  # on the scale of the others: 0 for the usual, 1 for the best
                usual = np.median(words.scores)
                words = Scored((words.scores - usual) / max(words.scores.max() - usual, 1e-6), words.weak)
            parts.append(words)
        scores = parts[0].scores if len(parts) == 1 else np.mean([part.scores for part in parts], axis=0)
        if query.disliked:
            scores = self._lowered(scores, query.disliked)
        return Scored(scores, all(part.weak for part in parts))

    def _lowered(self, scores: Array, disliked: tuple[Query, ...]) -> Array:
        """By shares, as photos score on another scale than models. What the leaders have in common with a
        disliked item is what was asked for: one wrong car does not speak against cars."""
        against = np.max([self._example(each, False).scores for each in disliked], axis=0)
        usual, best = np.median(against), self.fitted.ranker.best_score
        reach = (against.max() if best is None else best) - usual
        likeness = np.clip((against - usual) / max(reach, 1e-6), 0, 1)
        leaders = top(np.where(likeness < 0.999, scores, -np.inf), _LEADERS)
        beyond = np.maximum(likeness - np.median(likeness[leaders]), 0)
        lead = np.maximum(scores - np.median(scores), 0)
        return np.asarray(scores - lead * (_BEYOND_THE_LEADERS * beyond + _VERY_LIKE * likeness**3))

    def _example(self, query: Query, judged: bool) -> Scored:
        ranker = self.fitted.ranker
        asked = self.rankers.input_of(ranker, query)
        if query.kind == "photo":
            scores = ranker.photo_similarity(asked, self.among, self._views_at)
        else:
            member = -1 if query.content is None else int(self.fitted.positions([query.content])[0])
            scores = ranker.similarity(asked, self.among, None if member < 0 else member)
        has_names = query.kind == "sketch" and self.rankers.recipe().reads_words
        if has_names and isinstance(ranker, LocalDiffusion):
            scores = self._with_things(query, scores, ranker.centre_)
        if not judged:
            return Scored(scores)
        best = self._best_others(query, scores)
        return Scored(scores, ranker.is_weak(asked, best, self._plain_evidence(query, best)))

    def _plain_evidence(self, query: Query, positions: Array) -> float:
        """For or against a match, in a ranker's units. A ranker sees only how a library's items differ, so
        alone it finds nothing alike among chairs only, and something alike for anything among a few parts."""
        scale, contents = _PLAIN_SCALES.get(self.rankers.recipe().encoder), self.fitted.contents[positions]
        if scale is None or not len(contents):
            return 0
        means = unit(mean_views([query.views, *(self.reader.views(each, True) for each in contents)]))
        neutral, weight = scale
        return weight * (float((means[1:] @ means[0]).max()) - neutral)

    def _best_others(self, query: Query, scores: Array) -> Array:
        """The gallery positions of the first few, less the item that was asked by its id."""
        places = top(scores, 4)
        positions = places if isinstance(self.among, slice) else self.among[places]
        return (
            np.asarray(positions[self.fitted.contents[positions] != query.content])
            if query.item
            else positions
        )

    def _words(self, query: Query) -> Scored:
        """How each item looks, and a bonus for the words in its name."""
        assert query.names
        bonus = np.zeros(len(self.fitted.contents) + 1)
        np.maximum.at(bonus, self.fitted.positions(query.names.contents), np.square(query.names.shares))
        bonus = bonus[:-1][self.among]
        if query.words is None:
            return Scored(bonus, bool(bonus.max() < 1))
        looks = self._looks_like(query.words)
        # Enough that a name with every word comes before any without; looks then order such names.
        lift = max(_NAME_BONUS, looks.scores.max() - looks.scores[bonus == 1].min(initial=np.inf) + 0.01)
        return Scored(_WORD_SCALE * (looks.scores + lift * bonus), looks.weak and bool(bonus.max() < 1))

    def _looks_like(self, words: Array) -> Scored:
        """The best view's cosine, averaged with that of the item's nearest items."""
        plain, means = self.rankers.mean_vectors()
        contents = self.fitted.contents[self.among]
        scores = dot_among(means, words, plain.positions(contents))
        usual = np.median(means[:BACKGROUND] @ words)
        weak = max(scores.max(), scores.max() - usual) < 0.06

        near = top(scores, SHORT_LIST)
        stored, bounds = packed(self._views_at(near))
        stored = unit(stored)
        best = np.maximum.reduceat(stored @ words, bounds[:-1])
        return Scored(reranked(scores, near, self._smoothed(best, near)), bool(weak))

    def _with_things(self, query: Query, scores: Array, usual: Array) -> Array:
        """People draw signs for things more than their shapes. So an item rises if the names that fit it fit
        the sketch too. ``usual`` is the library's mean view."""
        near = top(scores, SHORT_LIST)
        stored, bounds = packed(self._views_at(near))
        names = things()  # some of which fit every render, and so say nothing
        fits = np.maximum.reduceat((unit(stored) - usual) @ names.T, bounds[:-1])
        chances = np.exp(_NAMING_SHARPNESS * (fits - fits.max(axis=1, keepdims=True)))
        meant = self._smoothed(chances @ (names @ query.views.mean(axis=0)) / chances.sum(axis=1), near)
        return reranked(scores, near, scores[near] + _NAMING_WEIGHT * (meant - meant.max()))

    def _smoothed(self, values: Array, places: Array) -> Array:
        """Each item's value, averaged with those of its nearest among these."""
        points = self.rankers.points(self.fitted.contents[self.among][places])
        nearest, cosines = strongest(points @ points.T, _SMOOTHED_OVER)
        return weighted_rows(values[:, None], nearest, np.maximum(cosines, 0) ** 3 + 1e-6).ravel()

    def _views_at(self, places: Array) -> list[Array]:
        contents = self.fitted.contents[self.among][places]
        return [self.reader.views(content, absent_as_zero=True) for content in contents]
