# The image for `memstow serve --role api` and `--role worker`. See docs/self-hosting.md.
FROM python:3.13-slim

ENV HF_HOME=/opt/models HF_HUB_DISABLE_TELEMETRY=1 ORT_DISABLE_TELEMETRY=1 PIP_DISABLE_PIP_VERSION_CHECK=1 \
    PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1 \
    MALLOC_MMAP_THRESHOLD_=16777216 MALLOC_TRIM_THRESHOLD_=50331648 MALLOC_ARENA_MAX=1 \
    GLIBC_TUNABLES=glibc.malloc.hugetlb=1

COPY requirements/run.txt /src/requirements/run.txt
RUN pip install --require-hashes --requirement /src/requirements/run.txt

COPY pyproject.toml README.md /src/
COPY layers /src/layers
COPY lambdas /src/lambdas
COPY local /src/local
COPY clients /src/clients
# The models are built in, because the root file system is read-only when it runs.
RUN pip install --no-deps /src && rm -r /src \
    && python -c "from memstow.adapters.embedder_onnx import fetch_model; from memstow.media.extract import fetch_media_models; from memstow.settings import Settings; fetch_model(Settings().embedding); fetch_media_models(Settings())" \
    && chmod -R a+rX /opt/models \
    && useradd --uid 10001 --no-create-home memstow \
    && install -d -o memstow /scratch

ENV TMPDIR=/scratch
USER 10001
ENTRYPOINT ["memstow"]
CMD ["serve", "--role", "api"]
