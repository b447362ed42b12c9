// Resources that programs require and the `confined` sandbox profile lacks, so that their commands are not confined.
import type { CanonicalCommand } from "../../effects/invocation.ts";
import { splitOnWhitespace } from "../argument.ts";

/**
 * `no-sandbox`: the program fails in every profile, or delegates its command to a process outside the sandbox.
 * `host`: it needs the user's credentials, or the host's processes or services. It alone causes no sandboxing.
 * `deny-only`: it runs project code, and needs a registry, credentials or the repository. It works only in the
 * `deny-only` profile, which just hides denied files.
 */
export type SandboxNeed = "no-sandbox" | "host" | "deny-only";

/** In the `confined` profile, these programs access only the command's own processes. Most scripts need no more. */
const PROCESS_PROGRAMS = "kill pkill killall renice ps pgrep pidof pstree top htop lsof fuser netstat ss";
const NO_SANDBOX_PROGRAMS = `
  sudo su doas pkexec runuser chroot nsenter unshare bwrap firejail sandbox-exec mount umount
  tmux screen zellij systemd-run at pm2 podman podman-compose buildah
`;
const HOST_PROGRAMS = `
  ssh scp sftp mosh autossh sshpass ssh-add ssh-copy-id ssh-keyscan rclone ftp lftp telnet nc ncat netcat socat nmap
  ping ping6 dig host nslookup whois traceroute tracepath mtr ip ifconfig arp tcpdump tailscale ngrok cloudflared
  ${PROCESS_PROGRAMS} strace ltrace dtrace perf diskutil hdiutil
  systemctl service journalctl launchctl loginctl crontab shutdown reboot dmesg supervisorctl
  open xdg-open osascript defaults security pbcopy pbpaste xclip xsel wl-copy wl-paste notify-send say
  code cursor zed idea xcrun xcodebuild adb emulator
  docker docker-compose nerdctl colima limactl orb vagrant devcontainer act
  kubectl helm helmfile k9s kind minikube k3d oc skaffold tilt argocd flux istioctl eksctl ko
  gh glab hub tea jira linear aws aws-vault gcloud gsutil bq az doctl hcloud oci linode-cli s3cmd jj gt
  terraform tofu terragrunt pulumi cdk sam serverless sls sst packer ansible ansible-playbook
  vercel netlify wrangler fly flyctl heroku railway render firebase supabase stripe sentry-cli eas fastlane twine surge kamal
  psql pg_dump pg_restore pg_isready createdb dropdb mysql mysqldump mysqladmin mariadb mongo mongosh mongodump redis-cli
  valkey-cli clickhouse-client cqlsh sqlcmd influx etcdctl consul nomad
  op bw pass vault sops doppler infisical gpg gpg2 keyctl secret-tool direnv
  brew port apt apt-get aptitude dpkg dnf yum rpm zypper pacman apk snap flatpak nix-env nixos-rebuild
  claude codex gemini qwen copilot opencode cursor-agent aider amp goose ollama permd
`;
const DENY_ONLY_PROGRAMS =
  "pnpx uvx gdb lldb husky lint-staged semantic-release release-it goreleaser gh-pages ghp-import";

const NEEDS_BY_PROGRAM = new Map(
  (
    [
      [NO_SANDBOX_PROGRAMS, "no-sandbox"],
      [HOST_PROGRAMS, "host"],
      [DENY_ONLY_PROGRAMS, "deny-only"],
    ] as const
  ).flatMap(([programs, need]) => splitOnWhitespace(programs).map((program) => [program, need] as const)),
);

const NODE_NETWORK_COMMANDS =
  "install install-test ci add remove uninstall update upgrade upgrade-interactive up dedupe workspaces/focus link unlink fetch dlx create init outdated audit view info search publish unpublish deprecate dist-tag owner access token login logout adduser whoami ping config set setup self-update env store cache version";

