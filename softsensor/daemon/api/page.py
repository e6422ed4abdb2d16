"""The operator page's files. They hold no plant data, so they need no token."""

from importlib.metadata import distribution
from pathlib import Path

from fastapi import APIRouter, HTTPException, Request, Response
from starlette.staticfiles import StaticFiles

router = APIRouter(include_in_schema=False)

_FOLDER = Path(__file__).parents[1] / "page"
# Only the files in this table are served, so no address can lead out of the folder.
_FILES = {path.relative_to(_FOLDER).as_posix(): path for path in _FOLDER.rglob("*") if path.is_file()}
# Plants have no internet, so the chart library comes from its installed package.
_FILES["plotly.js"] = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))


@router.get("/")
def page(request: Request) -> Response:
    return page_file(request, "index.html")


@router.get("/page/{name:path}")
def page_file(request: Request, name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404, "the page has no such file; open / instead")
    answer = StaticFiles().file_response(_FILES[name], _FILES[name].stat(), request.scope)
    # The browser keeps each file and asks whether it has changed, so an upgrade never mixes two releases.
    answer.headers["Cache-Control"] = "no-cache"
    return answer
