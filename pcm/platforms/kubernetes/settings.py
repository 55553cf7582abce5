"""Defines the settings of `type: kubernetes`."""

from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, PrivateAttr, field_validator, model_validator

from pcm.domain.parsing.field_errors import FieldError
from pcm.domain.parsing.fields import (
    Amount,
    Cores,
    Count,
    Duration,
    FilePath,
    Flag,
    Form,
    Label,
    Size,
    Text,
    as_text,
    is_null,
)
from pcm.platforms.contract import Adapter, Site
from pcm.platforms.http_settings import HttpSettings
from pcm.platforms.kubernetes.kubeconfig import Kubeconfig, KubeconfigSecret
from pcm.platforms.kubernetes.names import Key, Namespace, ObjectName, Resource, Value
from pcm.platforms.kubernetes.pod_settings import PodSettings
from pcm.platforms.secrets import Secret
from pcm.platforms.settings import SecretSetting

IN_CLUSTER_URL = "https://kubernetes.default.svc"
ACCOUNT_DIR = Path("/var/run/secrets/kubernetes.io/serviceaccount")
SHORTEST_KEEP = timedelta(hours=1)
HELPER_IMAGE = "docker.io/library/busybox:1.37.0"


class SpecSetting(Form):
    """A size that the operator lists under `specs`. It is not checked against the nodes."""

    resource: Resource | None = None
    card: Label | None = None
    cards: Annotated[Count, Field(ge=0)] = 0
    card_memory: Size | None = None
    cpu: Annotated[Cores, Field(gt=0)]
    memory: Annotated[Size, Field(gt=0)]
    node_selector: dict[Key, Value] = Field(default_factory=dict)
    price: Amount | None = None
    max_nodes: Annotated[Count, Field(ge=1)] | None = None

    @model_validator(mode="after")
    def _check_cards_and_resource(self) -> Self:
        if self.cards and not self.resource:
            raise FieldError("needs a resource beside it, such as nvidia.com/gpu", "cards")
        if not self.cards and (self.resource or self.card or self.card_memory):
            raise ValueError("a size with a card needs a number of cards")
        return self


class KubernetesSettings(PodSettings, HttpSettings):
    token: SecretSetting | None = None
    kubeconfig: FilePath | None = None
    """A file that gives the server and the credentials. Only the platform's worker reads it."""
    context: Text | None = None
    """The kubeconfig's context. By default it is the current one when the worker first reads it."""
    given_namespace: Namespace | None = Field(None, alias="namespace")
    account_dir: FilePath = ACCOUNT_DIR
    """Where the worker's own pod has its `token` and `ca.crt`."""
    specs: dict[Label, SpecSetting] = Field(default_factory=dict)
    """Sizes by name. If any are given, PCM does not list the nodes."""
    cards: dict[Resource, Label] = Field(default_factory=dict)
    """The card behind each of the site's own extended resources."""
    card_label: Key | None = None
    """The site's own node label that names a node's card."""
    node_selector: dict[Key, Value] = Field(default_factory=dict)
    tolerations: tuple[Key, ...] = ()
    autoscaling: Flag = False
    """Whether a size stays on offer while the cluster has none of its nodes."""
    keep_ended: Duration | None = None
    """How long an ended Job, with its outcome and log, is kept. By default it is kept for ever."""
    work_claim: ObjectName | None = None
    """The PersistentVolumeClaim for each run's working folder, inputs, outputs and checkpoint."""
    helper_image: Annotated[Text, Field(pattern=r"^[!-~]+$")] = HELPER_IMAGE
    """The image of the pods that move files in and out of claims. It needs BusyBox's tools."""
    helper_cpu: Annotated[Cores, Field(gt=0)] = 0.25
    helper_memory: Annotated[Size, Field(gt=0)] = 256 * 2**20

    _kubeconfig_file: Kubeconfig | None = PrivateAttr(None)

    @property
    def kubeconfig_file(self) -> Kubeconfig | None:
        return self._kubeconfig_file

    @property
    def namespace(self) -> str:
        """Where new jobs go. This raises `BadCredentials` if it needs an unreadable kubeconfig."""
        if self.given_namespace is None and self.kubeconfig_file:
            return self.kubeconfig_file.destination().namespace
        assert self.given_namespace
        return self.given_namespace

    def connect(self, site: Site) -> Adapter:
        from pcm.platforms.kubernetes.adapter import KubernetesAdapter

        return KubernetesAdapter(self, site)

    def secrets(self) -> list[Secret]:
        if self.kubeconfig_file:
            return [KubeconfigSecret(file=self.kubeconfig, kubeconfig=self.kubeconfig_file)]
        return super().secrets()

    @model_validator(mode="after")
    def _check_access(self) -> Self:
        if self.kubeconfig:
            self._kubeconfig_file = Kubeconfig(self.kubeconfig, self.context)
        elif self.context:
            raise FieldError("needs kubeconfig beside it, such as ~/.kube/config", "context")
        elif not self.token:
            raise FieldError("is required", "token")
        elif not self.given_namespace:
            raise FieldError("is required", "namespace")
        return self

    @field_validator("keep_ended")
    @classmethod
    def _check_keep_ended(cls, keep: timedelta | None) -> timedelta | None:
        if keep and keep < SHORTEST_KEEP:
            raise ValueError("must be 1h or more, or a Job could be deleted before PCM sees it end")
        return keep

    @model_validator(mode="before")
    @classmethod
    def _default_to_pod_account(cls, data: Any) -> Any:
        """Use the worker pod's own service account if no other way in is given.

        If only one of `url` and a token is given, the other gets no default, and a kubeconfig is
        combined with neither. That could send a token to the wrong server.
        """
        if not isinstance(data, Mapping):
            return data
        given = {key: value for key, value in data.items() if not is_null(value)}
        if "kubeconfig" in given:
            for key in ("url", "token", "token_file", "ca_file"):
                if key in given:
                    raise FieldError("comes from the kubeconfig; give only one of the two", key)
            # Every HTTP platform has a `url`. With a kubeconfig it is never used.
            return {**data, "url": IN_CLUSTER_URL}
        if given.keys() & {"url", "token", "token_file"}:
            return data
        try:
            folder = Path(as_text(given.get("account_dir", ACCOUNT_DIR)))
        except ValueError as error:
            raise FieldError(str(error), "account_dir") from None
        pod_account = {
            "url": IN_CLUSTER_URL,
            "token_file": folder / "token",
            "ca_file": folder / "ca.crt",
        }
        return {**data, **pod_account, **given}
