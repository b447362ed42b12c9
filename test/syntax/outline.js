// Formats an AST on one line, for test tables. Quoted text is in «». An opaque node is ⟨description: nested⟩, or
// ⟨description!⟩ if it hides code.

const markQuoted = (text, quoted) => (quoted ? `«${text}»` : text);
const formatWord = ({ parts }) => parts.map(formatOutline).join("");
const formatWords = (list) => list.map(formatWord).join(" ");
const formatRedirection = ({ kind, descriptor, target }) => `${descriptor}:${kind}:${formatWord(target)}`;
const formatCall = (name, ...pieces) => `${name}(${pieces.filter((piece) => piece !== undefined).join(", ")})`;

const FORMATTERS_BY_KIND = {
  text: ({ text, quoted }) => markQuoted(text, quoted),
  home: () => "⌂",
  parameter: ({ name, operator, operands, quoted }) =>
    markQuoted(`\${${[name, operator, formatWords(operands)].filter(Boolean).join(" ")}}`, quoted),
  substitution: ({ body, quoted }) => markQuoted(`$(${formatOutline(body)})`, quoted),
  opaque: ({ description, mayRunUnanalyzedCode, nested, alternatives }) => {
    const content = alternatives ? formatWords(alternatives) : nested.map(formatOutline).join(", ");
    return `⟨${description}${mayRunUnanalyzedCode ? "!" : ""}${content && `: ${content}`}⟩`;
  },
  simple: (node) =>
    [
      ...node.assignments.map(({ name, append, value }) => `${name}${append ? "+" : ""}←${formatWord(value)}`),
      ...node.words.map(formatWord),
      ...node.redirections.map(formatRedirection),
    ].join(" "),
  sequence: ({ statements }) => formatCall("sequence", ...statements.map(formatOutline)),
  chain: ({ first, rest }) =>
    formatCall(
      "chain",
      formatOutline(first),
      ...rest.map(({ operator, statement }) => `${operator} ${formatOutline(statement)}`),
    ),
  pipeline: ({ stages }) => formatCall("pipeline", ...stages.map(formatOutline)),
  redirected: ({ body, redirections }) =>
    formatCall("redirected", formatOutline(body), ...redirections.map(formatRedirection)),
  if: ({ condition, body, otherwise }) =>
    formatCall("if", formatOutline(condition), formatOutline(body), otherwise && formatOutline(otherwise)),
  while: ({ condition, body }) => formatCall("while", formatOutline(condition), formatOutline(body)),
  for: ({ name, list, body }) => formatCall("for", name, formatWords(list), formatOutline(body)),
  case: ({ subject, branches }) =>
    formatCall(
      "case",
      formatWord(subject),
      ...branches.map(({ patterns, body }) => `${formatWords(patterns)} → ${formatOutline(body)}`),
    ),
  function: ({ name, body }) => formatCall("function", name, formatOutline(body)),
  test: ({ files, numbers, texts }) => `test(${[files, numbers, texts].map(formatWords).join("; ")})`,
};

export function formatOutline(node) {
  return FORMATTERS_BY_KIND[node.kind]?.(node) ?? formatCall(node.kind, formatOutline(node.body));
}
