"""Open-source mem0, run as a script in its own environment. One JSON line in, one out."""

import json
import logging
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.bare_embedder import BareEmbedder
from benchmarks.recall_vectors import keep_vectors
from memstow.adapters.embedder_onnx import OnnxEmbedder
from memstow.settings import EmbeddingSettings


class SameEmbedder:
    """Memstow's fp32 ONNX model behind mem0's interface."""

    def __init__(self, folder: str, vectors: str | None) -> None:
        settings = EmbeddingSettings.model_validate({"path": folder})
        # Searches are timed, so a query never gets a kept vector.
        self._of_queries, self._of_memories = BareEmbedder(settings), OnnxEmbedder(settings)
        if vectors:
            keep_vectors(Path(vectors))

    def embed(self, text: str, memory_action: str = "") -> list[float]:
        return self.embed_batch([text], memory_action)[0]

    def embed_batch(self, texts: list[str], memory_action: str = "") -> list[list[float]]:
        embedder = self._of_queries if memory_action == "search" else self._of_memories
        return list(embedder.embed(texts).tolist())


class Worker:
    """Two views of the same memories. With `infer=False` mem0 links no entities, which leaves its entity
    boost idle, so the second view has an entity table that mem0's own linker fills."""

    def __init__(self, dsn: str, model_folder: str, vectors: str | None) -> None:
        _require_spacy()
        self._dsn, self._embedder = dsn, SameEmbedder(model_folder, vectors)
        self._plain, self._linked = self._memory("memories"), self._memory("memories")
        self._linked._entity_store = self._memory("linked_entities").vector_store
        # This lists all of a user's entities for every one added. The exact vector search that mem0
        # falls back on finds the same match, because the model ignores case and spacing.
        self._linked._existing_entities_by_text = lambda filters: {}

    def add(self, user_id: str, messages: list[Any], linked: bool) -> None:
        for message, run_id, metadata in messages:
            added = self._plain.add([message], user_id=user_id, run_id=run_id, metadata=metadata, infer=False)
            if linked:
                memory_id = added["results"][0]["id"]
                self._linked._link_entities_for_memory(memory_id, message["content"], {"user_id": user_id})

    def search(self, query: str, user_id: str, top_k: int, linked: bool, explain: bool) -> dict[str, Any]:
        memory = self._linked if linked else self._plain
        began = time.perf_counter()
        reply = memory.search(query, filters={"user_id": user_id}, top_k=top_k, explain=explain)
        return {"seconds": time.perf_counter() - began, "results": reply["results"]}

    def _memory(self, table: str) -> Any:
        store = {
            "connection_string": self._dsn,
            "collection_name": table,
            "embedding_model_dims": len(self._embedder.embed("")),
            # An exact scan, because an index shared between users would lose some of each one's results.
            "hnsw": False,
        }
        # mem0 insists on building both clients. Neither is kept, so neither can be called.
        unused = {"provider": "openai", "config": {"api_key": "unused"}}
        memory = import_module("mem0").Memory.from_config(
            {
                "vector_store": {"provider": "pgvector", "config": store},
                "embedder": unused,
                "llm": unused,
                "history_db_path": ":memory:",
            }
        )
        memory.embedding_model, memory.llm = self._embedder, None
        # Created now, because an entity search would have several threads race to create it.
        memory.vector_store._ensure_collection()
        memory.entity_store._ensure_collection()
        return memory


class _Complaints(logging.Handler):
    """mem0 logs a failing feature and carries on without it, which would make the comparison unfair."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def _require_spacy() -> None:
    # Checked first, or mem0 would try to download the model.
    if not import_module("spacy.util").is_package("en_core_web_sm"):
        sys.exit("spaCy's English model is missing.")
    models = import_module("mem0.utils.spacy_models")
    if models.get_nlp_full() is None or models.get_nlp_lemma() is None:
        sys.exit("mem0 cannot load spaCy's English model.")


def main() -> None:
    replies, sys.stdout = sys.stdout, sys.stderr
    worker = Worker(**json.loads(sys.stdin.readline()))
    complaints = _Complaints()
    logging.getLogger("mem0").addHandler(complaints)
    for line in sys.stdin:
        method, arguments = json.loads(line)
        reply = getattr(worker, method)(**arguments)
        if complaints.messages:
            sys.exit("\n".join(complaints.messages))
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
