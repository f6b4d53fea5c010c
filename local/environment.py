"""The variables through which the functions learn where local mode put its servers."""

import os
from collections.abc import Mapping

from memstow.allocator import ALLOCATOR_SETTINGS
from memstow_local.servers.garage import REGION
from memstow_local.servers.ports import LOOPBACK


def function_environment(inherited: Mapping[str, str], dsn: str) -> dict[str, str]:
    """The functions get the request role's DSN, and not the owner's."""
    kept = {name: value for name, value in inherited.items() if name != "MEMORY__POSTGRES__OWNER_DSN"}
    return {
        **ALLOCATOR_SETTINGS,
        **kept,
        "MEMORY__POSTGRES__DSN": dsn,
        "AWS_EC2_METADATA_DISABLED": "true",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "ORT_DISABLE_TELEMETRY": "1",
    }


def with_embedded_storage(inherited: Mapping[str, str], url: str, key_id: str, secret: str) -> dict[str, str]:
    """Points S3 calls at the embedded server, out of reach of the user's AWS profile and proxy."""
    kept = {name: value for name, value in inherited.items() if not name.startswith("AWS_")}
    unproxied = inherited.get("no_proxy") or inherited.get("NO_PROXY")
    if unproxied != "*":
        kept["no_proxy"] = f"{unproxied},{LOOPBACK}" if unproxied else LOOPBACK
    return kept | {
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "MEMORY__STORAGE__ENDPOINT_URL": url,
        "MEMORY__STORAGE__REGION": REGION,
        "MEMORY__STORAGE__ACCESS_KEY_ID": key_id,
        "MEMORY__STORAGE__SECRET_ACCESS_KEY": secret,
    }
