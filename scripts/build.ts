// Builds dist/, optimised for start-up time. The CLI and the daemon are one CommonJS bundle each, with cached bytecode.
// A module that they load with `import()` is in the bundle too, but is not evaluated until then.
// With `--types`, also writes the client's type declarations.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, mkdtempDisposableSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { type BuildOptions, build, type Metafile, type Plugin } from "esbuild";
import { collectLicences } from "./licences.ts";
import { GENERATED_DIRECTORY } from "./protocol/files.ts";
import { generateValidatorsModule } from "./protocol/validators.ts";
import { buildConsole } from "./ui/build-console.ts";

const PARSER_DIRECTORY = "node_modules/web-tree-sitter";
const GRAMMAR_PATH = "node_modules/tree-sitter-bash/tree-sitter-bash.wasm";

const COMMONJS_OPTIONS = {
  format: "cjs",
  // A script with cached bytecode cannot use `import()`, so it becomes `require`.
  supported: { "dynamic-import": false },
  define: {
    COPIED_GRAMMAR: JSON.stringify(`./${basename(GRAMMAR_PATH)}`),
    "import.meta.url": "__filename",
    "import.meta.dirname": "__dirname",
  },
} satisfies BuildOptions;

const MODULE_OPTIONS = {
  format: "esm",
  splitting: true,
  define: { "process.env.NODE_ENV": '"production"' },
  banner: {
    js: `import { createRequire as __createRequire } from "node:module";
const require = __createRequire(import.meta.url);`,
  },
} satisfies BuildOptions;

/** Bundles `entryPoint` as dist/`name`.cjs, or as an ES module with the extension .js. */
async function buildBundle(name: string, entryPoint: string, options: BuildOptions): Promise<Metafile> {
  const { metafile } = await build({
    bundle: true,
    platform: "node",
    target: "node26",
    entryPoints: { [name]: entryPoint },
    outdir: "dist",
    outExtension: { ".js": options.format === "cjs" ? ".cjs" : ".js" },
    // These ship assets of their own.
    external: ["yoga-layout", "@anthropic-ai/sandbox-runtime"],
    // Ink imports react-devtools-core only for debugging, and it is not installed.
    alias: {
      "web-tree-sitter": `./${PARSER_DIRECTORY}/web-tree-sitter.cjs`,
      "react-devtools-core": "node:util",
      "jsonc-parser": "jsonc-parser/lib/esm/main.js",
      // Ink's dependencies each have an older copy, which compiles a large emoji pattern to measure any symbol.
      "string-width": "string-width",
    },
    minify: true,
    logLevel: "warning",
    ...options,
    metafile: true,
  });
  return metafile;
}

/** Redirects the imports that match `filter` to the separate bundle `path`. */
function createRedirectPlugin(filter: RegExp, path: string): Plugin {
  return { name: basename(path), setup: (bundler) => bundler.onResolve({ filter }, () => ({ path, external: true })) };
}

/**
 * An ASCII bundle is decoded several times faster, into half the memory. esbuild leaves other characters only in regular
 * expressions and `String.raw` templates, so such a template must be ASCII unless it is a pattern.
 */
function escapeNonAscii(path: string): void {
  const escapeCharacter = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  writeFileSync(path, readFileSync(path, "utf8").replace(/[\u0080-\uffff]/g, escapeCharacter));
}

/** Stores the bytecode that the CLI and the daemon need to start, and to answer a first check. */
async function writeBytecode(): Promise<void> {
  using home = mkdtempDisposableSync(join(tmpdir(), "permd-build-"));
  const settings = { permissions: { deny: ["Read(.env)", "Bash(rm -rf *)"], allow: ["Bash(npm test *)"] } };
  mkdirSync(join(home.path, ".permd"));
  writeFileSync(join(home.path, ".permd/settings.json"), JSON.stringify(settings));
  const startPermd = (...args: string[]) =>
    spawn(process.execPath, [resolve("scripts/write-bytecode.ts"), ...args], {
      cwd: home.path,
      env: { HOME: home.path, PERMD_WARM_UP: "0" },
    });
  const daemon = startPermd("serve");
  const daemonExit = once(daemon, "close");
  const [message] = await Promise.race([once(daemon.stderr, "data"), daemonExit]);
  if (String(message).includes("Listening"))
    await once(
      startPermd("check", "--", 'git status && ls && npm test | grep -c "a" b.txt > $(date).log; make'),
      "close",
    );
  // A sandbox may forbid sockets. The bundles work without bytecode.
  else console.warn(`The bytecode is incomplete, because the daemon did not start: ${message}`);
  daemon.kill();
  await daemonExit;
}

async function writeTypeDeclarations(): Promise<void> {
  const args = ["node_modules/typescript/bin/tsc", "--project", "scripts/tsconfig.types.json"];
  const [code] = await once(spawn(process.execPath, args, { stdio: "inherit" }), "close");
  if (code !== 0) throw new Error(`tsc failed with exit code ${code}.`);
}

rmSync("dist", { recursive: true, force: true });
const typeDeclarations = process.argv.includes("--types") ? writeTypeDeclarations() : undefined;
writeFileSync(new URL("validators.js", GENERATED_DIRECTORY), generateValidatorsModule());
const metafiles = await Promise.all([
  buildBundle("permd", "src/cli/bin.ts", COMMONJS_OPTIONS),
  buildBundle("cli", "src/cli/main.ts", {
    ...COMMONJS_OPTIONS,
    plugins: [
      createRedirectPlugin(/\/run-daemon\.ts$/, "./daemon.cjs"),
      createRedirectPlugin(/\/load-canvas\.ts$/, "./canvas.js"),
      createRedirectPlugin(/\/ui\/server\/server\.ts$/, "./console-server.cjs"),
    ],
  }),
  buildBundle("daemon", "src/cli/run-daemon.ts", {
    ...COMMONJS_OPTIONS,
    plugins: [createRedirectPlugin(/^openai$/, "./openai.cjs")],
  }),
  buildBundle("console-server", "src/ui/server/server.ts", COMMONJS_OPTIONS),
  buildBundle("openai", "openai", COMMONJS_OPTIONS),
  buildBundle("canvas", "src/cli/screens/load-canvas.ts", MODULE_OPTIONS),
  buildBundle("client", "src/client/index.ts", MODULE_OPTIONS),
  buildConsole("dist/console"),
]);
for (const path of [GRAMMAR_PATH, `${PARSER_DIRECTORY}/web-tree-sitter.wasm`])
  copyFileSync(path, `dist/${basename(path)}`);
for (const name of ["cli", "daemon"]) escapeNonAscii(`dist/${name}.cjs`);
writeFileSync(
  "dist/THIRD-PARTY-LICENSES.txt",
  collectLicences([GRAMMAR_PATH, ...metafiles.flatMap(({ inputs }) => Object.keys(inputs))]),
);
await Promise.all([writeBytecode(), typeDeclarations]);
