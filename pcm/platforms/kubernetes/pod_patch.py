"""Reads the setting `pod_patch`, and merges it into a pod."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from pcm.domain.parsing.field_errors import FieldError, FieldPath, quoted
from pcm.domain.parsing.fields import as_flag, as_mapping, as_text, is_null
from pcm.platforms.kubernetes.devices import plugin_for
from pcm.platforms.kubernetes.objects import CHECK_CONTAINER, CONTAINER

# Every value in a settings file arrives as text, and the API server converts nothing. So these
# patterns say which of a pod's fields are numbers or flags. All other fields are text.
_NUMBER_FIELD = re.compile(
    r".+(Seconds|Threshold|Port)|runAs(User|Group)|fsGroup|supplementalGroups|priority|weight"
    r"|maxSkew|minDomains|defaultMode|mode|port|partition|lun"
)
_FLAG_FIELD = re.compile(
    r"host(Network|PID|IPC|Users)|readOnly(RootFilesystem)?|runAsNonRoot|privileged|optional"
    r"|allowPrivilegeEscalation|automountServiceAccountToken|enableServiceLinks"
    r"|shareProcessNamespace|setHostnameAsFQDN|stdin(Once)?|tty"
)
# The keys of these maps are not fields, so their values are text whatever the key.
_TEXT_MAP = re.compile(r"labels|annotations|nodeSelector|matchLabels|volumeAttributes|options")
_CONTAINER_LISTS = ("containers", "initContainers")
_NAMED_LISTS = (*_CONTAINER_LISTS, "env", "volumes", "imagePullSecrets")

# PCM relies on these fields to find a pod, run it once, stop it and charge for it. A list's item
# is written as its name.
_RESERVED = re.compile(
    r"metadata (labels|annotations) (pcm/.*|batch\.kubernetes\.io/.*|job-name|controller-uid"
    r"|app\.kubernetes\.io/managed-by)"
    r"|spec (restartPolicy|activeDeadlineSeconds|hostname|subdomain|nodeName)"
    rf"|spec volumes claim-\d+|spec initContainers {CHECK_CONTAINER}"
    rf"|spec containers {CONTAINER} (image|command|args|workingDir|restartPolicy(Rules)?"
    r"|terminationMessagePath|env (PCM_\w+|NVIDIA_VISIBLE_DEVICES)|resources requests (cpu|memory))"
)
_RESOURCE = re.compile(r"spec \w+ \S+ resources (?:requests|limits) (\S+)")


def parse_patch(value: object) -> dict[str, Any]:
    """Return the patch with the types that the API server expects.

    Raises `FieldError` for a patch that is not shaped like a pod, or that sets a field of PCM's.
    """
    patch = {}
    for part, fields in as_mapping(value).items():
        if part not in ("metadata", "spec"):
            raise FieldError("unknown key; as in a pod, it goes under metadata or spec", part)
        patch[part] = _typed(fields or {}, (part,))
        if not isinstance(patch[part], dict):
            raise FieldError("expected a mapping, with entries such as name: value", part)
    for key, entries in patch.get("metadata", {}).items():
        if key not in ("labels", "annotations") or not isinstance(entries, dict):
            raise FieldError("only maps of labels and annotations can be added", "metadata", key)
    for path, words in _fields(patch, (), ()):
        resource = _RESOURCE.fullmatch(words)
        if _RESERVED.fullmatch(words) or (resource and plugin_for(resource[1])):
            raise FieldError("PCM sets this itself, so pod_patch may not", *path)
    return patch


def merged(base: Any, over: Any, key: str = "") -> Any:
    """Return `base` with `over` merged into it.

    Maps are merged key by key, and None removes a key. Containers, variables and volumes are merged
    by name, and other lists are joined.
    """
    if isinstance(over, Mapping):
        base = base if isinstance(base, Mapping) else {}
        changed = {name: merged(base.get(name), value, name) for name, value in over.items()}
        return {name: value for name, value in {**base, **changed}.items() if value is not None}
    if not (isinstance(base, list) and isinstance(over, list)):
        return over
    if key == "nodeSelectorTerms":
        # A node has to match only one term, so joining the lists would allow more nodes.
        return [merged(first, second) for first in base for second in over]
    if key not in _NAMED_LISTS:
        return [*base, *(item for item in over if item not in base)]
    items = {item["name"]: item for item in base}
    for item in over:
        # A variable or a volume has one source, so it is replaced whole.
        earlier = items.get(item["name"]) if key in _CONTAINER_LISTS else None
        items[item["name"]] = merged(earlier, item)
    return list(items.values())


def _typed(value: object, path: FieldPath) -> Any:
    keys = ["", *(step for step in path if isinstance(step, str))]
    in_text_map = _TEXT_MAP.fullmatch(keys[-2])
    if path[-1] in _NAMED_LISTS and not in_text_map and not _is_named_list(value):
        raise FieldError("expected a list of mappings that each have a name", *path)
    if isinstance(value, list | tuple):
        return [_typed(item, (*path, index)) for index, item in enumerate(value)]
    if is_null(value):
        return None
    try:
        if isinstance(value, Mapping):
            return {key: _typed(item, (*path, key)) for key, item in as_mapping(value).items()}
        text = str(value).lower() if isinstance(value, bool) else as_text(value)
        return text if in_text_map else _typed_scalar(keys[-1], text)
    except FieldError:
        raise
    except ValueError as error:
        raise FieldError(str(error), *path) from None


def _typed_scalar(field: str, text: str) -> str | int | bool:
    if _FLAG_FIELD.fullmatch(field):
        return as_flag(text)
    if not _NUMBER_FIELD.fullmatch(field):
        return text
    if re.fullmatch(r"0o?[0-7]+", text):
        # File modes are written in octal, as kubectl reads them.
        return int(text, 8)
    if re.fullmatch(r"-?[0-9]{1,18}", text):
        return int(text)
    if field == "port":
        # A probe may give a port by its name.
        return text
    raise ValueError(f"{quoted(text)} is not a whole number")


def _is_named_list(value: object) -> bool:
    return isinstance(value, list | tuple) and all(
        isinstance(item, Mapping) and isinstance(item.get("name"), str) for item in value
    )


def _fields(value: Any, path: FieldPath, names: tuple[str, ...]) -> Iterator[tuple[FieldPath, str]]:
    """Yield the path of each field in a patch, and the same path as `_RESERVED` spells it."""
    yield path, " ".join(names)
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(item, (*path, key), (*names, key))
    elif isinstance(value, list) and path[-1] in _NAMED_LISTS:
        for index, item in enumerate(value):
            yield from _fields(item, (*path, index), (*names, item["name"]))
