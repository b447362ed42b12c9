// Packages the VS Code extension, with a copy of permd for machines where it is not installed. Run it after a build.
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { build } from "esbuild";
import { VERSION } from "../../protocol/wire/version.ts";
import manifest from "../../src/ui/vscode/manifest.json" with { type: "json" };

/** Fetched on demand, because it has 270 dependencies that nothing else needs. */
const VSCE_PACKAGE = "@vscode/vsce@3.9.2";
/** The files that the daemon needs at run time. */
const PERMD_FILES = ["package.json", "dist", "protocol/generated/settings.schema.json"];
const EXCLUDED_PATH_PATTERN = /\.(map|[cm]?ts|md)$|\/(debug|types|src)$/;

const outputFile = resolve(process.argv[2] ?? `permd-${VERSION}.vsix`);
const stagingDirectory = mkdtempSync(join(tmpdir(), "permd-vsix-"));
try {
  await build({
    entryPoints: ["src/ui/vscode/extension.ts"],
    outfile: join(stagingDirectory, manifest.main),
    bundle: true,
    platform: "node",
    // The extension runs in VS Code's own Node, which is version 20 in the oldest supported release.
    target: "node20",
    external: ["vscode"],
    define: { "import.meta.url": "__filename" },
    logLevel: "warning",
  });
  for (const file of PERMD_FILES) {
    cpSync(file, join(stagingDirectory, "permd", file), {
      recursive: true,
      filter: (path) => !EXCLUDED_PATH_PATTERN.test(path),
    });
  }
  cpSync("LICENSE", join(stagingDirectory, "LICENSE"));
  writeFileSync(join(stagingDirectory, "package.json"), JSON.stringify({ ...manifest, version: VERSION }, null, 2));
  const options = ["--no-dependencies", "--allow-missing-repository", "--out", outputFile];
  execFileSync("npx", ["--yes", VSCE_PACKAGE, "package", ...options], { cwd: stagingDirectory, stdio: "inherit" });
} finally {
  rmSync(stagingDirectory, { recursive: true, force: true });
}
