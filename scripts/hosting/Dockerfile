# One image for the dashboard, the workers and the commands. The context is the checkout's root.
# Generated code never runs here, but in the Docker engine that DOCKER_HOST names.
FROM python:3.11-slim-bookworm AS installed
WORKDIR /usr/src/repowright
RUN python3 -m venv /opt/repowright \
    && /opt/repowright/bin/pip install --no-cache-dir uv
COPY requirements.txt ./
# Compiled now, because the root is read-only later.
RUN /opt/repowright/bin/uv pip install --python /opt/repowright --no-cache --compile-bytecode \
    --requirements requirements.txt
COPY app.py pyproject.toml README.md LICENSE ./
COPY .streamlit/config.toml .streamlit/
COPY scripts/package scripts/package
COPY prompts prompts
COPY pages pages
COPY engine engine
RUN /opt/repowright/bin/uv pip install --python /opt/repowright --no-cache --compile-bytecode .

FROM python:3.11-slim-bookworm
# Playwright drives the sandbox's browser from here, and its Node.js needs this library.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libatomic1 \
    && rm -rf /var/lib/apt/lists/*
# The folder stays empty, so that containers which start together do not race to fill its volume.
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/repowright repowright \
    && install --directory --owner repowright --group repowright --mode 700 /var/lib/repowright
COPY --from=installed /opt/repowright /opt/repowright
ENV PATH=/opt/repowright/bin:$PATH \
    HOME=/var/lib/repowright \
    REPOWRIGHT_HOME=/var/lib/repowright/home \
    REPOWRIGHT_CACHE=/var/lib/repowright/cache \
    REPOWRIGHT_HOSTED=anonymous \
    REPOWRIGHT_SANDBOX=docker \
    REPOWRIGHT_PREVIEW_HOST=0.0.0.0 \
    REPOWRIGHT_PREVIEW_PORT=8502 \
    STREAMLIT_SERVER_HEADLESS=true
USER 10001:10001
WORKDIR /var/lib/repowright
EXPOSE 8501 8502
HEALTHCHECK --interval=10s --timeout=8s --start-period=60s CMD ["python3", "-c", \
    "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8501); c.request('GET', '/readyz'); r = c.getresponse(); print(r.read().decode()); raise SystemExit(r.status != 200)"]
ENTRYPOINT ["repowright"]
CMD ["ui", "--host", "0.0.0.0", "--port", "8501"]
