"""OpenI's error codes. Each dialect puts them on the wire in its own way."""

from enum import IntEnum


class Code(IntEnum):
    """The codes from 400 to 599 are HTTP statuses. The others come in the body of an HTTP 200."""

    BAD_REQUEST = 400
    UNAUTHORIZED = 401
    FORBIDDEN = 403
    NOT_FOUND = 404
    UNPROCESSABLE = 422
    SERVER_ERROR = 500

    FAILED = 99
    NO_SUCH_JOB = 2001
    JOB_NOT_FINISHED = 2002
    SPEC_NOT_AVAILABLE = 2003
    LIMIT_REACHED = 2004
    NAME_TAKEN = 2005
    NOT_ENOUGH_POINTS = 2006
    DATASET_MISSING = 2007
    MODEL_MISSING = 2008
    FILES_CLEARED = 2009
    CREATE_FAILED = 2010
    RESTART_FAILED = 2011
    STOP_FAILED = 2012
    DATASET_TOO_BIG = 2013
    BOOT_FILE_MISSING = 2014
    BOOT_FILE_NOT_PYTHON = 2015
    NODE_COUNT_NOT_ALLOWED = 2016
    BRANCH_MISSING = 2020
    TOO_MANY_DATASETS = 2022
    TOO_MANY_DEBUG_JOBS = 2023
    NO_CENTRE_MATCHES = 2024
    TOO_MANY_MODELS = 2025
    MODEL_TOO_BIG = 2026
    IMAGE_NOT_AVAILABLE = 2027
    ENDPOINT_TAKEN = 2029
    ENDPOINT_INCOMPLETE = 2030
    PORT_OUT_OF_RANGE = 2031
    ENDPOINT_TOO_LONG = 2032
    ENDPOINT_MALFORMED = 2033
    SAVING_AN_IMAGE = 2034
    DATASET_UNREADABLE = 2037
    MODEL_UNREADABLE = 2038
    MODEL_IN_USE = 2044
    BAD_PARAMETER = 9001
    WECHAT_NOT_BOUND = 9002
    NOT_PERMITTED = 9003
    SYSTEM_ERROR = 9009

    @property
    def is_http_status(self) -> bool:
        return 400 <= self < 600

    @property
    def words(self) -> str:
        return self.name.lower().replace("_", " ")


class Refused(Exception):
    def __init__(self, code: Code, data: object = None) -> None:
        super().__init__(code)
        self.code = code
        self.data = data

    @property
    def envelope(self) -> dict[str, object]:
        # The site translates its messages, so a client can rely only on the code.
        return {"code": self.code, "msg": f"操作失败：{self.code.words}", "data": self.data}


def require(condition: object, code: Code = Code.BAD_PARAMETER) -> None:
    if not condition:
        raise Refused(code)


def success(data: object) -> dict[str, object]:
    return {"code": 0, "msg": "ok", "data": data}
