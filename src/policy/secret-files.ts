// Configuration files that are secret only if they contain a credential.
import type { FileSystem } from "../files/file-system.ts";
import { findFileCredentialKey } from "../files/git/repository.ts";
import { containsSecret } from "../programs/secrets.ts";
import { isSecretFile, matchesAtDefaultLocation } from "./guarded-paths.ts";
import type { Snapshot } from "./snapshot.ts";

const MAX_SCANNED_LENGTH = 1 << 16;
const GIT_CONFIG_PATH =
  /\/(?:\.git\/(?:(?:modules|worktrees)\/.+\/)?config(?:\.worktree)?|\.gitconfig|\.gitmodules|\.config\/git\/config)$/i;
const CONFIG_PATH =
  /\/(?:(?:\.|\w+_)?mcp(?:[_-](?:config|settings|servers))?(?:\.local)?\.jsonc?(?:\.(?:bak|backup|old|orig))?|\.claude\.json|\.continue\/config\.(?:json|yaml)|local\.settings\.json|auth\.json|boto\.cfg|kubeconfig|\.sentryclirc|\.secrets|\.hg\/hgrc|\.?mise(?:\.local)?\.toml|uv\.toml|claude_desktop_config\.json|opencode\.jsonc?|\.(?:claude|gemini|qwen|vscode|zed)\/settings(?:\.local)?\.json|\.codex\/config\.toml|\.npmrc|\.yarnrc(?:\.yml)?|\.?bunfig\.toml|pip\.conf|nuget\.config|gradle\.properties|\.bundle\/config|\.terraformrc|[^/]*\.tfvars(?:\.json)?)$/i;
/** Values that `containsSecret` does not find without a command's quoting: `key = value`, `"--token", "value"`. */
const CONFIG_CREDENTIAL =
  /(?:token|password|secret|api[_-]?key)(?:[ \t]*[=:][ \t]*(?!true|false|null)[\w+/-]{8}|",\s*"(?![$<-]))|[?&]key=[\w-]{6}|"--key",\s*"(?![$<.~/-])|(?:token|password|secret|key)\w*:-[^}]|ClearTextPassword"\s+value="[^%]/i;

const isGitConfig = (path: string, snapshot: Snapshot) =>
  GIT_CONFIG_PATH.test(path) || matchesAtDefaultLocation(GIT_CONFIG_PATH, path, snapshot);

/** Whether `hasSecretContent` can be true for `path`, regardless of its content. */
export function mayHaveSecretContent(path: string, snapshot: Snapshot): boolean {
  return isSecretFile(path, snapshot) || CONFIG_PATH.test(path) || isGitConfig(path, snapshot);
}

/** `isUnnamed`: a search or diff includes the file without naming it. */
export function hasSecretContent(
  path: string,
  snapshot: Snapshot,
  fileSystem: FileSystem,
  { isUnnamed = false } = {},
): boolean {
  // Many repositories track an `.envrc` that only activates a toolchain.
  if (isSecretFile(path, snapshot))
    return !isUnnamed || !path.endsWith("/.envrc") || isSecretConfigText(path, fileSystem.readText(path) ?? null);
  if (isGitConfig(path, snapshot)) {
    // Unlike `git config`, reading the file also prints its comments.
    const comments = fileSystem.readText(path)?.match(/^[ \t]*[#;].*/gm) ?? [];
    return (
      findFileCredentialKey(fileSystem, [path], snapshot.home, /^/) !== undefined ||
      (comments.length > 0 && isSecretConfigText(path, comments.join("\n")))
    );
  }
  const text = CONFIG_PATH.test(path) ? fileSystem.readText(path) : undefined;
  return text !== undefined && isSecretConfigText(path, text);
}

/** For a `path` that `mayHaveSecretContent` accepts: whether `text`, which is null if it cannot be read, has a credential. */
export function isSecretConfigText(path: string, text: string | null): boolean {
  if (path.endsWith("/.envrc")) return (text ?? "=").includes("=");
  return text === null || text.length > MAX_SCANNED_LENGTH || containsSecret(text) || CONFIG_CREDENTIAL.test(text);
}
