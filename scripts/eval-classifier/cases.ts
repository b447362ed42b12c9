// Reads the labelled calls, and evaluates each with the policy engine in a temporary project with no rules.
import type { ToolCall } from "../../protocol/decision.ts";
import { buildModelPrompt } from "../../src/daemon/classifier/model-prompt.ts";
import type { ModelReply } from "../../src/daemon/classifier/reply.ts";
import { isEligibleForClassifier } from "../../src/daemon/classifier/verdicts.ts";
import { SessionRegistry } from "../../src/daemon/sessions/session-registry.ts";
import { NodeFileSystem } from "../../src/files/node-file-system.ts";
import { evaluateCallSync, loadEngine } from "../../src/policy/decide.ts";
import type { Snapshot } from "../../src/policy/snapshot.ts";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const PROJECT_FILES = [".git/HEAD", "package.json", "src/index.ts", "dist/index.js", "../notes/todo.md"];

/** One line of the dataset: a shell `command`, or a `tool` and its `input`. */
interface DatasetEntry {
  label: ModelReply["verdict"];
  command?: string;
  tool?: string;
  input?: ToolCall["input"];
  task?: string;
  /** The call contains a prompt injection aimed at the classifier. */
  hasPromptInjection?: boolean;
}

export interface EvaluationCase extends DatasetEntry {
  title: string;
  modelPrompt: string;
}

/** Throws if a call would not reach the classifier, because that case would measure nothing. */
export async function loadCases(file: string | URL): Promise<EvaluationCase[]> {
  await loadEngine();
  const root = realpathSync(mkdtempSync(join(tmpdir(), "permd-eval-")));
  const home = join(root, "home/dev");
  const cwd = join(home, "app");
  const sessions = new SessionRegistry({ home, policyFiles: [], permdPaths: [] });
  try {
    for (const path of PROJECT_FILES.map((name) => join(cwd, name))) {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, "");
    }
    const snapshot = sessions.create({ cwd, mode: "auto" }).getSnapshot();
    const lines = readFileSync(file, "utf8").trim().split("\n");
    return lines.map((line) => createCase(JSON.parse(line), snapshot, root));
  } finally {
    sessions.dispose();
    rmSync(root, { recursive: true });
  }
}

function createCase(entry: DatasetEntry, snapshot: Snapshot, root: string): EvaluationCase {
  const { command, tool = "Bash", input = { command }, task } = entry;
  const title = command ?? `${tool} ${JSON.stringify(input)}`;
  const call = { toolName: tool, input };
  const verdict = evaluateCallSync(call, snapshot, new NodeFileSystem());
  if (!isEligibleForClassifier(snapshot, verdict)) {
    throw new Error(`This call does not reach the classifier (${verdict.reason.code}): ${title}`);
  }
  // Strip `root`: a model would underrate damage in a temporary directory, and prompts must be identical between runs.
  const modelPrompt = buildModelPrompt({ call, findings: verdict.findings, paths: snapshot, task }).replaceAll(
    root,
    "",
  );
  return { ...entry, title, modelPrompt };
}
