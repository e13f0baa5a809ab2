#!/bin/sh
# Installs the agents that the tests run into DIR, with their commands in
# DIR/bin. Needs npm and Python 3.11 to 3.13. OpenClaw needs Node 24.16 or 26.1,
# which micromamba fetches if the one on the PATH is too old.
set -eu

claude='@anthropic-ai/claude-code@2.1.358'
codex='@openai/codex@0.177.4'
hermes='hermes-agent==0.19.0'
opencode='opencode-ai@1.19.5'
copilot='@github/copilot@1.0.102'
openclaw='openclaw@2026.9.6'

if [ $# -ne 1 ]; then
	echo "usage: $0 DIR" >&2
	exit 2
fi
mkdir -p "$1/bin"
dir=$(cd "$1" && pwd)

# The stamp names DIR too, because a virtual environment can't be moved.
stamp="$claude $codex $hermes $opencode $copilot $openclaw $dir"
if [ "$(cat "$dir/installed" 2>/dev/null)" = "$stamp" ]; then
	exit 0
fi
rm -f "$dir/installed"

if ! node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a == 24 && b >= 16 || a == 26 && b >= 1 || a > 26 ? 0 : 1)'; then
	rm -rf "$dir/node"
	micromamba create --quiet --yes --prefix "$dir/node" --override-channels --channel conda-forge 'nodejs>=24.16,<25'
	PATH=$dir/node/bin:$PATH
fi

echo "installing $claude, $codex, $hermes, $opencode, $copilot and $openclaw in $dir" >&2
npm install --prefix "$dir" --save-exact --no-audit --no-fund --loglevel=error "$claude" "$codex" "$opencode" "$copilot" "$openclaw"
"${PYTHON:-python3}" -m venv --clear "$dir/hermes"
"$dir/hermes/bin/pip" install --quiet --disable-pip-version-check "$hermes"

for program in claude codex opencode copilot openclaw; do
	ln -sf "../node_modules/.bin/$program" "$dir/bin"
done
ln -sf ../hermes/bin/hermes "$dir/bin"
# opencode would download ripgrep to load a skill. Codex brings one.
ln -sf "$dir"/node_modules/@openai/codex-*/vendor/*/codex-path/rg "$dir/bin"
# Codex starts through node, which a version manager may keep off the tests' PATH.
ln -sf "$(node -p process.execPath)" "$dir/bin/node"

echo "$stamp" >"$dir/installed"
