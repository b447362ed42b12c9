// Indexes the whole-tool, subject and host rules of one rule list.
import { getToolKind, splitMcpName, type ToolKind } from "../tools/names.ts";
import { BoundedCache } from "../util/bounded-cache.ts";
import { FragmentIndex } from "./fragment-index.ts";
import { matchesHost, stripTrailingDot } from "./host-pattern.ts";
import { addBoundaryMarkers, createPatternRule, PatternIndex, type PatternRule } from "./pattern-index.ts";
import type { ParsedEntry, RankedRule } from "./ranking.ts";
import { createTextPattern, markWildcards, splitTrailingWildcard } from "./text-pattern.ts";

/** The tool whose rules cover every tool of a kind. */
const PARENT_TOOLS: Partial<Record<ToolKind, string>> = {
  shell: "bash",
  search: "read",
  glob: "read",
  list: "read",
  write: "edit",
  delete: "edit",
};

function createWholeToolRules({ entry, rule }: ParsedEntry): PatternRule[] {
  if (rule.kind !== "tool") return [];
  const isAllowRule = entry.behavior === "allow";
  // A bare `git*` is meant as a command, so it must not approve a tool whose name has the same prefix.
  if (isAllowRule && rule.command && rule.tool.includes("*")) return [];
  const kind = getToolKind(rule.tool);
  const allowsArbitraryCode = isAllowRule && (rule.tool === "*" || kind === "shell" || kind === "foreignShell");
  return [
    {
      ...createPatternRule(entry, createTextPattern(markWildcards(rule.tool.toLowerCase()))),
      specificity: "tool",
      allowsArbitraryCode,
    },
  ];
}

/** Separates the tool name from the subject in the text that subject rules match. */
const SEPARATOR = "\u0002";

export class ToolRules {
  readonly #isRestriction: boolean;
  readonly #tools: PatternIndex;
  readonly #subjects: PatternIndex;
  readonly #wholeToolCache = new BoundedCache<string, readonly RankedRule[]>(100);

  constructor(entries: readonly ParsedEntry[], isRestriction: boolean) {
    this.#isRestriction = isRestriction;
    this.#tools = new PatternIndex(entries.flatMap(createWholeToolRules));
    this.#subjects = new PatternIndex(
      entries.flatMap(({ entry, rule }) => {
        if (rule.kind !== "subject") return [];
        const { body, allowsTrailingWords } = splitTrailingWildcard(markWildcards(rule.specifier));
        const subjectRules = [
          createPatternRule(entry, createTextPattern(this.#encodeSubject(rule.tool, body), allowsTrailingWords)),
        ];
        // `Skill(plugin:*)` also matches literally, because a plugin's skills are named `plugin:skill`.
        const namespace = createTextPattern(this.#encodeSubject(rule.tool, markWildcards(rule.specifier)));
        return rule.specifier.endsWith(":*") ? [...subjectRules, createPatternRule(entry, namespace)] : subjectRules;
      }),
    );
  }

  #encodeSubject(tool: string, subject: string): string {
    return `${tool.toLowerCase()}${SEPARATOR}${this.#isRestriction ? subject.toLowerCase() : subject}`;
  }

  findMatches(tool: string, subject: string | undefined): readonly RankedRule[] {
    return subject === undefined
      ? this.#wholeToolCache.getOrCompute(tool, () => this.#searchIndexes(tool))
      : this.#searchIndexes(tool, subject);
  }

  #searchIndexes(tool: string, subject?: string): RankedRule[] {
    const name = tool.toLowerCase();
    const matches = this.#tools.findMatches(name);
    const kind = getToolKind(tool);
    const parentTool = kind === "foreignShell" && this.#isRestriction ? "bash" : PARENT_TOOLS[kind];
    if (parentTool !== undefined && parentTool !== name) matches.push(...this.#tools.findMatches(parentTool));
    if (kind === "mcp") matches.push(...this.#tools.findMatches(`mcp__${splitMcpName(name)?.server}`));
    // PowerShell is not parsed, so a wildcard could span several commands; only an exact rule approves it.
    const subjectMatches = subject === undefined ? [] : this.#subjects.findMatches(this.#encodeSubject(tool, subject));
    const applicableMatches =
      kind === "foreignShell" && !this.#isRestriction
        ? subjectMatches.filter(({ specificity }) => specificity === "exact")
        : subjectMatches;
    return applicableMatches.length > 0 ? [...matches, ...applicableMatches] : matches;
  }
}

interface HostRule extends RankedRule {
  host: string;
}

export class HostRules {
  readonly #index: FragmentIndex<HostRule>;

  constructor(entries: readonly ParsedEntry[], isRestriction: boolean) {
    const rules = entries.flatMap(({ entry, rule }): HostRule[] => {
      if (rule.kind !== "host" || (rule.hasPortOrPath && !isRestriction)) return [];
      return [
        {
          entry,
          host: rule.host,
          specificity: rule.host.includes("*") ? "pattern" : "exact",
          literalLength: rule.host.length,
        },
      ];
    });
    this.#index = new FragmentIndex(rules, ({ host }) => addBoundaryMarkers(host).split("*"));
  }

  findMatches(name: string): RankedRule[] {
    const host = stripTrailingDot(name.toLowerCase());
    return this.#index.findCandidates(addBoundaryMarkers(host)).filter((rule) => matchesHost(rule.host, host));
  }
}
