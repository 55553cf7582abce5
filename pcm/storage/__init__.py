"""Where snapshots, outputs and checkpoints are kept: a folder, or S3-compatible storage."""

from pcm.storage.contract import MissingObject, Storage, StoredObject

__all__ = ["MissingObject", "Storage", "StoredObject"]
