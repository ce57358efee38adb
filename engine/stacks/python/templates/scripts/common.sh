# shellcheck shell=sh
# Shared by scripts/start and scripts/test, which set $root first.

python="${root:?}/.venv/bin/python"
if [ ! -x "$python" ]; then
    echo "The packages are not installed yet. Run scripts/setup first." >&2
    exit 1
fi

# Reads NAME=value lines as text, never as shell code. A variable that is already set wins.
load_settings() {
    [ -f "$1" ] || return 0
    while IFS= read -r line; do
        [ -z "$line" ] || printenv "${line%%=*}" >/dev/null || export "${line?}"
    done <<END
$(LC_ALL=C tr -d '\r' <"$1" | LC_ALL=C sed -n -E \
        -e "1s/^$(printf '\357\273\277')//" \
        -e 's/^[[:space:]]*(export[[:space:]]+)?([A-Za-z_][A-Za-z0-9_]*)[[:space:]]*=[[:space:]]*/\2=/' \
        -e '/^[A-Za-z_][A-Za-z0-9_]*=/!d' \
        -e '/^[^=]*="/{s/="([^"]*)".*/=\1/p;d;}' \
        -e "/^[^=]*='/{s/='([^']*)'.*/=\\1/p;d;}" \
        -e 's/[[:space:]]+(#.*)?$//' \
        -e p)
END
}
