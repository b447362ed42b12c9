export interface ResultRow {
  measure: string;
  permd: string;
  baseline?: string;
  result?: string;
  target?: string;
}

export function computeMedian(times: readonly number[]): number {
  return times.toSorted((a, b) => a - b)[times.length >> 1] ?? Number.NaN;
}

export function formatDuration(durationMs: number): string {
  return durationMs < 1 ? `${(durationMs * 1000).toFixed(0)} µs` : `${durationMs.toFixed(durationMs < 100 ? 1 : 0)} ms`;
}

export async function measureDuration(work: () => unknown): Promise<number> {
  const start = performance.now();
  const result = work();
  if (result instanceof Promise) await result;
  return performance.now() - start;
}

/** Processes `inputs`, and returns the duration of each in milliseconds. */
export type BatchRunner<Input> = (inputs: readonly Input[]) => Promise<number[]>;

export function createTimedRunner<Input>(work: (input: Input) => unknown): BatchRunner<Input> {
  return async (inputs) => {
    const times: number[] = [];
    for (const input of inputs) times.push(await measureDuration(() => work(input)));
    return times;
  };
}

/**
 * Passes each input once to each of `runners`, and returns their median durations. Runners alternate in batches of
 * `batchSize` inputs, in rotating order, so that machine load and warm caches affect all equally. The first
 * `warmUpCount` inputs are not counted.
 */
export async function measureInterleaved<Name extends string, Input>(
  runners: Record<Name, BatchRunner<Input>>,
  inputs: readonly Input[],
  warmUpCount: number,
  batchSize = 1,
): Promise<Record<Name, number>> {
  const entries = Object.entries<BatchRunner<Input>>(runners).map(([name, run]) => ({
    name,
    run,
    times: [] as number[],
  }));
  for (let start = 0; start < inputs.length; start += batchSize) {
    const firstIndex = (start / batchSize) % entries.length;
    for (const { run, times } of [...entries.slice(firstIndex), ...entries.slice(0, firstIndex)])
      times.push(...(await run(inputs.slice(start, start + batchSize))));
  }
  return Object.fromEntries(
    entries.map(({ name, times }) => [name, computeMedian(times.slice(warmUpCount))]),
  ) as Record<Name, number>;
}

/** Compares the duration at a typical `size` with that at ten times the size. */
export function createScalingRow(
  { name, size, unit }: { name: string; size: number; unit: string },
  { typical, tenfold }: { typical: number; tenfold: number },
): ResultRow {
  const formatSize = (scale: number) => `${(size * scale).toLocaleString("en")} ${unit}`;
  return {
    measure: `${name}, ${formatSize(10)}`,
    permd: formatDuration(tenfold),
    baseline: `${formatSize(1)} ${formatDuration(typical)}`,
    result: `${(tenfold / typical).toFixed(1)}× the time`,
  };
}
