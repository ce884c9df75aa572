# The worker, the Board and the CLI. From the repository's root:  docker build -f deploy/Dockerfile -t sklo .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md worker.py ./
COPY sklo sklo
COPY workflows workflows
COPY activities activities
COPY contracts contracts
COPY examples examples
RUN python -m venv /opt/sklo && /opt/sklo/bin/pip install --no-cache-dir --constraint constraints.txt '.[otel]'

FROM python:3.11-slim-bookworm
# The owner of the folder that is mounted at /work.
ARG UID=1000
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid "$UID" --non-unique --create-home sklo \
    && install --directory --owner sklo /state /work
COPY --from=build /opt/sklo /opt/sklo
ENV PATH=/opt/sklo/bin:$PATH SKLO_HOME=/state
USER sklo
WORKDIR /work
CMD ["sklo-worker"]
