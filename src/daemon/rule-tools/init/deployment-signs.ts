// Recognizes development work and deployments from a task's name or from a single command.
import { basename } from "node:path";
import type { RunEffect } from "../../../effects/effects.ts";
import type { CanonicalCommand } from "../../../effects/invocation.ts";
import { findSandboxNeed, isProcessProgram } from "../../../programs/table/sandbox-needs.ts";

const DEVELOPMENT_WORD =
  /^(?:(?:re)?build|compile|tests?|spec|unit|unittests?|e2e|check|checks|verify|validate|doctests?|\w*lint|\w*fmt|format|fix|typecheck|types|typing|tsc|vet|clippy|(?:test)?cov|cover|coverage|bench|prettier|biome|pytest|mypy|ruff|isort|flake8|all|ci)$/;
const STATEFUL_WORD =
  /^(?:db|database|migrate|migrations?|seed|reset|install|uninstall|live|staging|remote|nuke|destroy)$/;
const DEPLOYMENT_WORD =
  /^(?:(?:re|un|pre|post)?(?:deploy|publish)|release|upload|ship|push|promote|rollout|provision)$/;
const DEPLOYMENT_PROGRAM =
  /^(?:goreleaser|semantic-release|release-it|release-please|gh-pages|ghp-import|np|surge|twine|vercel|netlify|wrangler|fly|flyctl|heroku|railway|firebase|serverless|sls|sst|sam|cdk|pulumi|terraform|tofu|terragrunt|ansible-playbook|kubectl|oc|helm|helmfile|skaffold|argocd|aws|gcloud|gsutil|az|doctl|s3cmd|rclone|ssh|scp|sftp|kamal|cap|fastlane|eas|ko)$/;
const LOCAL_SUBCOMMAND = /^(?:fmt|validate|lint|template|synth|build|check|test|types|dev|version|kustomize)$/;
const UPLOAD_FLAG = /^(?:--(?:push|publish|deploy|upload|upload-file)|-T)$/;
const SCRIPT_FILE = /\.(?:\w*sh|[cm]?[jt]s|py|rb|pl|go)$/;
const DRY_RUN_FLAG = /^--(?:dry-run(?:=client)?|snapshot)$/;
/** Programs that do not work in the sandbox, but contact no network service. */
const DESKTOP_PROGRAM = /^(?:open|xdg-open|notify-send|xcrun|xcodebuild)$/;
/** Programs whose operands are file names, test names or text, so an operand such as `deploy` is no deployment. */
const DATA_PROGRAM = /^(?:echo|printf|rm|rimraf|cd|chmod|pytest|jest|vitest|eslint|prettier|ruff|mypy|shellcheck)$/;

const splitName = (name: string) =>
  name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);

export function hasDeploymentName(name: string): boolean {
  const words = splitName(name);
  // `build:release` names a build profile.
  const isDevelopment = words.some((word) => DEVELOPMENT_WORD.test(word) && !/^(?:all|ci)$/.test(word));
  return words.some((word) => DEPLOYMENT_WORD.test(word) && !(word === "release" && isDevelopment));
}

export function hasDevelopmentName(name: string): boolean {
  const words = splitName(name);
  if (words.some((word) => STATEFUL_WORD.test(word))) return false;
  const [first = "", last = ""] = [words[0], words.at(-1)];
  if (/^(?:all|ci)$/.test(first)) return words.length === 1 || DEVELOPMENT_WORD.test(last);
  return DEVELOPMENT_WORD.test(first) || (DEVELOPMENT_WORD.test(last) && !/^(?:all|ci)$/.test(last));
}

/** Whether a deployment program only builds or validates, as `helm lint` and `npm publish --dry-run` do. */
function isLocalUse({ words, invocation: { canonical } }: RunEffect): boolean {
  const [program, subcommand] = getProgramAndSubcommand(canonical);
  if (!DEPLOYMENT_PROGRAM.test(program) && subcommand !== "publish") return false;
  // `ko build` pushes the image.
  return (program !== "ko" && LOCAL_SUBCOMMAND.test(subcommand)) || words.some(({ text }) => DRY_RUN_FLAG.test(text));
}

function getProgramAndSubcommand({ path, operands }: CanonicalCommand): [string, string] {
  return [path[0] ?? "", path[1] ?? operands[0] ?? ""];
}

export function isDeployment(run: RunEffect): boolean {
  const { words, invocation } = run;
  const { canonical, category } = invocation;
  const [program, subcommand] = getProgramAndSubcommand(canonical);
  if (category !== "needsRule" || DATA_PROGRAM.test(program) || isLocalUse(run)) return false;
  if (DEPLOYMENT_PROGRAM.test(program)) return true;
  if (program === "rsync") return findSandboxNeed(canonical) === "host";
  if (program === "git") return subcommand === "push";
  return words.some(({ text }, index) => {
    if (text.startsWith("-")) return UPLOAD_FLAG.test(text) && (text !== "-T" || program === "curl");
    const isProfileName = /^release$/i.test(text) && words[index - 1]?.text.startsWith("-");
    const isData =
      index > 0 &&
      (/[\s=]|(?:^|\W)(?:tests?|spec)(?:\W|_)/.test(text) || (/[/.]/.test(text) && !SCRIPT_FILE.test(text)));
    return !isProfileName && !isData && hasDeploymentName(basename(text));
  });
}

export function needsHost(run: RunEffect): boolean {
  const { canonical, category, urls } = run.invocation;
  const need = findSandboxNeed(canonical);
  if (need === "no-sandbox") return true;
  const [program] = getProgramAndSubcommand(canonical);
  if (category !== "needsRule" || isLocalUse(run) || DESKTOP_PROGRAM.test(program) || isProcessProgram(program))
    return false;
  return urls.length > 0 || need === "host";
}
