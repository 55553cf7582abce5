"""Builds Octopus's replies, which are always HTTP 200 with the outcome in the body."""

import uuid
from enum import Enum
from typing import Self

from pcm.emulators.messages import Refusal, Response, json_response

# Clients should use the subcode. These labels are here only to make the reply look real.
_LABELS = {
    1: "参数无效",
    2: "操作超过有效范围",
    4: "认证失败",
    5: "没有权限",
    6: "资源不存在",
    7: "资源已存在",
    10: "未知错误",
    11: "内部错误",
    13: "操作无法执行",
}


class Error(Enum):
    """Each value is a subcode, and the code of the general class of errors that it belongs to."""

    UNKNOWN = 10001, 10
    VALIDATION_FAILED = 10003, 1
    JSON_UNMARSHAL_FAILED = 10024, 11
    QUERY_BIND_FAILED = 10026, 11
    DATABASE_READ_FAILED = 10051, 11
    DATABASE_ROW_READ_FAILED = 10052, 11
    DATABASE_COUNT_FAILED = 10053, 11
    RECORD_NOT_FOUND = 10054, 6
    DATABASE_INSERT_FAILED = 10057, 11
    SPEC_LIST_FAILED = 11012, 11
    SPEC_LOOKUP_FAILED = 11014, 11
    ALGORITHM_NOT_MINE = 12003, 6
    ALGORITHM_NAME_TAKEN = 12004, 7
    ALGORITHM_FILE_NOT_FOUND = 12007, 6
    ALGORITHM_FILE_EXISTS = 12008, 7
    ORIGINAL_NOT_READY = 12010, 7
    UPLOAD_ONLY_TO_FIRST_VERSION = 12011, 1
    IMAGE_NOT_FOUND = 13004, 6
    NOTEBOOK_IN_WRONG_STATE = 14001, 2
    NOTEBOOK_NO_RIGHT_TO_IMAGE = 14002, 5
    NOTEBOOK_NO_RIGHT_TO_ALGORITHM = 14003, 5
    NOTEBOOK_BALANCE_NOT_ENOUGH = 14004, 2
    NOTEBOOK_SPEC_MALFORMED = 14005, 11
    NOTEBOOK_IMAGE_NOT_READY = 14006, 2
    NOTEBOOK_ALGORITHM_NOT_READY = 14007, 2
    NOTEBOOK_NAME_TAKEN = 14008, 7
    NOTEBOOK_NO_RIGHT_TO_DATASET = 14009, 5
    NOTEBOOK_DATASET_NOT_READY = 14010, 2
    NOTEBOOK_POOL_NOT_ALLOWED = 14013, 2
    NOTEBOOK_NFS_NOT_ALLOWED = 14014, 2
    NO_RIGHT_TO_IMAGE = 15001, 5
    NO_RIGHT_TO_DATASET = 15002, 5
    NO_RIGHT_TO_ALGORITHM = 15003, 5
    JOB_NOT_FINISHED = 15005, 11
    BALANCE_NOT_ENOUGH = 15006, 2
    JOB_ALREADY_FINISHED = 15007, 13
    IMAGE_NOT_READY = 15008, 2
    ALGORITHM_NOT_READY = 15009, 2
    NAME_TAKEN = 15011, 1
    ROLE_NAME_REPEATED = 15022, 1
    POOL_NOT_ALLOWED = 15023, 1
    NFS_NOT_ALLOWED = 15024, 2
    NOT_AUTHORIZED = 16001, 1
    ACCOUNT_INACTIVE = 16002, 5
    PARSE_TOKEN_FAILED = 16004, 2
    TOKEN_NOT_BEARER = 16005, 1
    AUTHENTICATION_FAILED = 16009, 4
    NOT_THIS_USER = 16022, 1
    MODEL_NOT_READY = 18004, 6
    DATASET_FILE_NOT_FOUND = 19001, 6
    DATASET_NAME_TAKEN = 19004, 7
    DATASET_IN_WRONG_STATE = 19005, 2
    MODEL_FRAME_NOT_SERVED = 25001, 5
    DEPLOYMENT_FAILED = 25002, 11
    NO_RIGHT_TO_MODEL = 25005, 11
    DEPLOYMENT_POOL_NOT_ALLOWED = 25006, 11

    @classmethod
    def with_subcode(cls, subcode: int | str) -> Self:
        for error in cls:
            if error.value[0] == subcode:
                return error
        raise ValueError(f"Octopus has no subcode {subcode!r}")

    def document(self) -> dict[str, object]:
        subcode, code = self.value
        words = self.name.lower().replace("_", " ")
        return {"code": code, "subcode": subcode, "message": _LABELS[code], "subMessage": words}


class Refused(Refusal):
    def __init__(self, error: Error) -> None:
        super().__init__(failure(error))
        self.error = error


def require(condition: object, error: Error = Error.VALIDATION_FAILED) -> None:
    if not condition:
        raise Refused(error)


def success(payload: object) -> Response:
    return _reply(payload, None)


def failure(error: Error) -> Response:
    return _reply(None, error.document())


def _reply(payload: object, error: object) -> Response:
    response = json_response({"success": error is None, "payload": payload, "error": error})
    return response.with_headers({"Request-Id": uuid.uuid4().hex})
