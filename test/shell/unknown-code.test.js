import { expect, test } from "vitest";
import { createTestProject } from "../support/engine.js";

const { evaluate } = createTestProject();
const deny = ["Bash(git push --force *)", "Bash(rm -rf *)", "Bash(sudo *)", "Bash(curl * | sh)"];
const evaluateInBypass = (command, rules = deny) => evaluate(command, { mode: "bypassPermissions", deny: rules });

test.each([
  'eval "$(fnm env --use-on-cd)" && npm test',
  "eval $(ssh-agent -s)",
  'eval "$(/opt/homebrew/bin/brew shellenv)"',
  'eval "$(~/miniconda3/bin/conda shell.bash hook)"',
  'eval "$(pyenv init - 2>/dev/null)"',
  "source <(kubectl completion bash)",
  "$(pnpm bin)/tsc --noEmit",
  "$(go env GOPATH)/bin/golangci-lint run",
  "$(which python) -m pytest",
  '"$PYTHON" -m pytest | tail',
  '"$PYTHON" -m pytest tests/git/a.py',
  "${PYTHON:-python3} -m pytest",
  "$VIRTUAL_ENV/bin/python x.py",
  "PY=${PYTHON:-python3}; $PY -m pytest",
  'PYTHON=${PYTHON:-python3}; timeout 9 "$PYTHON" -m pytest',
  "PY=$VIRTUAL_ENV/bin/python; $PY x.py",
  "eval $(opam config env)",
  'eval -- "$(command fnm env || true)"',
  "$(pyenv which python) x.py",
  "$(uv python find) x.py",
  "$(which python3 || which python) x.py",
  "$(brew --prefix llvm)/bin/clang a.c",
  "PY=$(command -v python3 || command -v python); $PY x.py",
  'PY=$(which python3); "$PY" x.py',
  'timeout 10 "$PYTHON" -m pytest',
  "env A=1 $VIRTUAL_ENV/bin/python x.py",
  '"$PYTHON" "$script"',
  "$CC $CFLAGS -o a a.c",
  "$GIT status",
  'sleep 9 & PID=$!; trap "kill $PID" EXIT',
  '"$PYTHON_EXECUTABLE" x.py',
  'eval "$(micromamba shell hook --root-prefix ~/mamba)"',
])("unrelated deny rules do not refuse %s", (command) => {
  expect(evaluateInBypass(command).behavior).toBe("allow");
  expect(evaluate(command).behavior).toBe("ask");
});

test.each([
  "$cmd",
  '"$cmd" x',
  "PY=${PYTHON:-sudo}; $PY ls",
  "PY=${PYTHON:-python3}; $PY -rf src",
  "PY=${PYTHON:-python3}; Q=${PY/python3/sudo}; $Q ls",
  "PY=$PYTHON; read -r PY <a.txt; $PY ls",
  'PY="sudo $VIRTUAL_ENV/bin/python"; $PY x.py',
  '"$PYTHON" -rf src',
  '"$PYTHON" push -f',
  '"$PYTHON" git push --force',
  'PYTHON=$(cat a.txt); "$PYTHON" -m pytest',
  `PYTHON=sudo bash -c '"$PYTHON" ls'`,
  "$(which sudo) ls",
  "$GIT push --force",
  'sleep 9 & PID=$!; cat a.txt | xargs -I{} sh -c "kill $PID {}"',
  'sleep 9 & PID=$!; find . -exec sh -c "kill $PID {}" ";"',
  'sleep 9 & PID=$!; trap "sudo kill $PID" EXIT',
  'sleep 9 & PID=$!; trap "sud${PID}o ls" EXIT',
  'PID=$(cat a.txt); trap "kill $PID" EXIT',
  "$GIT push $FLAGS",
  "$(which python || which sudo) ls",
  "$(which python || cat a.txt) ls",
  "$(cat a.txt)/bin/clang a.c",
  "$(brew --prefix llvm)/bin/sudo ls",
  "P=$(which sudo); $P ls",
  "P=$(which missing); $P git push --force",
  "P=$(which python); if test -f x; then P=$(cat a.txt); fi; $P ls",
  "P=$(which python); for i in 1 2; do $P ls; P=$(cat a.txt); done",
  "P=$(which python); P+=$(cat a.txt); $P ls",
  "P=$(which python); read P; $P ls",
  "P=$(cat a.txt); P+=$(which python); $P ls",
  'timeout 10 "$PYTHON" -rf src',
  'PYTHON=$(cat a.txt); timeout 10 "$PYTHON" x.py',
  'eval "$(fnm env || cat a.txt)"',
  'eval "$(go env GOFLAGS)"',
  'eval -- "$x" "$(fnm env)"',
  'eval "$(cat a.txt)"',
  'eval "$(./fnm env)"',
  'eval "$(PATH=. fnm env)"',
  'eval "$(fnm env; cat a.txt)"',
  'eval "$(fnm env)$x"',
  'eval "$(ssh-agent cat a.txt)"',
  'fnm() { cat a.txt; }; eval "$(fnm env)"',
])("refuses %s, which could be a denied command", (command) => {
  expect(evaluateInBypass(command).behavior).toBe("deny");
});

test.each([
  ['"$tool" --version', "git push --force *", "allow"],
  ['"$tool" push --force', "git push --force *", "deny"],
  ["\"$tool\" -c 'git push --force'", "git push --force *", "deny"],
  ['"$tool" "$text"', "git push --force *", "deny"],
  ['echo git push --force | "$SHELL"', "git push --force *", "deny"],
  ['"$tool" publish', "* publish *", "deny"],
  ['"$PYTHON" x.py', "python3 *", "deny"],
  ['"$tool" a.txt | wc -l', "cat * | wc *", "deny"],
  ['"$tool" a.txt', "cat * | wc *", "allow"],
])("%s under the deny rule Bash(%s): %s", (command, specifier, expected) => {
  expect(evaluateInBypass(command, [`Bash(${specifier})`]).behavior).toBe(expected);
});
