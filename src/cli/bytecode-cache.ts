// Loads CommonJS bundles with the V8 bytecode that the build stored next to them. Unlike `module.enableCompileCache`,
// this covers lazily compiled functions, and writes nothing at run time: whoever can change the bytecode can change the
// bundle too. V8 ignores the bytecode of another Node release, and compiles the source instead.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { Script } from "node:vm";

/** Built-in modules that take milliseconds to load, and that most runs do not use. Use only named imports of them. */
const LAZY_BUILTIN_PATTERN = /^(?:node:)?(?:child_process|fs\/promises|http|worker_threads|zlib)$/;

export interface LoadedBundle {
  script: Script;
  source: Buffer;
  /** The cache file contains `source` and then its bytecode, because V8 validates only the length of the source. */
  cachePath: string;
}

function readBytecode(cachePath: string, source: Buffer): Buffer | undefined {
  if (!existsSync(cachePath)) return undefined;
  const cache = readFileSync(cachePath);
  return cache.subarray(0, source.length).equals(source) ? cache.subarray(source.length) : undefined;
}

/** Returns a proxy that loads the built-in module `name` when a property is first read. */
function createLazyBuiltin(name: string): unknown {
  let builtin: object | undefined;
  return new Proxy({}, { get: (_, key) => Reflect.get((builtin ??= process.getBuiltinModule(name) ?? {}), key) });
}

/** Runs the bundle at `path`, and returns its exports. Its `require("./daemon.cjs")` uses `loadBundle` too. */
export function loadBundle(path: string, onLoad?: (bundle: LoadedBundle) => void): unknown {
  const [source, cachePath] = [readFileSync(path), `${path}.${process.arch}.cache`];
  const script = new Script(`(function (module, require, __filename, __dirname) {${source.toString()}\n})`, {
    filename: path,
    cachedData: readBytecode(cachePath, source),
  });
  onLoad?.({ script, source, cachePath });
  const requireWithNode = createRequire(path);
  const requireModule = (name: string): unknown => {
    if (LAZY_BUILTIN_PATTERN.test(name)) return createLazyBuiltin(name);
    return name === "./daemon.cjs" ? loadBundle(join(dirname(path), name), onLoad) : requireWithNode(name);
  };
  const module: { exports: unknown } = { exports: {} };
  script.runInThisContext()(module, requireModule, path, dirname(path));
  return module.exports;
}
