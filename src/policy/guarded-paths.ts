// Paths protected by guards, independently of rules. Matching is case-insensitive, as some file systems are.
import { isWithin } from "../files/lexical-paths.ts";

/**
 * Each entry of `list` matches a path suffix that starts at a segment boundary. A trailing slash also matches all
 * descendants.
 */
function compileSuffixPattern(list: string): RegExp {
  const patterns = list
    .trim()
    .split(/\s+/)
    .map((entry) => entry.replaceAll(".", "\\.").replaceAll("*", "[^/]*").replace(/\/$/, "(?:/[^]*)?"));
  return new RegExp(`/(?:${patterns.join("|")})$`, "i");
}

const AGENT_DIRECTORIES = ".(?:permd|claude|codex|gemini|qwen|copilot|cursor|wave|opencode)";

const SETTINGS_PATH = compileSuffixPattern(`
  .permd/
  ${AGENT_DIRECTORIES}/(?:settings*.json|config.(?:toml|json)|hooks.json|cli*.json|mcp*.json|trustedFolders.json|permissions*.json)
  ${AGENT_DIRECTORIES}/(?:hooks|policies)/ .codex/rules/ .github/hooks/ .github/copilot/settings*.json
  (?:.opencode|.config/opencode)/plugins?/ opencode.jsonc? hooks/permd.json plugins/permd.js .claude.json .mcp.json
  etc/(?:permd|claude-code|codex|gemini-cli|qwen-code|cursor|github-copilot|opencode)/ opt/permd-runtime/
  Application\\sSupport/(?:ClaudeCode|GeminiCli|QwenCode|Cursor/hooks.json)/
`);
const SETTINGS_DIRECTORY = compileSuffixPattern(`${AGENT_DIRECTORIES} .config/opencode`);

const AUTO_EXECUTED_PATH = compileSuffixPattern(`
  .git/ .gitconfig .gitmodules .config/git/ .husky/ .githooks/ .pre-commit-config.ya?ml (?:.)?lefthook(?:-local)?.ya?ml
  .bashrc .bash_(?:profile|login|logout|aliases) .profile .z(?:shrc|shenv|profile|login|logout) .(?:k|c|tc)shrc .config/fish/
  etc/(?:profile|profile.d|bash.bashrc|zsh|cron*|sudoers*|ld.so.preload)/
  .envrc .npmrc .yarnrc(?:.yml)? .pnpmfile.cjs .pnp.(?:cjs|loader.mjs) (?:.)?bunfig.toml .cargo/config(?:.toml)? .ripgreprc
  .vscode/ .idea/ .devcontainer/ .devcontainer.json .ssh/
  .config/(?:autostart|systemd)/ Library/Launch(?:Agents|Daemons)/
`);

const SECRET_PATH = compileSuffixPattern(`
  .env .env.* *.env .dev.vars *.(?:key|pem|p12|pfx|jks|keystore|ppk) id_(?:rsa|dsa|ecdsa|ed25519)(?:_sk)?
  .envrc .envrc.* .flaskenv .boto .s3cfg .passwd-s3fs _netrc .authinfo .my.cnf .mylogin.cnf .pg_service.conf .htpasswd .dockercfg
  *.(?:p8|kdbx|keytab|kubeconfig) *.tfstate(?:.backup)? .vault[_-]pass(?:word)?(?:.txt)? .password-store/ .oci/
  (?:application_default_credentials|client_secret_*|service[_-]?account(?:[_-]?key)?|*-firebase-adminsdk-*).json
  .gem/credentials .(?:config/)?composer/auth.json .m2/settings(?:-security)?.xml .databrickscfg .pulumi/credentials.json
  .config/(?:hub|git/credentials|glab-cli/config.yml|rclone/rclone.conf|containers/auth.json|doctl/config.yaml|sops/age/keys.txt)
  .(?:cache/)?huggingface/(?:stored_)?tokens? .kaggle/kaggle.json .fly/config.yml .local/share/opencode/auth.json
  .config/github-copilot/(?:hosts|apps).json .local/share/keyrings/ Library/Keychains/
  .ssh/ .gnupg/ .aws/ .azure/ .config/gcloud/ .kube/config .docker/config.json .config/gh/hosts.yml
  .netrc .pgpass .pypirc .git-credentials .vault-token .cargo/credentials(?:.toml)? .terraform.d/credentials*
  .claude/.(?:credentials|claude).json .codex/auth.json .(?:gemini|qwen)/oauth_creds.json
  .permd/checkpoints/ etc/g?shadow proc/*/environ proc/*/task/*/environ
`);
const HOME_SECRET_PATH = /^\/\.(?:npmrc|yarnrc\.yml|claude\.json)$/i;
const SAMPLE_ENV_PATH =
  /[/._-](?:example|sample|template|tmpl|tpl|dist|defaults?|schema)\.env$|\/\.env[^/]*\.(?:example|sample|template|tmpl|tpl|dist|defaults?|schema|[cm]?[jt]s|md)$/i;
