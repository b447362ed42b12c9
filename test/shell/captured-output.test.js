import { describe, expect, test } from "vitest";
import { createTestProject } from "../support/engine.js";

const { evaluate } = createTestProject({
  files: [
    ".env",
    "node_modules/lib/index.js",
    "../home/go/pkg/mod/example.com/m@v1.0.0/m.go",
    "../home/go/pkg/mod/example.com/!upper@v1.0.0/m.go",
  ],
});

describe("literal braces", () => {
  test.each([
    ["wc -l {a,b}.txt", [], "ask"],
    ["wc -l {a,b}.txt", ["Bash(wc *)"], "allow"],
    ["timeout 5 wc -l {a,b}.txt", ["Bash(wc *)"], "allow"],
    ["for n in {1..3}; do npm test; done", ["Bash(npm test)"], "allow"],
    ["wc -l a.txt; cat {a,b}.txt", ["Bash(wc *)"], "ask"],
    ["cat {a.txt,.env}", ["Bash(cat *)"], "ask"],
    ["cat {a..c}.txt", ["Bash(cat *)"], "ask"],
    ["cat {a.txt,}", ["Bash(cat *)"], "ask"],
    ["git {status,push}", ["Bash(git push *)"], "ask"],
  ])("%s with %j: %s", (command, allow, expected) => {
    expect(evaluate(command, { allow }).behavior).toBe(expected);
  });
});

describe("captured output without quotes", () => {
  const allow = ["Bash(git push *)", "Bash(make *)", "Bash(kill *)"];
  test.each([
    "git diff --stat $(git merge-base HEAD main)",
    "git diff --stat $(git merge-base HEAD main) HEAD",
    "git push origin $(git branch --show-current)",
    "branch=$(git rev-parse --abbrev-ref HEAD); git push -u origin $branch",
    "make -j$(nproc)",
    "git log --oneline $(git merge-base HEAD main)..HEAD",
    "make -j $(sysctl -n hw.ncpu)",
    "kill $(lsof -ti :3000)",
    "echo total: $(wc -l <a.txt)",
    "[[ $(wc -l <a.txt) -gt 3 ]]",
    "ls $(pwd)/src",
    "cd $(git rev-parse --show-toplevel) && ls",
  ])("allows %s", (command) => {
    expect(evaluate(command, { allow }).behavior).toBe("allow");
  });

  test.each([
    "make $(cat a.txt)",
    "git log $(git describe --dirty=' --output=marker')",
    // The output may be empty, or several words.
    "git log --grep $(git merge-base a b) --grep --output=marker",
    "git diff $(git merge-base a b)/etc/passwd a.txt",
    "git diff $(git rev-parse src/../../outside/notes.txt) a.txt",
    "git log -S$(git merge-base a b) --grep --output=marker",
    "uniq -f $(wc -lw <a.txt) a.txt",
  ])("asks for %s", (command) => {
    expect(evaluate(command, { allow }).behavior).toBe("ask");
  });

  test("a deny rule matches the current branch", () => {
    const settings = { allow, deny: ["Bash(git push * main)"] };
    expect(evaluate("git push origin $(git branch --show-current)", settings).behavior).toBe("deny");
  });

  test("a branch that is named like a flag is unknown", () => {
    const project = createTestProject({ contents: { ".git/HEAD": "ref: refs/heads/--output=marker\n" } });
    expect(project.evaluate('git log "$(git branch --show-current)"').behavior).toBe("ask");
  });
});

describe("a path from a toolchain query", () => {
  const allow = ["Bash(go *)", "Read(~/go/pkg/mod/**)"];
  test.each([
    ["cat $(npm root)/lib/index.js", "allow"],
    ['grep -rn x "$(go env GOMODCACHE)/example.com"', "allow"],
    ['d=$(go env GOPATH)/pkg/mod; ls "$d"/example.com/m*', "allow"],
    [`cat "$(go list -m -f '{{.Dir}}' example.com/m)/m.go"`, "allow"],
    [`cat "$(go list -f '{{.Dir}}' -m example.com/Upper)/m.go"`, "allow"],
    ['cat "$(go env GOPATH)/../notes.txt"', "ask"],
    ['cat "$(npm root)/../.env"', "ask"],
    ['cat "$(GOMODCACHE=/etc go env GOMODCACHE)/hosts"', "ask"],
    // If the query fails, the path is /etc/passwd.
    ['cat "$(npm root)/etc/passwd"', "ask"],
  ])("%s: %s", (command, expected) => {
    expect(evaluate(command, { allow }).behavior).toBe(expected);
  });

  test("is covered by the suggested rule", () => {
    const command = 'cat "$(go env GOMODCACHE)/example.com/m@v1.0.0/m.go"';
    const { rules } = evaluate(command).options.find(({ id }) => id === "always").decision.updates[0];
    expect(rules).toContain("Read(~/go/pkg/mod/example.com/m@v1.0.0/**)");
    expect(evaluate(command, { allow: rules }).behavior).toBe("allow");
  });
});
