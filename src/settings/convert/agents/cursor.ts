import { join } from "node:path";
import type { Behavior } from "../../../../protocol/decision.ts";
import type { SourceDocument } from "../document.ts";
import { type ConversionOutcome, createRulesOutcome, createSkippedOutcome, splitRule } from "../outcome.ts";
import { convertGlobRule, createMcpRule, createPrefixRule } from "../patterns.ts";
import { convertPermissionLists, createJsonAgentFile, type Importer } from "./importer.ts";

const convertSettings = (document: SourceDocument) => convertPermissionLists(document, convertRule);

export const importCursorFiles: Importer = ({ config, project }) => [
  createJsonAgentFile("user", join(config, "cli-config.json"), convertSettings),
  createJsonAgentFile("project", join(project, ".cursor/cli.json"), convertSettings),
];

function convertRule(text: string, behavior: Behavior): ConversionOutcome {
  const { name, specifier = "" } = splitRule(text);
  switch (specifier && name) {
    case "Shell":
      // The first colon may separate the program from its arguments.
      return createRulesOutcome(behavior, [createPrefixRule(specifier.replace(/^([^\s:]+):/, "$1 "))]);
    case "Read":
    case "Write":
      return convertPathRule(name === "Read" ? "Read" : "Edit", specifier, behavior);
    case "WebFetch":
      return createRulesOutcome(behavior, [specifier === "*" ? name : `WebFetch(domain:${specifier})`]);
    case "Mcp": {
      const [server = "", tool] = specifier.split(":");
      return createRulesOutcome(behavior, [createMcpRule(server, tool)]);
    }
    default:
      return createSkippedOutcome("Cursor's rules are Shell(…), Read(…), Write(…), WebFetch(…) and Mcp(…).");
  }
}

/**
 * Cursor does not document at which depth a bare name matches, so deny and ask rules match at any depth, and allow
 * rules only in the working directory.
 */
function convertPathRule(tool: string, glob: string, behavior: Behavior): ConversionOutcome {
  const shouldMatchAnyDepth = behavior !== "allow" && !glob.includes("/") && glob !== "**";
  return convertGlobRule(tool, shouldMatchAnyDepth ? `./**/${glob}` : glob, behavior, "root");
}
