// Generates docs/limits.md from the limit constants in the source.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { MAX_MESSAGE_BYTES } from "../protocol/wire/framing.ts";
import { MAX_MESSAGE_VALUES } from "../protocol/wire/value-counter.ts";
import {
  MAX_PENDING_PROMPTS,
  MAX_PENDING_PROMPTS_PER_SESSION,
  MAX_PENDING_PROMPTS_SIZE,
} from "../src/daemon/prompts/prompt-queue.ts";
import { MAX_REPLACED_BYTES } from "../src/daemon/prompts/replaced-files.ts";
import { MIN_RETAINED_REQUEST_IDS } from "../src/daemon/prompts/request-ids.ts";
import { MAX_SETTINGS_DIRS } from "../src/daemon/sessions/params.ts";
import {
  MAX_LOADED_STORED_SESSIONS,
  MAX_SESSIONS,
  MAX_SUBAGENT_DEPTH,
} from "../src/daemon/sessions/session-registry.ts";
import { MAX_CONFIG_LINES, MAX_INCLUDE_DEPTH } from "../src/files/git/config.ts";
import { MAX_REFTABLE_BYTES } from "../src/files/git/ref-backends.ts";
import { MAX_WALKED_COMMITS } from "../src/files/git/revisions.ts";
import { MAX_PATHS, MAX_SCANS } from "../src/files/glob.ts";
import { MAX_FILE_BYTES } from "../src/files/json/read.ts";
import { MAX_CACHED_DIRECTORIES, MAX_ENTRIES_AT_ONCE, WALK_BUDGET } from "../src/files/node-file-system.ts";
import { MAX_HISTORY_WALKS } from "../src/policy/git-revision-resolver.ts";
import { MAX_RULE_SYMLINKS } from "../src/policy/rule-symlinks.ts";
import { MAX_SCRIPT_LENGTH } from "../src/programs/scripts/findings.ts";
import { MAX_FIND_ACTIONS } from "../src/programs/table/find.ts";
import { CONNECTION_PROMPT_TIMEOUT_MS } from "../src/daemon/sandbox/access-checks.ts";
import { MAX_WRAPPED_COMMAND_BYTES } from "../src/daemon/sandbox/service.ts";
import { MAX_UNUSED_CACHE_DAYS } from "../src/sandbox/cache-directory.ts";
import { MAX_COPIED_PACK_BYTES, MAX_MASKED_OBJECTS } from "../src/sandbox/git-objects.ts";
import { MAX_MOUNTS } from "../src/sandbox/mount-plan.ts";
import { MAX_BUBBLEWRAP_ARGUMENTS } from "../src/sandbox/platform.ts";
import { MAX_OPTIONAL_DIRECTORIES, MAX_SCANNED_DIRECTORIES } from "../src/sandbox/scan.ts";
import { MAX_DIRECTORIES } from "../src/settings/content.ts";
import { MAX_VALUES_AND_LINES } from "../src/settings/parse.ts";
import { MAX_RULE_CHARACTERS, MAX_RULE_WORDS, MAX_RULES } from "../src/settings/rules.ts";
import { MAX_REPORTED_CHARACTERS, MAX_REPORTED_RULES } from "../src/settings/settings-file.ts";
import {
  MAX_EFFECTS,
  MAX_NESTED_TEXT_LENGTH,
  MAX_GLOB_ENTRIES,
  MAX_STEPS,
  MAX_WORK_UNITS,
} from "../src/shell/analysis-pass.ts";
import { MAX_VARIABLES } from "../src/shell/assignments.ts";
import { MAX_WRAPPERS } from "../src/shell/commands.ts";
import { MAX_SUMMARIZED_PATHS } from "../src/shell/listings.ts";
import { MAX_WORKSPACE_DIRECTORIES } from "../src/shell/package-manifests.ts";
import { MAX_PACKAGE_SCRIPT_EFFECTS, MAX_PACKAGE_SCRIPTS } from "../src/shell/package-scripts.ts";
import { MAX_PATH_TEXT_LENGTH } from "../src/shell/path-effects.ts";
import { MAX_TASK_FILE_STEPS } from "../src/shell/tasks/makefile.ts";
import { MAX_TARGETS, MAX_TARGETS_LENGTH } from "../src/tools/call-effects.ts";
import * as checkpoint from "../src/checkpoints/limits.ts";
import { MAX_INIT_DIRECTORIES } from "../src/daemon/rule-tools/init/find-tasks.ts";
import { MAX_INIT_TASKS } from "../src/daemon/rule-tools/init/propose-rules.ts";
import * as channel from "../src/daemon/transport/channel.ts";
import * as rule from "../src/rules/limits.ts";
import * as syntax from "../src/shell/syntax/limits.ts";
import * as ignored from "../src/files/git/ignore-files.ts";

