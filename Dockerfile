# `runback serve`, with every language's toolchain. docs/serve.md says how to run it.
FROM python:3.12-slim-trixie

RUN apt-get update \
    && apt-get install -y --no-install-recommends default-jdk-headless g++ git nodejs procps rustc \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md LICENSE /opt/runback/
COPY src /opt/runback/src
RUN pip install --no-cache-dir --constraint /opt/runback/constraints.txt \
        "/opt/runback[serve,analysis,math]" pytest \
    && rm -rf /opt/runback \
    && useradd --uid 10001 --create-home runback \
    && install -d -o runback /scratch

# A container's own root cannot hold a workspace's layers.
VOLUME /scratch
ENV TMPDIR=/scratch XDG_CACHE_HOME=/scratch/cache
USER 10001
WORKDIR /home/runback
EXPOSE 8377
ENTRYPOINT ["runback", "serve", "--host", "0.0.0.0"]
