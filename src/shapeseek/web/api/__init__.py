"""The JSON API. It names items by id and never by path, so it serves only what is indexed."""

from fastapi import APIRouter

from shapeseek.index import Index
from shapeseek.web.api import browsing, comparing, duplicates, files, searching, status
from shapeseek.web.api.served import Served


def router(index: Index) -> APIRouter:
    api, served = APIRouter(prefix="/api"), Served(index)
    for topic in searching, comparing, browsing, files, duplicates, status:
        topic.add_routes(api, served)
    return api