/** For each program, the subcommands that use a registry or change the user's installation. */
const NETWORK_SUBCOMMANDS = new Map(
  Object.entries({
    "npm pnpm yarn bun": NODE_NETWORK_COMMANDS,
    corepack: "enable disable install prepare up use",
    deno: "install add remove upgrade publish outdated",
    "lerna changeset": "publish version",
    "flit maturin jsr vsce ovsx wasm-pack": "publish upload",
    "mkdocs mike hugo docusaurus": "deploy gh-deploy",
    "pip pip3 pipenv": "install uninstall download wheel upgrade index sync lock update",
    pipx: "install uninstall upgrade inject run",
    uv: "add remove sync lock publish self tool pip/install pip/sync pip/uninstall pip/compile python/install",
    "poetry pdm hatch rye": "install add remove update lock sync publish self",
    "conda mamba micromamba pixi": "install create update upgrade remove add search env",
    go: "get install mod/download mod/tidy mod/vendor work/sync",
    cargo:
      "install uninstall add update fetch vendor search info publish release yank owner login audit deny outdated binstall",
    rustup: "install update default toolchain target component self override",
    "gem bundle bundler": "install update add outdated push fetch",
    composer: "install update require remove outdated create-project",
    "dotnet nuget": "restore add install tool push",
    "mvn mvnw gradle gradlew": "deploy publish",
    "mix dart flutter pod swift": "deps.get deps.update pub install update package",
    "mise asdf fnm nvm volta pyenv rbenv sdk": "install uninstall upgrade use pin plugin plugins self-update trust",
    "playwright cypress pre-commit lefthook": "install install-deps autoupdate",
  }).flatMap(([programs, subcommands]) =>
    splitOnWhitespace(programs).map((program) => [program, new Set(splitOnWhitespace(subcommands))] as const),
  ),
);

/** Commands that download the package that they run, unless it is installed in the project. */
const PACKAGE_RUNNERS = new Set(["npx", "bunx", "bun/x", "npm/exec"]);

/** Programs whose effects the program table describes completely, so they run no unanalyzed code. */
const FILE_PROGRAMS = new Set(
  splitOnWhitespace(`
    rm rmdir unlink mkdir mktemp touch cp mv ln chmod chown chgrp install truncate dd tee split shred trash patch rsync
    tar zip unzip gzip gunzip bzip2 xz zstd curl wget git cd pushd popd export unset set sleep wait
  `),
);

export function findSandboxNeed({
  path,
  operands,
}: Pick<CanonicalCommand, "path" | "operands">): SandboxNeed | undefined {
  const [program = "", ...subcommands] = path;
  const programNeed = NEEDS_BY_PROGRAM.get(program);
  if (programNeed) return programNeed;
  if (program === "rsync") return operands.some((operand) => /^[^/]*:/.test(operand)) ? "host" : undefined;
  // A subcommand that the table does not list is the first operand.
  const [first, second] = [...subcommands, ...operands];
  if (program === "yarn" && first === undefined) return "deny-only";
  if (program === "go" && first === "run" && second?.includes("@")) return "deny-only";
  const names = NETWORK_SUBCOMMANDS.get(program.replace(/^(pip)3\.\d+$/, "$1"));
  return first !== undefined && (names?.has(first) || names?.has(`${first}/${second}`)) ? "deny-only" : undefined;
}

/** Returns the package that a runner such as `npx` would download if the project lacks it. */
export function findRunnerPackage({ path, flags, operands }: CanonicalCommand): string | undefined {
  if (!PACKAGE_RUNNERS.has(path.join("/"))) return undefined;
  if (flags.some(({ name }) => name === "--no" || name === "--no-install" || name === "--offline")) return undefined;
  return flags.find(({ name }) => name === "--package" || name === "-p")?.value ?? operands[0];
}

export function isFileProgram({ path: [program = ""] }: CanonicalCommand): boolean {
  return FILE_PROGRAMS.has(program);
}

export function isProcessProgram(program: string): boolean {
  return splitOnWhitespace(PROCESS_PROGRAMS).includes(program);
}
