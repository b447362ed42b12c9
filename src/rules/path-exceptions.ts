// `Read(!pattern)` exempts paths from the deny or ask rules of its own list and file. Rule order has no effect.
import { UNKNOWN_TEXT } from "../effects/invocation.ts";
import { createNamePredicate } from "./path-pattern.ts";
import type { PathRuleVariant } from "./path-trees.ts";

/** Whether `exception` overrides `restriction` for a path that both match. */
export function overridesRestriction(exception: PathRuleVariant, restriction: PathRuleVariant): boolean {
  const { scope, file } = exception.entry.source;
  if (scope !== restriction.entry.source.scope || file !== restriction.entry.source.file) return false;
  // A restriction on a subset of the exempted names still applies: `Read(prod.key)` together with `Read(!*.key)`.
  const exemptedName = exception.pattern.segments.at(-1)?.toLowerCase() ?? "*";
  const restrictedName = restriction.pattern.segments.at(-1) ?? "*";
  if (/^\*+$/.test(exemptedName)) return !isInsideException(restriction, exception);
  if (exemptedName === restrictedName) return true;
  return !createNamePredicate(exemptedName, true)(restrictedName.replaceAll("*", UNKNOWN_TEXT));
}

/** Whether the restriction names paths inside the exempted directory: `Read(test/real.key)` and `Read(!test/**)`. */
function isInsideException({ pattern }: PathRuleVariant, exception: PathRuleVariant): boolean {
  const directory = exception.pattern.segments.slice(0, -1).join("/").toLowerCase();
  const [, subpath = ""] = `/${pattern.segments.join("/")}`.split(`/${directory}/`);
  return /[^*]/.test(subpath);
}
