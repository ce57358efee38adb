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
