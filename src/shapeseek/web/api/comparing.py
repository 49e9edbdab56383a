"""How two models relate: in numbers, in 3D and as a picture."""

from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Depends, Query, Response

from shapeseek.errors import UsageError
from shapeseek.web import schemas
from shapeseek.web.api.served import GLB, PNG, Served, giving


class _Pair(NamedTuple):
    first: Any
    second: Any
    hint: list[float] | None


def add_routes(api: APIRouter, served: Served) -> None:
    in_turn = [Depends(served.turn, scope="function")]

    def pair_of(
        b: Annotated[str, Query(description="An item's id.")],
        a: Annotated[str | None, Query(description="An item's id.")] = None,
        upload: Annotated[str | None, Query(description="In place of `a`.")] = None,
        hint: Annotated[list[float] | None, Query(description="The 16 numbers of a hit's transform.")] = None,
    ) -> _Pair:
        if a and not upload:
            return _Pair(served.item(a), served.item(b), hint)
        if upload and not a:
            return _Pair(served.uploads[upload].query, served.item(b), hint)
        raise UsageError("Give either `a` or `upload` to compare with `b`.")

    @api.get("/compare", dependencies=in_turn)
    def compare(pair: Annotated[_Pair, Depends(pair_of)]) -> schemas.ComparisonOut:
        """How an item or an upload relates to an item."""
        return schemas.ComparisonOut.of(served.index.compare(pair.first, pair.second, hint=pair.hint))

    @api.get("/compare/scene", dependencies=in_turn, **giving(GLB))
    def scene_of_changes(pair: Annotated[_Pair, Depends(pair_of)]) -> Response:
        """Both models, aligned, with added and removed material in colour."""
        return Response(
            served.index.scene_of_changes(pair.first, pair.second, hint=pair.hint), media_type=GLB
        )

    @api.get("/compare/picture", dependencies=in_turn, **giving(PNG))
    def picture_of_changes(pair: Annotated[_Pair, Depends(pair_of)]) -> Response:
        """The same, from the three sides that show the most change."""
        picture = served.index.picture_of_changes(pair.first, pair.second, hint=pair.hint)
        return Response(picture, media_type=PNG)
