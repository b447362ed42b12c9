// bash expands the wildcards in unquoted output, so the list of a `for` loop can list any directory.
import { expect, test } from "vitest";
import { createTestProject } from "../support/engine.js";

const { evaluate, project, outside } = createTestProject({
  files: ["names/x /etc/*"],
  contents: { "list.txt": "../outside/*\n" },
});
const getBehavior = (list, prefix = "") => evaluate(`${prefix}for f in ${list}; do echo "$f"; done`).behavior;

test.each([
  "$(cat list.txt)",
  "`head -1 list.txt`",
  "a $(sort list.txt) b",
  "docs/$(cat list.txt)",
  "$(seq 2)$(cat list.txt)",
  "$(seq 2; cat list.txt)",
  "$(seq 2 || cat list.txt)",
  "$(seq -f '../outside/*%g' 2)",
  "$(seq 2 | sed 's,.,../outside/*,')",
  "$(seq 2 | sort - list.txt)",
  "$(seq 2 | head -1 <list.txt)",
  "$(git log --format=%s)",
  "$(git log --format=%h --format=%s)",
  "$(git log -p --format=%h)",
  "$(git tag -n)",
  "$(git tag --format='%(subject)')",
  "$(git for-each-ref --format='%(refname) x')",
  "$(git diff --name-only)",
  "$(find names -type f)",
  "${x:-$(cat list.txt)}",
  `$(echo '${outside}/*')`,
])("asks for the list %s", (list) => expect(getBehavior(list)).toBe("ask"));

test.each([
  "x=$(cat list.txt); ",
  "read -r x <list.txt; ",
  "x=$(seq 2); test -e a.txt && x=$(cat list.txt); ",
  'x=$(seq 2); x="$x ../outside/*"; ',
  "x=$(seq 2); x=${x/1/../outside/*}; ",
  'x=$(seq 2); x=${x:+"../outside/*"}; ',
  'x=$(git tag); x=${x:-"../outside/*"}; ',
])("asks for a variable after %s", (prefix) => expect(getBehavior("$x", prefix)).toBe("ask"));

test.each([
  '"$(cat list.txt)"',
  "$(seq 1 30)",
  "v$(seq -w 3)",
  "$(ls docs)",
  "docs/$(ls docs)",
  `$(find ${project}/src -name '*.ts' | sort)`,
  "$(pgrep node)",
  "$(docker ps -q)",
  "$(git remote)",
  "$(git tag -l 'v*' | sort | tail -3)",
  "$(git rev-list --reverse main..HEAD -- src | head -3)",
  "$(git log --no-merges --format=%h -5)",
  "$(git branch --format='%(refname:short)')",
  "$(git for-each-ref --format='%(refname:short)' refs/heads)",
])("allows the list %s", (list) => expect(getBehavior(list)).toBe("allow"));

test("allows the form that the reason advises", () => {
  expect(evaluate('for f in $(cat list.txt); do echo "$f"; done').reason.message).toContain("while read -r");
  expect(evaluate('cat list.txt | while read -r f; do echo "$f"; done').behavior).toBe("allow");
});
