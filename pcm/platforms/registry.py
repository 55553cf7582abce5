"""Finds the settings class for each type of platform, whether built in or a plug-in."""

from pkgutil import resolve_name

from pcm.platforms.settings import PlatformSettings

ENTRY_POINT_GROUP = "pcm.platforms"

_BUILT_IN = {
    "c2net": "pcm.platforms.c2net.settings:C2NetSettings",
    "cloudbrain": "pcm.platforms.cloudbrain.settings:CloudBrainSettings",
    "kubernetes": "pcm.platforms.kubernetes.settings:KubernetesSettings",
    "local": "pcm.platforms.local.settings:LocalSettings",
    "modelarts": "pcm.platforms.modelarts.settings:ModelArtsSettings",
    "octopus": "pcm.platforms.octopus.settings:OctopusSettings",
    "openi": "pcm.platforms.openi.settings:OpenISettings",
    "slurm": "pcm.platforms.slurm.settings:SlurmSettings",
}


def settings_class(type_name: str) -> type[PlatformSettings] | None:
    """Return the settings class for a type, in any letter case, or None if there is no such type.

    This raises `ValueError` for a plug-in that cannot be loaded.
    """
    target = _BUILT_IN.get(type_name.lower()) or _plug_ins().get(type_name.lower())
    if target is None:
        return None
    try:
        found = resolve_name(target)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"cannot load {target}: {error}") from error
    if not (isinstance(found, type) and issubclass(found, PlatformSettings)):
        raise ValueError(f"{target} is not a subclass of PlatformSettings")
    return found


def type_names() -> list[str]:
    return sorted(_BUILT_IN.keys() | _plug_ins().keys())


def _plug_ins() -> dict[str, str]:
    # This is imported here because scanning for plug-ins would slow every command's start.
    from importlib.metadata import entry_points

    return {entry.name.lower(): entry.value for entry in entry_points(group=ENTRY_POINT_GROUP)}