export const LIMITS_PAGE_URL = new URL("../docs/limits.md", import.meta.url);

const toMebibytes = (byteCount: number) => byteCount / 2 ** 20;

/** A template tag that formats numbers with thousands separators. */
function formatPage(pieces: TemplateStringsArray, ...numbers: number[]): string {
  return pieces.map((piece, index) => piece + (numbers[index]?.toLocaleString("en-US") ?? "")).join("");
}

export const renderLimitDocs = () => formatPage`# Limits

<!-- Written by \`npm run docs:limits\`. Edit scripts/limit-docs.ts. -->

permd serves every client on one thread. These limits keep one input from delaying another client by more than about 100 ms, which the [stress tests](testing.md#stress) check.

## Calls

A call that exceeds one of these triggers the [hard guard](modes.md#hard-guards) \`limit\`, and no rule allows it. Deny rules still apply to the part that was analysed.

| What | At most |
| --- | --- |
| Length of a command | ${syntax.MAX_COMMAND_LENGTH} characters |
| Commands in it | ${syntax.MAX_COMMANDS} |
| Commands, loop iterations, globs and copied files together | ${MAX_STEPS} |
| Pipes | ${syntax.MAX_PIPES} |
| Words | ${syntax.MAX_WORDS} |
| Operators, keywords and expansions | ${syntax.MAX_NODES} |
| Nesting of compound commands and substitutions | ${syntax.MAX_NESTING} |
| Nested commands (\`env\`, \`sh -c\`, \`xargs\`) | ${MAX_WRAPPERS} |
| Shell text inside the command (\`sh -c\`, \`eval\`) | ${MAX_NESTED_TEXT_LENGTH} characters |
| Variables that it sets | ${MAX_VARIABLES} |
| A script of sed, awk or jq | ${MAX_SCRIPT_LENGTH} characters |
| A path in a command | ${MAX_PATH_TEXT_LENGTH} characters |
| Actions of one \`find\` | ${MAX_FIND_ACTIONS} |
| Effects of a call | ${MAX_EFFECTS} |
| Steps of the parser | ${syntax.MAX_PARSE_STEPS} |
| Words, path segments and script characters, over all loop iterations | ${MAX_WORK_UNITS} |
| Paths, URLs and described commands in a tool's input | ${MAX_TARGETS} |
| Length of those paths and URLs together | ${MAX_TARGETS_LENGTH} characters |

The content of a \`Write\` or an \`Edit\` is not read, so only the limit on a message applies to it.

## The file system

| What | At most | If exceeded |
| --- | --- | --- |
| Paths that one glob or listing (\`find\`, \`git ls-files\`) matches | ${MAX_PATHS} | They count as unknown, but are searched for restricted paths. |
| The same, passed straight to a read-only program | ${MAX_SUMMARIZED_PATHS} | As above. At most ${MAX_PATHS} may be directories, symlinks or unusual names. |
| Directories that one glob reads, and entries in each | ${MAX_SCANS} and ${MAX_ENTRIES_AT_ONCE} | The same. |
| Entries that the globs of one call read | ${MAX_GLOB_ENTRIES} | The same. |
| Directory entries that one check reads | ${WALK_BUDGET} | The rest count as secret, or as denied if a rule could match. |
| A \`.gitignore\` | ${ignored.MAX_IGNORE_FILE_LENGTH} characters, ${ignored.MAX_WILDCARDS_IN_A_LINE - 1} wildcards in a line, and ${ignored.MAX_IGNORE_PATTERNS} patterns including its parents' | Nothing there counts as ignored. |
| Symlinks in deny and ask rules, and directories searched for them | ${MAX_RULE_SYMLINKS} and ${MAX_CACHED_DIRECTORIES} (a few thousand entries each) | Further symlinks match by name only. |
| Commits checked for one \`git log -p\` | ${MAX_WALKED_COMMITS} | Every tracked file counts as printed. It asks, unless it names its files. |
| Commits checked for a computed revision in \`git reset\` or \`merge\` | ${MAX_WALKED_COMMITS}, for ${MAX_HISTORY_WALKS} revisions in a call | Every tracked file may change. |
| A repository's reftable files | ${toMebibytes(MAX_REFTABLE_BYTES)} MiB | Each ref name counts as a computed revision. |
| A git config with its includes | ${MAX_CONFIG_LINES} lines; includes ${MAX_INCLUDE_DEPTH} deep | git's reads need a rule. |

## Package scripts

permd analyses at most ${MAX_PACKAGE_SCRIPTS} package scripts with ${MAX_PACKAGE_SCRIPT_EFFECTS} effects per call, and searches ${MAX_WORKSPACE_DIRECTORIES} directories per workspace pattern. The rest counts as [unknown code](shell.md#unknown-code).

## Checkpoints

| What | At most | If exceeded |
| --- | --- | --- |
| A file | ${toMebibytes(checkpoint.MAX_CHECKPOINT_FILE_BYTES)} MiB | It is left out, and named. |
| New and changed files | ${checkpoint.MAX_CAPTURED_FILES} files and ${toMebibytes(checkpoint.MAX_CAPTURED_BYTES)} MiB | [No checkpoint is taken](data-loss.md#checkpoints). |
| Time that a call waits for one | ${checkpoint.CHECKPOINT_TIMEOUT_MS / 1000} s | The same; it is finished in the background. |
| Age | ${checkpoint.MAX_CHECKPOINT_AGE_DAYS} days | It is deleted. |
| Checkpoints of a project | ${checkpoint.MAX_CHECKPOINT_COUNT} each for destructive calls, sandboxed commands and undos | The oldest are deleted. |
| A project's store | ${toMebibytes(checkpoint.MAX_STORE_BYTES)} MiB | The older half is deleted. |
| Changes that a comparison lists | ${checkpoint.MAX_REPORTED_CHANGES} | The rest are counted, and undone too. |
| A file in a diff | ${toMebibytes(checkpoint.MAX_DIFF_BYTES)} MiB | No diff is shown. |

## permd init

If a project has more than ${MAX_INIT_TASKS} tasks, or ${MAX_INIT_DIRECTORIES} directories to search for them, no task gets a rule. Neither do the tasks of a Makefile or justfile that expands to more than ${MAX_TASK_FILE_STEPS} characters.

## The sandbox

| What | At most | If exceeded |
| --- | --- | --- |
| A wrapped command | ${MAX_WRAPPED_COMMAND_BYTES} bytes | It asks. |
| Directories in the safe zone and under allow rules | ${MAX_SCANNED_DIRECTORIES} | The command does not run. |
| Paths with their own access | ${MAX_MOUNTS} | The same. |
| Arguments of bubblewrap, three for each variable or mount | ${MAX_BUBBLEWRAP_ARGUMENTS} | The same. |
| Other directories searched for a pattern such as \`.env\` | ${MAX_OPTIONAL_DIRECTORIES} | [Deeper files are not hidden](sandbox.md#limits). |
| git's packs, when a hidden file was committed | ${toMebibytes(MAX_COPIED_PACK_BYTES)} MiB | All objects are hidden if a rule names a tracked file, otherwise none. |
| Loose versions of hidden files | ${MAX_MASKED_OBJECTS} | The same. |
| Time that a connection waits for an approver | ${CONNECTION_PROMPT_TIMEOUT_MS / 1000} s | It is refused. |
| Time that a project's cache stays unused | ${MAX_UNUSED_CACHE_DAYS} days | It is deleted. |

## Rules and settings

| What | At most | If exceeded |
| --- | --- | --- |
| A rule | ${rule.MAX_RULE_LENGTH} characters and ${rule.MAX_WILDCARDS} wildcards | It is reported and skipped; the others load. |
| A path pattern | ${rule.MAX_PATH_LENGTH} characters, ${rule.MAX_SEGMENT_LENGTH} in one name, and ${rule.MAX_ALTERNATIVES} alternatives in braces | The same. |
| Text that rules with inner wildcards search for one command | ${rule.MAX_SEARCHED_TEXT} characters, summed over the rules | The remaining rules match only if they deny or ask. |
| Segments that path rules compare for a path over ${rule.MAX_USUAL_DEPTH} levels deep | ${rule.MAX_COMPARED_SEGMENTS}, summed over the rules | The same. |
| A settings file | ${toMebibytes(MAX_FILE_BYTES)} MiB, and ${MAX_VALUES_AND_LINES} values and lines together | It counts as [broken](settings.md#errors). |
| The rules of one file or session | ${MAX_RULES} rules, ${MAX_RULE_WORDS} words and ${MAX_RULE_CHARACTERS} characters | The same for a file; error \`1005\` for a session. |
| Additional directories in a file | ${MAX_DIRECTORIES} | The rest are ignored, with a warning. |
| Added or removed rules in a reload notification | ${MAX_REPORTED_RULES}, with ${MAX_REPORTED_CHARACTERS} characters | The rest are not named. |

Path segments, operators and quotes in a rule count as words, and braces count as expanded.

## Messages, sessions and prompts

| What | At most | If exceeded |
| --- | --- | --- |
| A message | ${toMebibytes(MAX_MESSAGE_BYTES)} MiB and ${MAX_MESSAGE_VALUES} JSON values | Error \`1005\`; the connection stays open. |
| Output that a client has not read | ${toMebibytes(channel.PAUSE_AT_UNSENT_BYTES)} MiB | Its requests wait. |
| Unread output and notifications | ${toMebibytes(channel.DROP_AT_UNSENT_BYTES)} MiB, or ${channel.DROP_AT_UNSENT_NOTIFICATIONS} notifications | The client is disconnected. |
| Sessions without a \`key\` | ${MAX_SESSIONS} | Error \`1005\`. |
| Sessions with a \`key\`, in memory | ${MAX_LOADED_STORED_SESSIONS} | The least recently used is unloaded until its next use. |
| Nesting of subagents | ${MAX_SUBAGENT_DEPTH} | Error \`1005\`. |
| A session's own directories | ${MAX_DIRECTORIES} | Error \`1005\`. |
| A session's \`settingsDirs\` | ${MAX_SETTINGS_DIRS} | Error \`-32602\`. |
| Existing content in a prompt's diff | ${MAX_REPLACED_BYTES / 1024 / 1024} MiB | The file is only named. |
| Waiting prompts | ${MAX_PENDING_PROMPTS_PER_SESSION} a session, ${MAX_PENDING_PROMPTS} in all, ${MAX_PENDING_PROMPTS_SIZE} characters of input | \`ask\`, with the outcome \`limit\`. |
| Unanswered asks that do not wait | The latest ${MIN_RETAINED_REQUEST_IDS} at least | An older id gives error \`1002\`. |

The [audit log](audit.md#what-is-left-out) and the [classifier](auto-mode.md#what-is-sent) have their own limits.
`;

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(LIMITS_PAGE_URL, renderLimitDocs());
