"""What each function is deployed with. Built without Docker, and cached by content."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from infra.bundling.authorities import database_authorities
from infra.bundling.cache import Built
from infra.bundling.interpreter import PYTHON_VERSION
from infra.bundling.layers import (
    FUNCTION_AT,
    LAYERS_AT,
    MODEL_FOLDER,
    build_code,
    build_image_context,
    build_libraries,
    build_model,
    sources_in,
)
from infra.bundling.wheels import locked_requirements
from infra.needs import MEDIA, api_functions
from memstow.adapters.embedder_onnx import MODEL_FILES
from memstow.allocator import ALLOCATOR_SETTINGS
from memstow.errors import SetupError

ROOT = Path(__file__).resolve().parent.parent
Layer: TypeAlias = Built

# fmt: off
LIBRARIES = {
    "libraries": (
        "aws-lambda-powertools", "typing-extensions", "tzdata",
        "boto3", "botocore", "jmespath", "python-dateutil", "s3transfer", "urllib3",
        "pgvector", "psycopg", "psycopg-binary",
        "pydantic", "pydantic-core", "annotated-types", "typing-inspection",
    ),
    "embedding": ("numpy", "onnxruntime", "pystemmer", "tokenizers"),
    "readers": (
        "chardet", "firecrawl-anydoc", "markdown-it-py", "mdurl", "olefile", "pypdf", "pypdfium2", "selectolax",
        "xlrd",
    ),
    "tokens": ("cffi", "cryptography", "pyjwt"),
}
# fmt: on

# Only queries use the int8 copy. Without it, they are embedded by the fp32 model too.
_MODELS = {"model": MODEL_FILES, "fp32-model": [file for file in MODEL_FILES if "quantized" not in file]}

_PLAIN = ("libraries", "shared")
_EMBEDDING = (*_PLAIN, "embedding", "model")
# Lambda allows five layers, which ingest has.
FUNCTION_LAYERS = {
    "admin": _PLAIN,
    "sweeper": _PLAIN,
    "upload_abort": _PLAIN,
    "upload_complete": _PLAIN,
    "upload_parts": _PLAIN,
    "upload_start": _PLAIN,
    "webhooks": _PLAIN,
    "memories": _EMBEDDING,
    "query": _EMBEDDING,
    "sessions": _EMBEDDING,
    "worker": _EMBEDDING,
    "ingest": (*_PLAIN, "embedding", "fp32-model", "readers"),
    # An image, which holds it all.
    MEDIA: (),
}

_AUTHORITIES_FILE = "certificates/database.pem"


@dataclass(frozen=True)
class Bundles:
    layers: Mapping[str, Layer]
    functions: Mapping[str, Built]
    verifies_tokens: bool = False
    python_version: str = PYTHON_VERSION
    rds_ca_path: str = f"{LAYERS_AT}/{_AUTHORITIES_FILE}"
    """Where a running function finds the database's certificate authorities."""

    def code_of(self, function: str) -> Path:
        return self.functions[function].path

    def layers_of(self, function: str) -> list[Layer]:
        return [self.layers[name] for name in _layer_names(function, self.verifies_tokens)]

    def embeds(self, function: str) -> bool:
        return function == MEDIA or not _MODELS.keys().isdisjoint(FUNCTION_LAYERS[function])

    def environment_of(self, function: str) -> dict[str, str]:
        if not self.embeds(function):
            return {}
        return {
            "MEMORY__EMBEDDING__PATH": f"{LAYERS_AT}/{MODEL_FOLDER}",
            "ORT_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            # OpenBLAS starts its threads on import, and the matrices here are too small to need them.
            "OPENBLAS_NUM_THREADS": "1",
            **ALLOCATOR_SETTINGS,
            **({"MEMORY__MEDIA__SPEECH_PATH": f"{LAYERS_AT}/speech"} if function == MEDIA else {}),
        }


def _layer_names(function: str, verifies_tokens: bool) -> list[str]:
    names = FUNCTION_LAYERS[function]
    if not (verifies_tokens and function in api_functions()):
        return list(names)
    # Cryptography does not fit beside both copies of the model.
    return [*("fp32-model" if name == "model" else name for name in names), "tokens"]


def build_bundles(
    cache_dir: Path, rds_ca_file: Path | None = None, *, verifies_tokens: bool = False, root: Path = ROOT
) -> Bundles:
    """`rds_ca_file` replaces Amazon's certificate authorities. `root` is the checkout to bundle."""
    folders = {app.parent.name: app.parent for app in sorted(root.glob("lambdas/*/app.py"))}
    if unlisted := sorted(folders.keys() - FUNCTION_LAYERS.keys()):
        raise SetupError(f"Add {', '.join(unlisted)} to FUNCTION_LAYERS in infra/bundles.py.")
    shared = sources_in(root / "layers/shared/python/memstow", "python/memstow/")
    shared[_AUTHORITIES_FILE] = database_authorities(cache_dir, rds_ca_file)
    used = {layer for function in folders for layer in _layer_names(function, verifies_tokens)}
    built = [
        build_libraries(cache_dir, name, locked_requirements(root / "requirements/run.txt", wanted))
        for name, wanted in LIBRARIES.items()
        if name in used
    ]
    built += [build_model(cache_dir, name, files) for name, files in _MODELS.items() if name in used]
    built.append(build_code(cache_dir, "shared", shared, LAYERS_AT))
    functions = {
        name: build_code(cache_dir, name, sources_in(folder), FUNCTION_AT)
        for name, folder in folders.items()
        if name != MEDIA
    }
    image = {
        **sources_in(ROOT / "infra/media_image"),
        "requirements.txt": root / "requirements/run.txt",
        **{f"opt/{place}": source for place, source in shared.items()},
        **sources_in(folders[MEDIA], "task/"),
    }
    functions[MEDIA] = build_image_context(cache_dir, MEDIA, image)
    return Bundles({layer.name: layer for layer in built}, functions, verifies_tokens)
