"""Handles login, and the calls about the account's pools, specs and balance."""

import re
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pcm.emulators.messages import Request
from pcm.emulators.octopus.api import DEFAULT_WORKSPACE, NoFields, endpoint, workspace_of
from pcm.emulators.octopus.envelope import Error, Refused, require
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.octopus.emulator import OctopusEmulator

USER_ID = "u5b0e7c1d9a34f6e8b2c4d6f8a0b1c3e"

_WORKSPACES = "/v1/usermanage/user/{user}/workspace"
_WORKSPACE_BALANCE = "/v1/billingmanage/workspace"


@dataclass(frozen=True)
class LoginForm:
    username: str = ""
    password: str = ""


@dataclass(frozen=True)
class SpecsForm:
    resource_pool: str = ""


class Account:
    def __init__(self, site: "OctopusEmulator") -> None:
        self._site = site
        self._created_at = int(time.time())

    def routes(self) -> list[Route]:
        tokens = self._site.tokens
        return [
            endpoint("login", "POST /v1/authmanage/token", LoginForm, self._login, None),
            endpoint("specs", "GET /v1/resourcemanage/resourcespec", SpecsForm, self.specs, tokens),
            endpoint("user", "GET /v1/usermanage/user", NoFields, self._user, tokens),
            endpoint("balance", "GET /v1/billingmanage/user", NoFields, self._balance, tokens),
            endpoint("balance", f"GET {_WORKSPACE_BALANCE}", NoFields, self._space_balance, tokens),
            endpoint("workspaces", f"GET {_WORKSPACES}", NoFields, self._workspaces, tokens),
        ]

    def specs(self, form: SpecsForm, request: Request) -> object:
        require(form.resource_pool)
        require(form.resource_pool in self._site.pools, Error.UNKNOWN)
        offer = {"resourceSpecs": self._site.specs or None}
        return {"mapResourceSpecIdList": dict.fromkeys(("train", "debug", "deploy"), offer)}

    def spec(self, id: str) -> dict[str, Any]:
        for spec in self._site.specs:
            if spec.get("id") == id:
                return dict(spec)
        raise Refused(Error.SPEC_LOOKUP_FAILED)

    def pools_in(self, workspace: str) -> list[str]:
        """Return the pools that a job may name: the user's own, or else the workspace's one."""
        site = self._site
        if workspace == DEFAULT_WORKSPACE:
            return site.pools
        pool = site.workspace_pools.get(workspace)
        return [pool] if pool else site.pools[:1]

    def balance_in(self, workspace: str) -> float:
        """Return the balance that pays for a job: the user's own, or else the workspace's."""
        return self._site.workspace_balances.get(workspace, self._site.balance)

    def _login(self, form: LoginForm, request: Request) -> object:
        site = self._site
        require(re.fullmatch(r"[^@\s]+@[^@\s]+", form.username) and 8 <= len(form.password) <= 30)
        require(form == LoginForm(site.username, site.secret), Error.AUTHENTICATION_FAILED)
        require(site.account_active, Error.ACCOUNT_INACTIVE)
        token = site.tokens.issue(userId=USER_ID, createdAt=int(time.time()))
        return {"token": token, "expiration": site.tokens.lifetime}

    def _user(self, form: NoFields, request: Request) -> object:
        site = self._site
        return {
            "user": {"id": USER_ID, "email": site.username, "resourcePools": site.pools or None}
        }

    def _workspaces(self, form: NoFields, request: Request) -> object:
        require(request.path_values["user"] == USER_ID, Error.NOT_THIS_USER)
        ids = [*self._site.workspace_pools, DEFAULT_WORKSPACE]
        return {"workspaces": [{"id": id, "resourcePools": self.pools_in(id)} for id in ids]}

    def _balance(self, form: NoFields, request: Request) -> object:
        return {"billingUser": self._billing(self._site.balance)}

    def _space_balance(self, form: NoFields, request: Request) -> object:
        workspace = workspace_of(request)
        require(workspace != DEFAULT_WORKSPACE, Error.RECORD_NOT_FOUND)
        return {"billingSpace": self._billing(self.balance_in(workspace))}

    def _billing(self, amount: float) -> dict[str, float]:
        return {"amount": amount, "createdAt": self._created_at, "updatedAt": self._created_at}


def default_specs() -> list[dict[str, Any]]:
    def spec(id: str, name: str, price: float, cpu: int, cards: dict[str, str]) -> dict[str, Any]:
        quantity = {"cpu": str(cpu), "memory": f"{cpu * 8}Gi", "shm": f"{cpu}Gi", **cards}
        return {"id": id, "name": name, "price": price, "resourceQuantity": quantity}

    return [
        spec("cpu-4", "4 CPUs", 0.5, 4, {}),
        spec("a100-1", "1xA100", 2, 8, {"nvidia-a100": "1"}),
        spec("a100-2", "2xA100", 4, 16, {"nvidia-a100": "2"}),
        spec("a100-80g-1", "1xA100 80G", 3, 8, {"nvidia-a100-80g": "1"}),
        spec("ascend910-1", "1xAscend 910", 1.5, 24, {"huawei.com/Ascend910": "1"}),
        spec("bi-v100-1", "1xBI-V100", 1, 8, {"bi-v100": "1"}),
    ]
