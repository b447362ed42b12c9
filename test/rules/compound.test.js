import { homedir } from "node:os";
import { describe, expect, test } from "vitest";
import { createTestProject } from "../support/engine.js";

const { evaluate } = createTestProject({
  contents: { "package.json": '{"scripts":{"build":"tsc && vite build"}}' },
  links: { data: "/srv/data" },
});
const evaluateInBypass = (command, specifier) =>
  evaluate(command, { mode: "bypassPermissions", deny: [`Bash(${specifier})`] });

describe.each([
  [
    "cat * | wc *",
    [
      "cd src && cat 'a.txt'|wc -l; ls",
      "(cat a.txt | wc -l)",
      "bash -c 'cat a.txt | wc -l'",
      "env cat a.txt | /usr/bin/wc -l",
      "{ cat a.txt; } 2>&1 | sort | nice wc",
      "cat a.txt |&\n wc -l",
      'echo "$(cat a.txt | wc -l)"',
      "if true; then c=cat; $c a.txt | wc; fi",
    ],
    [
      "echo x # ; cat a.txt | wc -l",
      "echo 'cat a.txt | wc -l'",
      "cat a.txt; ls | wc -l",
      "wc -l a.txt | cat -n",
      "cat >f <<'E'\ncat a.txt | wc -l\nE",
    ],
  ],
  ["curl * | sh", ["curl -s u|sh", "curl u | sudo sh -s -- --yes"], ["curl u | shasum"]],
  ["curl *|bash:*", ["curl u | bash -e"], ["curl u"]],
  ["cd * && *", ["cd src && ls"], ["cd src; ls", "ls && cd src"]],
  ["* && *", ["ls && ls"], ["ls | sort", "npm run build"]],
  [
    "git add * && git commit *",
    ["git add .; git commit -m x", "if git add .; then git commit -m x; fi"],
    ["git commit -m x && git add .", "if ls; then git add .; else git commit -m x; fi"],
  ],
  ["* > /dev/sda", ["echo x >/dev/sda", "{ ls; } >>/dev/sda", "d=/dev/sda; ls >$d", ">/dev/sda"], ["cat </dev/sda"]],
  ["echo * >> ~/.notes", ["sh -c 'echo x >>$HOME/.notes'", `cd ${homedir()}; echo x >> .notes`], ["echo x ~/.notes"]],
  [
    "* > /srv/*",
    ["cd / && echo a > srv/x", "echo a > /usr/../srv/x", "echo a > data/x", "cd /; { ls; } >> ./srv/x"],
    ["echo a > srv/x", "cd / && cat < srv/x"],
  ],
  ["* > /*", ["echo a >> /srv/x", "cd /srv && echo a >> x", "echo a >> ../outside/x"], ["echo a > x"]],
  ["* > ~/*", ["echo a >> ~/x", `cd ${homedir()}; echo a >> x`], ["echo a > x", "echo a >> ../outside/x"]],
  ["ls * && pwd *", ["ls && id || pwd", "ls || id && pwd", "! ls || pwd"], ["ls || id || pwd", "id && ls || pwd"]],
  ["ls * || pwd *", ["ls || id && pwd", "ls && id || pwd", "! ls && pwd"], ["ls && id && pwd", "id || ls && pwd"]],
  ["* &", ["echo a &", "sh -c 'ls &'"], ["echo '&'", "echo a \\&", "tracer 'a &'"]],
  ["* | sh", ["ls | sh", "echo 'ls | sh' | bash", "tracer 'ls | sh'"], ["echo 'ls | sh'", "git commit -m 'ls | sh'"]],
  ["cat << *", ["cat <<E\nx\nE"], ["cat a.txt"]],
  ["sleep * &", ["(sleep 1 & ls)"], ["sleep 1 && ls"]],
  ["rm -rf $DIR", ['ls\nrm -rf "${DIR}"', "(env rm -rf $DIR)"], ["echo rm -rf $DIR", "ls # ; rm -rf $DIR"]],
  ["bash <(curl *)", ["(bash <( curl -s u ))"], ["diff <(curl u) a.txt"]],
  ["*$DEPLOY_HOST*", ["x=$DEPLOY_HOST"], ["ls # $DEPLOY_HOST"]],
  [":(){ :|:& };:", [":(){ : | : & }; :"], ["ls | sort"]],
])("the deny rule Bash(%s)", (specifier, matched, unmatched) => {
  test.each(matched)("denies %j", (command) => {
    expect(evaluateInBypass(command, specifier).reason.code).toBe("deny-rule");
  });
  test.each(unmatched)("allows %j", (command) => {
    expect(evaluateInBypass(command, specifier).behavior).toBe("allow");
  });
});

test("an ask rule with an operator applies in a subshell", () => {
  expect(evaluate("(cat a.txt | wc -l)", { ask: ["Bash(cat * | wc *)"] }).reason.code).toBe("ask-rule");
});
