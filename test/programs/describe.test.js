import { describe, expect, test } from "vitest";
import { describeCommandText } from "./words.js";

const getFlags = (text) =>
  describeCommandText(text).canonical.flags.map(({ name, value }) => (value === undefined ? name : `${name}=${value}`));
const getFileAccesses = (text, options) =>
  describeCommandText(text, options).files.map(
    ({ access, path, walk }) => `${access} ${path.text}${walk ? " ..." : ""}`,
  );
const getRiskKinds = (text) => describeCommandText(text).risks.map(({ kind }) => kind);

describe("flags", () => {
  test.each([
    ["rm -fR x --verb", ["-f", "-r", "-v"]],
    ["head -5 -c3 --lines 2 --lines=1", ["-n=5", "-c=3", "-n=2", "-n=1"]],
    ["grep --color x -- -v", ["--color"]],
    ["sort -o=x", ["-o==x"]],
    ["rg -g=x y", ["-g=x"]],
    ["grep --in x", ["--in"]],
    ["timeout -s KILL 5 ls -l", ["-s=KILL"]],
    ["tar xfC a.tar out", ["-x", "-f=a.tar", "-C=out"]],
    ["unheard-of -ab --c=d -auto-approve", ["-a", "-b", "--c=d", "-auto-approve"]],
  ])("parses %s", (text, flags) => expect(getFlags(text)).toEqual(flags));

  test("an unlisted flag needs a rule, and the files are still reported", () => {
    expect(describeCommandText("cat --odd a")).toMatchObject({
      category: "needsRule",
      reason: expect.stringContaining("--odd"),
    });
    expect(getFileAccesses("cat --odd a")).toEqual(["read a"]);
  });

  test("a value on a flag that takes none needs a rule", () => {
    expect(describeCommandText("rg --files=false x").category).toBe("needsRule");
  });
});

describe("files", () => {
  test.each([
    ["ls", ["list ."]],
    ["grep x - a", ["read a"]],
    ["grep -r x", ["read . ..."]],
    ["rg x", ["read . ..."]],
    ["rg --files src", ["list src ..."]],
    ["sed -i.bak p a", ["read a", "write a", "write a.bak"]],
    ["mv a b", ["write b ...", "read a ...", "remove a ..."]],
    ["rm -r a", ["remove a ..."]],
    ["chmod -x a", ["write a"]],
    ["dd if=a of=b", ["read a", "write b"]],
    ["tar czf a.tgz -C src x", ["write a.tgz", "read src/x ..."]],
    ["tar -xf a.tgz -C out", ["read a.tgz", "write out"]],
    ["curl -F f=@a -d @b -o c -O https://h/d?e", ["read b", "read a", "write d", "write c"]],
    ["curl file:///etc/passwd", ["read /etc/passwd"]],
    ["scp a host:b", ["read a"]],
    ["jq --arg a b . c --args d", ["read c"]],
    ["[ -f a -a b -nt c ]", ["probe a", "probe b", "probe c"]],
  ])("of %s", (text, files) => expect(getFileAccesses(text)).toEqual(files));

  test("rg reads stdin instead of the directory when it has input", () =>
    expect(getFileAccesses("rg x", { hasRedirectedStdin: true })).toEqual([]));
});

describe("arguments with unknown values", () => {
  test.each([
    "echo $x",
    'grep -e "$x" a',
    'grep "a$x" a',
    'grep -- "$x" a',
    'grep --include="$x" y a',
    "cat *.ts",
    "cp *.ts out",
    "find . -name *.ts",
    'unheard-of "a$x"',
    'curl -H "$x" host',
  ])("are not a risk in %s", (text) => expect(getRiskKinds(text)).toEqual([]));

  test.each([
    'cat "$x"',
    "grep -e $x a",
    'grep -e"$x" a b',
    "grep *.ts a",
    "grep -e *.ts a",
    'jq ".$x" a',
    'unheard-of "$x"',
    "rm -- $x",
    'sudo rm "$x"',
  ])("are a risk in %s", (text) => expect(getRiskKinds(text)).toContain("unknownArgument"));
});

describe("the program's name", () => {
  test("a system directory prefix is ignored", () =>
    expect(describeCommandText("/usr/bin/cat a").category).toBe("readOnly"));

  test.each(["./env rm a", "/usr/bin/../../tmp/env rm a", "ENV rm a"])("%s is described but not trusted", (text) => {
    expect(describeCommandText(text)).toMatchObject({
      category: "needsRule",
      canonical: { path: ["env"] },
      nested: [{ isTransparentWrapper: false, words: [{ text: "rm" }, { text: "a" }] }],
    });
  });

  test.each(["constructor", "__proto__ x", "unheard-of --version"])("%s needs a rule", (text) =>
    expect(describeCommandText(text).category).toBe("needsRule"),
  );
});

test.each([
  ["unheard-of deploy --now", ["unheard-of", "deploy"]],
  ["unheard-of a.txt", ["unheard-of"]],
  ["./scripts/x.sh fast", ["./scripts/x.sh"]],
  ["chmod +x a", ["chmod", "+x"]],
  ["cat a", "paths"],
  ["sed -i p a", "paths"],
  ["sort -o a", "exact"],
  ["rm a", "exact"],
  ["sudo unheard-of", "exact"],
  ["bash x.sh", "exact"],
  ["curl host", "exact"],
])("the suggestion for %s", (text, suggestion) => expect(describeCommandText(text).suggestion).toEqual(suggestion));

test.each([
  ["echo a b", { kind: "text", text: "a b\n" }],
  ["echo 'a\\nb'", undefined],
  ["dirname a/b", { kind: "text", text: "a\n" }],
  ["cat", { kind: "input" }],
  ["cat -n", undefined],
  ["grep -v x", { kind: "inputLines" }],
  ["grep -o x", undefined],
  ["head -c3", undefined],
  ["sort a", undefined],
  ["date +%F", { kind: "word" }],
  ["date +%z", undefined],
  ["ls -l", undefined],
  ["find . -printf x", undefined],
])("the output of %s", (text, output) => expect(describeCommandText(text).output).toEqual(output));

test.each(["permd trust", "permd mode plan", "permd add-dir x", "permd rules lint --fix", "permd odd", "./permd stop"])(
  "%s is a tampering risk",
  (text) => expect(getRiskKinds(text)).toContain("tampering"),
);

test("a short-flag bundle over the length limit needs a rule, and may contain any flag", () => {
  const { category, canonical } = describeCommandText(`ls -${"l".repeat(100_000)}`);
  expect({ category, open: canonical.mayHaveUnknownFlags }).toEqual({ category: "needsRule", open: true });
  expect(canonical.flags.length).toBeLessThan(2000);
});
