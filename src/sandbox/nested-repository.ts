// Recognizes a new `.git` that cannot make git run a program, as `git init`, `clone` and `worktree add` create it.
import { readdirSync } from "node:fs";
import { readGitSettings } from "../files/git/config.ts";
import { resolveGitDirectory } from "../files/git/repository.ts";
import { getDirname } from "../files/lexical-paths.ts";
import { NodeFileSystem } from "../files/node-file-system.ts";
import { tryOrUndefined } from "../files/symlinks.ts";
import type { ProfileRoots } from "../policy/sandbox/roots.ts";
import type { ScannedPath } from "./scan.ts";

const INERT_ENTRY =
  /^(?:(?:\w+_)?HEAD|COMMIT_EDITMSG|branches|config|description|hooks|index|info|logs|objects|packed-refs|refs|reftable|shallow)$/;
const INERT_KEY =
  /^(?:core\.(?:repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)|extensions\.(?:objectformat|refstorage)|remote\..*\.(?:url|fetch)|branch\..*\.(?:remote|merge)|user\.(?:name|email))$/;

export function isInertRepository({ path, type }: ScannedPath, { gitDirectories, home }: ProfileRoots): boolean {
  if (!path.endsWith("/.git")) return false;
  const fileSystem = new NodeFileSystem();
  const commonDirectory = gitDirectories.at(-1);
  if (type === "file") return getDirname(resolveGitDirectory(fileSystem, path)) === `${commonDirectory}/worktrees`;
  const entries = type === "directory" && tryOrUndefined(() => readdirSync(path, { withFileTypes: true }));
  if (!entries || entries.some((entry) => entry.isSymbolicLink() || !INERT_ENTRY.test(entry.name))) return false;
  const hooks = entries.some(({ name }) => name === "hooks") ? tryOrUndefined(() => readdirSync(`${path}/hooks`)) : [];
  return (
    hooks?.every((name) => name.endsWith(".sample")) === true &&
    readGitSettings(fileSystem, [`${path}/config`], home).every(([key]) => INERT_KEY.test(key))
  );
}