/** Also matches the descendants of `.git`, except `.git/config`. */
const DEPENDENCY_DIRECTORY =
  /(?:^|\/)(?:node_modules|bower_components|vendor|site-packages|\.?venv|\.tox|\.git(?!(?:\/config)?$)|\.yarn|\.pnpm-store|Pods|target)(?:\/|$)/;

/** Non-default locations of settings files. */
export interface GuardedDirectories {
  /** Names of the directories from which settings files are loaded. */
  settingsDirs: readonly string[];
  /** Relocated agent config directories, as both lexical and real paths. */
  agentFolders: readonly { agent: string; path: string }[];
  /** The real path of `$XDG_CONFIG_HOME`, which replaces `~/.config`. */
  xdgConfigHome?: string | undefined;
}

/** Whether `path` is in a relocated agent or XDG directory, and would match `pattern` in the default directory. */
export function matchesAtDefaultLocation(
  pattern: RegExp,
  path: string,
  { agentFolders, xdgConfigHome }: GuardedDirectories,
): boolean {
  const matchesBelow = (directory: string, defaultName: string) =>
    isWithin(path.toLowerCase(), directory.toLowerCase()) &&
    pattern.test(`/.${defaultName}${path.slice(directory.length)}`);
  return (
    (xdgConfigHome !== undefined && matchesBelow(xdgConfigHome, "config")) ||
    agentFolders.some(({ agent, path: directory }) => matchesBelow(directory, agent))
  );
}

/** A settings or hook file of permd or of an agent. */
export function isSettingsFile(path: string, directories: GuardedDirectories): boolean {
  if (SETTINGS_PATH.test(path) || matchesAtDefaultLocation(SETTINGS_PATH, path, directories)) return true;
  const directory = /^(.*)\/settings(?:\.local)?\.json$/is.exec(path)?.[1];
  return directory !== undefined && isSettingsDirectory(directory, directories);
}

export function isSettingsDirectory(path: string, directories: GuardedDirectories): boolean {
  if (SETTINGS_DIRECTORY.test(path) || matchesAtDefaultLocation(SETTINGS_DIRECTORY, path, directories)) return true;
  return directories.settingsDirs.some((name) => path.toLowerCase().endsWith(`/${name.toLowerCase()}`));
}

/** Whether another tool later executes `path`, or loads it as configuration, without prompting. */
export function isAutoExecutedPath(path: string, directories: GuardedDirectories): boolean {
  return AUTO_EXECUTED_PATH.test(path) || matchesAtDefaultLocation(AUTO_EXECUTED_PATH, path, directories);
}

export function isSecretFile(path: string, directories: GuardedDirectories & { home: string }): boolean {
  if (SECRET_PATH.test(path) || matchesAtDefaultLocation(SECRET_PATH, path, directories))
    return !SAMPLE_ENV_PATH.test(path);
  const { home } = directories;
  return path.startsWith(home) && HOME_SECRET_PATH.test(path.slice(home.length));
}

/** Dependencies include test keys and sample `.env` files, which are not real secrets. */
export function isInDependencyDirectory(relativePath: string): boolean {
  return DEPENDENCY_DIRECTORY.test(relativePath);
}
