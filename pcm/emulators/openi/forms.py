"""The body of a create request, and the checks that need nothing but that body."""

import re
from dataclasses import dataclass, field

from pcm.emulators.binding import BindingError, from_any_case, parse_json
from pcm.emulators.jobs import Kind
from pcm.emulators.openi.codes import Code, Refused, require

KINDS: dict[str, Kind] = {"TRAIN": "train", "ONLINEINFERENCE": "service", "DEBUG": "notebook"}
CLUSTER = "C2Net"
NEEDS_INTERNET = 2


@dataclass(frozen=True)
class Parameter:
    label: str = ""
    value: str = ""


@dataclass(frozen=True)
class _Parameters:
    parameter: list[Parameter] = field(default_factory=list)


@dataclass(frozen=True)
class GatewayForm:
    """The part of a create that the gateway passes on."""

    job_type: str = ""
    cluster: str = ""
    compute_source: str = ""
    display_job_name: str = ""
    spec_id: int = 0
    branch_name: str = ""
    boot_file: str = ""
    image_id: str = ""
    image_url: str = ""
    description: str = ""
    has_internet: int = 0
    work_server_number: int = 0
    dataset_uuid_str: str = ""
    pretrain_model_id_str: str = ""
    params: str = ""


@dataclass(frozen=True)
class CreateForm(GatewayForm):
    image_name: str = ""
    pretrain_model_name: str = ""
    app_name: str = ""
    label_names: str = ""
    time_limit: int = 0
    end_point: str = ""
    port: int = 0
    visualize_required: bool = False

    @property
    def nodes(self) -> int:
        return (self.work_server_number or 1) if self.job_type == "TRAIN" else 1

    @property
    def datasets(self) -> list[str]:
        return [id for id in self.dataset_uuid_str.split(";") if id]

    @property
    def models(self) -> list[str]:
        return [id for id in self.pretrain_model_id_str.split(";") if id]

    @property
    def parameters(self) -> list[Parameter]:
        """The parameters that reach the job, trimmed. Only a train job gets any."""
        if self.job_type != "TRAIN" or not self.params:
            return []
        try:
            given = from_any_case(_Parameters, parse_json(self.params.encode())).parameter
        except (BindingError, UnicodeEncodeError):
            raise Refused(Code.BAD_PARAMETER) from None
        return [Parameter(each.label.replace(" ", ""), each.value.strip()) for each in given]

    def check_required(self) -> None:
        given = (self.job_type, self.compute_source, self.cluster, self.display_job_name)
        require(all(given) and self.spec_id and -1 <= self.time_limit <= 24, Code.UNPROCESSABLE)

    def check_format(self) -> None:
        require(re.fullmatch(r"[a-z0-9][a-z0-9_-]{1,34}[a-z0-9-]", self.display_job_name))
        require(len(self.description.encode(errors="replace")) <= 1000)


def native_key(field_name: str) -> str:
    return "endPoint" if field_name == "end_point" else field_name
