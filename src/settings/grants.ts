// Grants are the project settings that loosen permissions. This module decides whether the user has accepted them.
import type { Mode } from "../../protocol/decision.ts";
import type { Grant } from "../../protocol/sessions.ts";
import { isWithin } from "../files/lexical-paths.ts";
import { expandPath, resolveRealPath } from "../files/paths.ts";
import { allowsAnyCode, isBroadAllowRule } from "./broad-rules.ts";
import { type FreshnessCheck, getFileStats, trackValue } from "./freshness.ts";
import type { ProjectTrust, TrustRecord } from "./trust.ts";
import type { WorkspacePaths } from "./workspace-paths.ts";

export type GrantValue = Pick<Grant, "kind" | "value">;

const BROAD_MODES: readonly string[] = ["auto", "bypassPermissions"] satisfies Mode[];

/** Returns the grant's `key` in a trust record, and whether it is broad enough to need an explicit review. */
export function assessGrant(
  { kind, value }: GrantValue,
  workspacePaths: WorkspacePaths,
  freshnessChecks: FreshnessCheck[] = [],
) {
  const key = `${kind}:${value}`;
  if (kind === "rule") return { key, isBroad: allowsAnyCode(value) || isBroadAllowRule(value, workspacePaths) };
  if (kind === "mode") return { key, isBroad: BROAD_MODES.includes(value) };
  const path = expandPath(value, workspacePaths);
  const resolvedPath = trackValue(freshnessChecks, () => resolveRealPath(path));
  const isBroad = !isWithin(resolvedPath, workspacePaths.root);
  // The project controls its own symlinks, so the key includes the target: acceptance does not cover a retargeted
  // symlink.
  return { key: isBroad && isWithin(path, workspacePaths.root) ? `${key} -> ${resolvedPath}` : key, isBroad };
}

export function isGrantAccepted(
  grant: Grant,
  trust: TrustRecord,
  implicitlyReviewed: Set<string>,
  workspacePaths: WorkspacePaths,
  freshnessChecks: FreshnessCheck[],
): boolean {
  if (!trust.trusted && trust.saved.size === 0) return false;
  const { key, isBroad } = assessGrant(grant, workspacePaths, freshnessChecks);
  if (trust.saved.has(key) || (trust.trusted && (!isBroad || trust.reviewed.has(key)))) return true;
  if (!isCoveredByLegacyRecord(grant, trust, workspacePaths)) return false;
  implicitlyReviewed.add(key);
  return true;
}

/** A 0.2.0 trust record omits reviewed rules that run any code. A file older than the record counts as reviewed. */
function isCoveredByLegacyRecord(
  { kind, value, source }: Grant,
  { trusted, legacyWriteTimeMs }: TrustRecord,
  workspacePaths: WorkspacePaths,
): boolean {
  if (!trusted || legacyWriteTimeMs === undefined || kind !== "rule" || isBroadAllowRule(value, workspacePaths))
    return false;
  const stats = source.file === undefined ? undefined : getFileStats(source.file);
  return typeof stats === "object" && stats.ctimeMs <= legacyWriteTimeMs;
}

interface TrustReview {
  grants: readonly Grant[];
  workspacePaths: WorkspacePaths;
  trust: ProjectTrust;
}

/**
 * Sets the project's trust to `trusted`, for the current grants of all reviews. Resolves to those grants, deduplicated.
 */
export async function updateProjectTrust(
  mainReview: TrustReview,
  otherReviews: readonly TrustReview[],
  trusted: boolean,
): Promise<Grant[]> {
  const reviews = [mainReview, ...otherReviews];
  const broadGrantKeys = reviews
    .flatMap(({ grants, workspacePaths }) => grants.map((grant) => assessGrant(grant, workspacePaths)))
    .flatMap(({ key, isBroad }) => (isBroad ? [key] : []));
  // Keep the keys of earlier reviews, which may have covered another worktree or settings directory.
  await mainReview.trust.updateRecord(({ reviewed }) => ({
    trusted,
    reviewed: new Set(trusted ? [...reviewed, ...broadGrantKeys] : []),
  }));
  const grants = reviews.flatMap((review) => review.grants);
  return [...new Map(grants.map((grant) => [JSON.stringify(grant), grant])).values()];
}
