"""Label Studio's ML-backend protocol, as its ``ml/api_connector.py`` calls it.

Every prediction request carries the project's labelling setup, so nothing is kept between requests.
"""

from statistics import fmean
from typing import Any, NamedTuple

from fastapi import APIRouter
from pydantic import BaseModel, Field

from spanwright.errors import InputError
from spanwright.formats.annotations.label_studio import value_of
from spanwright.formats.xml import Element, parse_xml
from spanwright.model.recogniser import Model
from spanwright.web.server import Json

# Where Label Studio puts the lines of a text file that was imported before the setup named a field.
_UNNAMED_FIELD = "$undefined$"
_MISSING = object()


class SetupRequest(BaseModel):
    label_config: str | None = Field(None, alias="schema")


class Task(BaseModel):
    data: dict[str, Any]


class PredictRequest(BaseModel):
    tasks: list[Task]
    label_config: str


class Target(NamedTuple):
    """A <Labels> tag and the <Text> tag that it applies to."""

    from_name: str
    to_name: str
    field: str
    labels: dict[str, str]  # from the model's label to the project's


def routes(model: Model, model_version: str) -> APIRouter:
    router = APIRouter(tags=["Label Studio"])

    @router.post("/setup")
    def setup(request: SetupRequest) -> dict[str, str]:
        """Check that the project's labelling setup fits the model."""
        if request.label_config:
            find_targets(request.label_config, model.labels, may_be_empty=True)
        return {"model_version": model_version}

    @router.post("/predict")
    def predict(request: PredictRequest) -> Json:
        """One prediction for each task, in order."""
        targets = find_targets(request.label_config, model.labels)
        # One task with no text gets no spans. If none has the field, the setup is at fault.
        for target in targets if request.tasks else ():
            if all(_value(task, target.field) is _MISSING for task in request.tasks):
                raise InputError(
                    f"A task has no text in the field {target.field!r}, which the labelling setup names."
                )
        results = [
            _predict(model, task, targets) | {"model_version": model_version} for task in request.tasks
        ]
        return Json({"results": results})

    @router.get("/versions")
    def versions() -> dict[str, list[str]]:
        return {"versions": [model_version]}

    @router.post("/webhook")
    def webhook() -> dict[str, str]:
        """Events are acknowledged and dropped: the server does not train."""
        return {"status": "ignored"}

    return router


def find_targets(config: str, labels: tuple[str, ...], may_be_empty: bool = False) -> list[Target]:
    root = parse_xml(config.strip().encode("utf-8", "replace"), "the labelling setup", "utf-8")
    if may_be_empty and not len(root):  # A new project's setup is <View></View>.
        return []
    fields = {
        text.get("name"): text.get("value", "").lstrip("$")
        for text in root.iter("Text")
        if text.get("valueType") != "url"
    }
    targets = [
        Target(control.get("name", ""), to_name, fields[to_name], names)
        for control in root.iter("Labels")
        for to_name in control.get("toName", "").split(",")
        if to_name in fields and (names := _project_labels(control, labels))
    ]
    if not targets:
        raise InputError(
            "The labelling setup needs a <Text> tag whose text is in the task, and for it a <Labels> tag "
            f"with one of the model's labels: {', '.join(labels)}. For a label that has another name there, "
            f'write <Label value="Its name" predicted_values="{labels[0]}"/>.'
        )
    return targets


def _project_labels(control: Element, labels: tuple[str, ...]) -> dict[str, str]:
    """Map the model's labels to the setup's, by the alias where there is one, and drop the rest."""
    names = {}
    for tag in control.iter("Label"):
        value, alias = tag.get("value", ""), tag.get("alias", "")
        for name in (value, alias, *tag.get("predicted_values", "").split(",")):
            names[name.strip().casefold()] = alias or value
    return {label: names[label.casefold()] for label in labels if label.casefold() in names}


def _predict(model: Model, task: Task, targets: list[Target]) -> dict[str, Any]:
    """Tag one task. Label Studio counts code points, and CRLF as two, as we do."""
    regions: list[dict[str, Any]] = []
    for target in targets:
        text = _value(task, target.field)
        for span in model(str(text)).spans if isinstance(text, str | int | float) else ():
            if label := target.labels.get(span.label):
                regions.append(
                    {
                        "id": f"span{len(regions)}",
                        "from_name": target.from_name,
                        "to_name": target.to_name,
                        "type": "labels",
                        "value": value_of(span._replace(label=label)),
                        "score": span.score,
                    }
                )
    return {"result": regions, "score": fmean(each["score"] for each in regions) if regions else None}


def _value(task: Task, field: str) -> Any:
    value: Any = task.data
    for name in [field] if field in task.data else field.split("."):
        value = value.get(name, _MISSING) if isinstance(value, dict) else _MISSING
    return task.data.get(_UNNAMED_FIELD, value) if value in (None, _MISSING) else value
