import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memstow.adapters.embedder_loading import load_embedder
from memstow.adapters.embedder_onnx import fetch_model
from memstow.adapters.onnx_models import batches, run_in_batches
from memstow.errors import BadRequest, SetupError
from memstow.runtime import Runtime
from memstow.settings import EmbeddingSettings, Settings


def test_a_folder_without_the_int8_file_embeds_queries_in_fp32(tmp_path, embedder):
    (tmp_path / "onnx").mkdir()
    for name in ("onnx/model.onnx", "tokenizer.json"):
        (tmp_path / name).symlink_to(fetch_model(EmbeddingSettings()) / name)
    query = load_embedder(EmbeddingSettings(path=tmp_path, threads=1)).embed_query("green tea")
    [fp32] = embedder.embed(["green tea"])
    assert np.allclose(query, fp32, atol=1e-6)
    assert 0.95 < embedder.embed_query("green tea") @ fp32 < 0.9999


def test_a_vector_covers_exactly_the_window(embedder):
    full, over = embedder.embed(["tea " * count + "volcano" for count in (253, 254)])
    [plain] = embedder.embed(["tea " * 254])
    assert (embedder.window, embedder.english_only, embedder.unrelated_cosine) == (254, True, 0)
    assert np.allclose(over, plain, atol=1e-5)
    assert not np.allclose(full, plain, atol=1e-3)


def test_another_model_on_onnx_names_the_other_back_ends():
    with pytest.raises(SetupError, match="sentence-transformers or gateway"):
        load_embedder(EmbeddingSettings(model="other"))


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(SetupError, match=r"\.\[sentence-transformers\]"):
        load_embedder(EmbeddingSettings(backend="sentence-transformers"))


def test_rerank_is_refused_with_a_remedy_where_nothing_can_be_downloaded(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(BadRequest, match=r"`rerank`.*search\.rerank_path"):
        Runtime(Settings()).reranker.score("tea", ["tea"])


def test_a_folder_without_a_cross_encoder_is_refused(tmp_path):
    for folder, complaint in [(tmp_path, "must hold"), (fetch_model(EmbeddingSettings()), "not a cross")]:
        with pytest.raises(BadRequest, match=complaint):
            Runtime(Settings(search={"rerank_path": folder})).reranker.score("tea", ["tea"])


@given(st.lists(st.integers(1, 512), max_size=60))
def test_batches_hold_each_text_once_with_little_padding(lengths):
    made = list(batches(lengths))
    assert sorted(index for batch in made for index in batch) == list(range(len(lengths)))
    assert all(0 <= lengths[batch[0]] - lengths[index] <= 12 for batch in made for index in batch)
    assert all(len(batch) == 1 or lengths[batch[0]] * len(batch) <= 256 for batch in made)


@given(
    st.lists(st.lists(st.integers(0, 99), min_size=1, max_size=90), min_size=1, max_size=30),
    st.integers(0, 3),
)
def test_results_come_back_in_the_order_of_the_texts_on_any_number_of_threads(texts, threads):
    def run(batch):
        return np.array([[sum(text), len(text)] for text in batch], np.float32)

    assert run_in_batches(run, texts, threads).tolist() == run(texts).tolist()
