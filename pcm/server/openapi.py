"""Describes the routes for the OpenAPI document, from the types that they read and write."""

import inspect
from http import HTTPStatus
from types import NoneType
from typing import Any

from pydantic import BaseModel

from pcm import schemas as documents
from pcm.client.operations import IDEMPOTENCY_HEADER
from pcm.domain import json_types
from pcm.domain.identity.policy import ON_BEHALF_HEADER
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.pipeline_document import PipelineSpec
from pcm.domain.jobs.release import Release
from pcm.domain.jobs.sweeps import SweepSpec
from pcm.domain.reasons import Objection
from pcm.server import replies
from pcm.server.operation_routes import OperationRoute

Schema = dict[str, Any]

_TEXT: Schema = {"type": "string"}
_NAME: Schema = {"type": "string", "minLength": 1, "maxLength": 255}
_ERRORS = {
    HTTPStatus.UNAUTHORIZED: "There is no token, or it is unknown, expired or revoked.",
    HTTPStatus.FORBIDDEN: "The caller's role does not allow this.",
    HTTPStatus.NOT_FOUND: "There is no such thing, or it is another user's.",
    HTTPStatus.REQUEST_TIMEOUT: "The wait ran out of time. The work goes on.",
    HTTPStatus.CONFLICT: "The request is well formed, but cannot be granted now.",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "The body is too large.",
    HTTPStatus.UNPROCESSABLE_ENTITY: "The request is malformed, or no platform could run the job.",
    HTTPStatus.TOO_MANY_REQUESTS: "The token has made too many requests, or has too many open.",
    HTTPStatus.SERVICE_UNAVAILABLE: "The database or storage cannot be used. Ask again.",
}
_DOCUMENT_NAMES = {
    JobSpec: "JobDocument",
    SweepSpec: "SweepDocument",
    PipelineSpec: "PipelineDocument",
    Release: "ReleaseReport",
}


class Describer:
    """Returns the description of each route, and collects the components that they refer to."""

    def __init__(self) -> None:
        self.schemas: dict[str, Schema] = {}
        self.schemas["Error"] = _error_schema(self.schema_of(Objection))

    def components(self) -> Schema:
        error = {replies.JSON: {"schema": _reference("Error")}}
        return {
            "schemas": dict(sorted(self.schemas.items())),
            "responses": {
                f"Error{status.value}": {"description": text, "content": error}
                for status, text in _ERRORS.items()
            },
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        }

    def schema_of(self, annotation: Any) -> Schema:
        """Return the schema of a result's JSON."""
        (schema,), components = json_types.schemas([annotation])
        self.schemas |= components
        return schema

    def route(self, name: str, doc: str, parameters: list[Schema], successes: Schema) -> Schema:
        """Describe any route that needs a token. `successes` has its replies by status."""
        summary, _, description = inspect.cleandoc(doc).partition("\n")
        on_behalf = _header(ON_BEHALF_HEADER, "The user for whom a service acts, in UTF-8.")
        errors = {str(x.value): {"$ref": f"#/components/responses/Error{x.value}"} for x in _ERRORS}
        return {
            "operationId": name,
            "summary": summary,
            "description": description.strip(),
            "security": [{"token": []}],
            "parameters": [*parameters, on_behalf],
            "responses": successes | errors,
        }

    def operation(self, route: OperationRoute) -> Schema:
        operation, forms = route.operation, route.parameters
        places = {name: place for place, name in operation.placeholders.items()}
        parameters = [x | {"name": places[x["name"]]} for x in parameters_in("path", forms.path)]
        parameters += parameters_in("query", forms.query)
        if operation.once:
            advice = "Any unique text. For a day, repeating the request with it changes nothing."
            parameters.append(_header(IDEMPOTENCY_HEADER, advice))
        doc, successes = operation.function.__doc__ or "", self._successes(route)
        described = self.route(operation.name, doc, parameters, successes)
        described["tags"] = [operation.function.__qualname__.partition(".")[0]]
        if forms.takes_body:
            content = self._body(route)
            described["requestBody"] = {"required": forms.body_is_required, "content": content}
        return described

    def _successes(self, route: OperationRoute) -> Schema:
        operation = route.operation
        if operation.returns is NoneType:
            return {"204": {"description": "It is done."}}
        schema = self.schema_of(operation.reply_type)
        if key := operation.reply_key:
            schema = {"type": "object", "properties": {key: schema}, "required": [key]}
        content = {route.media_type.partition(";")[0]: {"schema": schema}}
        if not operation.creates:
            return {"200": {"description": "The result.", "content": content}}
        successes = {"201": {"description": "It was created.", "content": content}}
        if hasattr(operation.returns, "repeated"):
            successes["200"] = {"description": "Its key names an earlier one.", "content": content}
        return successes

    def _body(self, route: OperationRoute) -> Schema:
        body_type, model = route.parameters.body_type, route.parameters.object
        if body_type is bytes:
            return {"application/octet-stream": {"schema": _TEXT | {"format": "binary"}}}
        if body_type is not None:
            return {replies.JSON: {"schema": self._document(body_type)}}
        schema = self.schemas[model.__name__] = model.model_json_schema()
        if "documents" in schema["properties"]:
            schema["properties"]["documents"]["items"] = self._document(JobSpec)
        return {replies.JSON: {"schema": _reference(model.__name__)}}

    def _document(self, document_type: type) -> Schema:
        name = _DOCUMENT_NAMES.get(document_type, document_type.__name__)
        self.schemas[name] = documents.schema_of(document_type)
        return _reference(name)


def parameters_in(place: str, model: type[BaseModel]) -> list[Schema]:
    """Describe a model's fields as parameters. In a URL, a value is left out instead of null."""
    described = []
    for name, schema in model.model_json_schema()["properties"].items():
        description = schema.pop("description", None)
        choices = [x for x in schema.pop("anyOf", ()) if x != {"type": "null"}]
        plain = {k: v for k, v in schema.items() if k != "title" and v is not None}
        described.append(
            {"name": name, "in": place, "required": model.model_fields[name].is_required()}
            | ({"description": description} if description else {})
            | {"schema": plain | (choices[0] if choices else {})}
        )
    return described


def _header(name: str, description: str) -> Schema:
    return {"name": name, "in": "header", "description": description, "schema": _NAME}


def _reference(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _error_schema(objection: Schema) -> Schema:
    details = {
        "code": _TEXT | {"description": "A stable word for programs, such as `not_found`."},
        "message": _TEXT | {"description": "A sentence for people."},
        "field": _TEXT | {"description": "The field or parameter at fault."},
        "objections": {"type": "array", "items": objection},
    }
    error = {"type": "object", "properties": details, "required": ["code", "message"]}
    return {"type": "object", "properties": {"error": error}, "required": ["error"]}
