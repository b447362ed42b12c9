/** Returns a key that is equal for equivalent rules: `Bash(x:*)` is the legacy form of `Bash(x *)`. */
export function getRuleIdentity(rule: string): string {
  const text = rule.trim();
  const isLegacyForm = text.startsWith("Bash(") && text.endsWith(":*)") && !text.endsWith(" :*)");
  return isLegacyForm ? `${text.slice(0, -":*)".length)} *)` : text;
}
