"""ModelArts's errors, which come with real HTTP statuses."""

import uuid
from enum import Enum
from typing import Self

from pcm.emulators.messages import Response, json_response


class Error(Enum):
    """Each value is a code and its HTTP status."""

    NO_SUCH_API = "APIGW.0101", 404
    BACK_END_UNAVAILABLE = "APIGW.0201", 502
    AUTHENTICATION_FAILED = "APIGW.0301", 401
    TOKEN_MUST_BE_UPDATED = "APIGW.0307", 401
    GATEWAY_THROTTLED = "APIGW.0308", 429
    INTERNAL_ERROR = "ModelArts.0010", 500
    NOT_FOUND = "ModelArts.0102", 400
    JOB_NAME_IS_EXISTED = "ModelArts.0103", 400
    NOTEBOOK_QUOTA_EXHAUSTED = "ModelArts.0113", 400
    QUOTA_EXCEEDED = "ModelArts.0118", 400
    TOKEN_EXPIRED = "ModelArts.0202", 401
    TOKEN_INVALID = "ModelArts.0203", 403
    PROJECT_DOES_NOT_MATCH = "ModelArts.0210", 403
    AGENCY_LOOKUP_FAILED = "ModelArts.0420", 400
    DUPLICATE_TRAINING_JOB = "ModelArts.2751", 400
    FLAVOR_INVALID = "ModelArts.2763", 400
    NO_SUCH_TRAINING_JOB = "ModelArts.2775", 400
    LOG_NOT_READY = "ModelArts.2776", 204
    FLAVOR_NOT_SUPPORTED = "ModelArts.2781", 400
    TOKEN_REJECTED = "ModelArts.2784", 403
    SERVICE_NOT_AUTHORISED = "ModelArts.2785", 403
    WRONG_PROJECT = "ModelArts.2786", 404
    BAD_JSON = "ModelArts.2787", 400
    BAD_PARAMETER = "ModelArts.2788", 400
    BAD_OBS_PATH = "ModelArts.2791", 400
    TOO_MANY_NODES = "ModelArts.2793", 400
    CANNOT_TERMINATE = "ModelArts.2796", 409
    THROTTLED = "ModelArts.2799", 429
    COMMAND_OR_IMAGE_MISSING = "ModelArts.2806", 400
    UNSUPPORTED_SEARCH_KEY = "ModelArts.2807", 400
    UNSUPPORTED_SEARCH_OPERATOR = "ModelArts.2808", 400
    UNSUPPORTED_SEARCH_VALUE = "ModelArts.2809", 400
    IMAGE_LOOKUP_FAILED = "ModelArts.2810", 400
    JOB_QUOTA_EXCEEDED = "ModelArts.2815", 400
    LOG_NOT_WRITTEN = "ModelArts.2818", 400
    LOG_CLEARED = "ModelArts.2819", 400
    FREE_FLAVOR_QUOTA_EXCEEDED = "ModelArts.2833", 400
    ACCOUNT_FROZEN = "ModelArts.2837", 400
    JOB_STATUS_CHANGED = "ModelArts.2878", 409
    NOT_A_TRAINING_POOL = "ModelArts.2886", 400
    POOL_NOT_RUNNING = "ModelArts.2887", 400
    POOL_NOT_FOUND = "ModelArts.2890", 404
    NOTEBOOK_EXISTS = "ModelArts.6301", 400
    TOO_MANY_NOTEBOOKS = "ModelArts.6302", 400
    NOTEBOOK_ALREADY_STOPPED = "ModelArts.6307", 400
    NOTEBOOK_STOPPING = "ModelArts.6308", 400
    NO_SUCH_NOTEBOOK = "ModelArts.6309", 400
    NOTEBOOK_FLAVOR_NOT_SUPPORTED = "ModelArts.6323", 400
    NOTEBOOK_BUSY = "ModelArts.6357", 400
    NOTEBOOK_SERVICE_FAILED = "ModelArts.6361", 400
    NOTEBOOK_TOKEN_REJECTED = "ModelArts.6401", 400
    NOTEBOOK_NOT_FOUND = "ModelArts.6404", 404
    NOTEBOOK_FORBIDDEN = "ModelArts.6407", 403
    FLAVOR_SOLD_OUT = "ModelArts.6716", 400

    @classmethod
    def with_code(cls, code: int | str) -> Self:
        for error in cls:
            if error.value[0] == code:
                return error
        raise ValueError(f"ModelArts has no code {code!r}")

    def response(self, legacy: bool = False) -> Response:
        """Return the reply for this error, in the v1 API's format if `legacy` is true.

        The gateway's own errors (APIGW) have the same format for both training APIs.
        """
        code, status = self.value
        words = self.name.replace("_", " ").capitalize()
        if status == 204:
            return Response(204)
        if legacy and not code.startswith("APIGW"):
            return reply({"is_success": False, "error_code": code, "error_message": words}, status)
        return reply({"error_code": code, "error_msg": words}, status)


class Refused(Exception):
    """Raised by a handler to refuse a call. The route formats the error for its API version."""

    def __init__(self, error: Error) -> None:
        super().__init__(error.name)
        self.error = error


def require(condition: object, error: Error = Error.BAD_PARAMETER) -> None:
    if not condition:
        raise Refused(error)


def reply(document: object, status: int = 200) -> Response:
    return json_response(document, status).with_headers({"X-Request-Id": uuid.uuid4().hex})
