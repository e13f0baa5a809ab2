#!/bin/sh
# Installs the agents that the tests run into DIR, with their commands in
# DIR/bin. Needs npm and Python 3.11 to 3.13.
set -eu

claude=@anthropic-ai/claude-code@2.1.358
codex=@openai/codex@0.177.4
hermes=hermes-agent==0.19.0

if [ $# -ne 1 ]; then
	echo "usage: $0 DIR" >&2
	exit 2
fi
mkdir -p "$1/bin"
dir=$(cd "$1" && pwd)

# The stamp names DIR too, because a virtual environment can't be moved.
stamp="$claude $codex $hermes $dir"
if [ "$(cat "$dir/installed" 2>/dev/null)" = "$stamp" ]; then
	exit 0
fi
rm -f "$dir/installed"

echo "installing $claude, $codex and $hermes in $dir" >&2
npm install --prefix "$dir" --save-exact --no-audit --no-fund --loglevel=error "$claude" "$codex"
"${PYTHON:-python3}" -m venv --clear "$dir/hermes"
"$dir/hermes/bin/pip" install --quiet --disable-pip-version-check "$hermes"

ln -sf ../node_modules/.bin/claude ../node_modules/.bin/codex ../hermes/bin/hermes "$dir/bin"
# Codex starts through node, which a version manager may keep off the tests' PATH.
ln -sf "$(node -p process.execPath)" "$dir/bin/node"

echo "$stamp" >"$dir/installed"
