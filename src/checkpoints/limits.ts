export const MAX_CHECKPOINT_FILE_BYTES = 50 * 2 ** 20;
/** Limits the total size of the new and changed files of one checkpoint. */
export const MAX_CAPTURED_BYTES = 2 * 2 ** 30;
export const MAX_CAPTURED_FILES = 300_000;
export const MAX_STORE_BYTES = 4 * 2 ** 30;
export const MAX_CHECKPOINT_AGE_DAYS = 14;
/** Per project and trigger (destructive call, sandboxed command, undo), so that triggers do not evict each other. */
export const MAX_CHECKPOINT_COUNT = 100;
export const MAX_DIFF_BYTES = 2 ** 20;
export const MAX_REPORTED_CHANGES = 5000;
/** How long a call waits for its checkpoint. */
export const CHECKPOINT_TIMEOUT_MS = 20_000;
