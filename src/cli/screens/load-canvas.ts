// Loads Ink on demand. The build makes this an ES module of its own, because Ink uses top-level await.
import type { Canvas } from "./frame.tsx";

export async function loadCanvas(): Promise<Canvas> {
  const { fetch } = globalThis;
  // Yoga would decode its WebAssembly with `fetch`, which loads Node's HTTP client and takes a fifth of the start-up.
  Reflect.deleteProperty(globalThis, "fetch");
  try {
    return new (await import("./frame.tsx")).Canvas();
  } finally {
    globalThis.fetch = fetch;
  }
}
