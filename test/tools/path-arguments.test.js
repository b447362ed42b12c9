import { expect, test } from "vitest";
import { createTestProject } from "../support/engine.js";

const { evaluate, project } = createTestProject({ files: [".env", "vault/a.txt"], links: { alias: ".env" } });
const SETTINGS = { allow: ["mcp__files", "LSP", "custom_tool"], deny: ["Read(.env)", "Edit(vault/**)"] };
const evaluateTool = (name, input, settings = SETTINGS) =>
  evaluate({ toolName: /^LSP$|^custom/.test(name) ? name : `mcp__files__${name}`, input }, settings);

test.each([
  ["read_file", { path: `${project}/.env` }],
  ["read_file", { path: ".env" }],
  ["read_file", { target_file: "alias" }],
  ["read_multiple_files", { paths: ["a.txt", "src/../.env"] }],
  ["getFileText", { pathInProject: "./.env" }],
  ["fetch", { url: `file://${project}/%2Eenv` }],
  ["upload", { request: { files: [{ localPath: ".env" }] } }],
  ["convert", { document: `${project}/.env` }],
  ["edit_file", { path: ".env", edits: [] }],
  ["copy_file", { source: ".env", destination: "b.txt" }],
  ["write_file", { path: "vault/b.txt", content: "x" }],
  ["text_editor", { command: "str_replace", path: "vault/a.txt" }],
  ["move_file", { source: "a.txt", destination: "vault/b.txt" }],
  ["move_file", { source: "vault/a.txt", destination: "b.txt" }],
  ["deleteFile", { filePath: "vault/a.txt" }],
  ["render", { output_path: "vault/a.png" }],
  ["diff", { file1: ".env", file2: "a.txt" }],
  ["read_file", { name: ".env" }],
  ["read_file", { uri: `file:${project}/.env` }],
  ["create_issue", { body_file: ".env" }],
  ["upload_file", { bucket: "b", local_path: ".env" }],
  ["copy_file", { path: ".env", new_path: "b.txt" }],
  ["copy", { from: "a.txt", to: "vault/b.txt" }],
  ["write_file", { cwd: `${project}/vault`, path: "b.txt" }],
  ["write_files", { files: { "vault/b.txt": "x" } }],
  ["put_file", { path: "vault/b.txt" }],
  ["search_replace", { file_path: "vault/a.txt" }],
  ["find_and_replace", { path: "vault/a.txt" }],
  ["LSP", { operation: "hover", filePath: ".env", line: 1 }],
  ["custom_tool", { file: ".env" }],
  ...[
    "relative_workspace_path",
    "fileUri",
    "pathname",
    "fname",
    "fileToRead",
    "inputfile",
    "source_code_path",
    "document",
  ].map((key) => ["read", { [key]: ".env" }]),
  ...[".env:1", ".env:1:2", `${project}/.env#L1`].map((path) => ["read_file", { path }]),
  ...["a.txt, .env", "a.txt\n.env", '[".env"]'].map((paths) => ["read_files", { paths }]),
  ["call", { arguments: '{"path":".env"}' }],
  ["navigate", { url: `view-source:file://${project}/.env` }],
  ...["reformat_file", "lint_fix", "organize_imports", "truncate_file", "new_file", "multiedit", "deletefile"].map(
    (name) => [name, { path: "vault/a.txt" }],
  ),
  ["convert", { input: "a.txt", output: "vault/b.txt" }],
  ["render", { outfile: "vault/b.txt" }],
  ["file", { path: "vault/a.txt", content: "x" }],
  ["fs", { mode: "write", path: "vault/a.txt" }],
])("path rules deny %s with %j", (name, input) => {
  expect(evaluateTool(name, input)).toMatchObject({ behavior: "deny", reason: { code: "deny-rule" } });
});

test.each([
  ["read_file", { path: "vault/a.txt" }],
  ["read_file", { path: "../outside/notes.txt" }],
  ["write_file", { path: "a.txt", content: ".env" }],
  ["list_directory", { path: "." }],
  ["search_files", { path: ".", pattern: "./.env" }],
  ["copy_file", { source: "vault/a.txt", destination: "b.txt" }],
  ["get_file_contents", { owner: "a", repo: "b", path: ".env" }],
  ["create_review_comment", { path: "vault/a.txt", body: "x" }],
  ["create_variable", { name: ".env" }],
  ["delete_task", { projectRoot: project, id: "1" }],
  ["create_issue", { title: ".env", body: `${project}/.env` }],
  ["LSP", { operation: "hover", filePath: "src/index.ts" }],
])("path rules do not restrict %s with %j", (name, input) => {
  expect(evaluateTool(name, input).behavior).toBe("allow");
});

test("guards apply to inferred paths, and inferred paths approve nothing", () => {
  expect(evaluateTool("grep", { path: ".", pattern: "x" }).reason.code).toBe("may-hide-denied");
  expect(evaluateTool("write_file", { path: ".permd/settings.json" }).reason.code).toBe("tampering");
  expect(evaluateTool("read_file", { path: "a.txt" }, { allow: ["Read"] }).behavior).toBe("ask");
  expect(evaluateTool("LSP", { filePath: "a.txt" }, {}).behavior).toBe("ask");
  expect(evaluateTool("read", { paths: [...Array(1001).fill("a.txt"), ".env"] }).reason.code).toBe("limit");
});

test.each([
  ["pack_codebase", { directory: project }],
  ["search_files", { regex: "A", path: project }],
])("%s reads every file below its directory", (name, input) => {
  expect(evaluateTool(name, input).reason.code).toBe("may-hide-denied");
});
