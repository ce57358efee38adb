# shellcheck shell=sh
# Shared by the other scripts, which read it from the project's root.

fail() {
    echo "$1" >&2
    exit 1
}

need_backend() {
    [ -x .venv/bin/alembic ] || fail "The back end is not installed yet. Run scripts/setup first."
}

need_frontend() {
    [ -d app/frontend/node_modules ] || fail "The front end is not installed yet. Run scripts/setup first."
    command -v npm >/dev/null || fail "npm was not found. Install Node.js, then run scripts/setup."
}

changed_sources() {
    find app/frontend -name node_modules -prune -o -path app/frontend/dist -prune \
        -o -type f ! -name '*.tsbuildinfo' -newer app/frontend/dist/index.html -print
}

build_if_changed() {
    if [ ! -f app/frontend/dist/index.html ] || [ -n "$(changed_sources)" ]; then
        need_frontend
        echo "Building the front end..."
        (cd app/frontend && npm run --silent build)
    fi
}
