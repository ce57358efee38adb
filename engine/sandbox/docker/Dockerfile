# The image that generated code runs in. Repowright builds it on first use.
FROM node:22-trixie-slim AS system

# No default cluster: each sandbox makes its own. Python's library is compiled here, because the
# root is read-only later.
RUN mkdir -p /etc/postgresql-common/createcluster.d \
    && echo "create_main_cluster = false" > /etc/postgresql-common/createcluster.d/none.conf \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        ca-certificates curl git libatomic1 libgomp1 procps python3 python3-venv \
        chromium fonts-dejavu-core fonts-liberation fonts-noto-color-emoji fonts-wqy-microhei \
        postgresql docker-compose \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m compileall -q "$(python3 -c 'import sysconfig as s; print(s.get_path("stdlib"))')"

# A stage apart, so that the index's address and the host's certificates stay out of the image.
FROM system AS uv
ARG UV_VERSION
ARG PIP_INDEX_URL
COPY authorities.pem /tmp/
RUN cat /etc/ssl/certs/ca-certificates.crt >> /tmp/authorities.pem \
    && python3 -m venv /opt/uv \
    && /opt/uv/bin/pip install --cert /tmp/authorities.pem --only-binary :all: "uv==$UV_VERSION"

FROM system
COPY --from=uv /opt/uv/bin/uv /usr/local/bin/uv
