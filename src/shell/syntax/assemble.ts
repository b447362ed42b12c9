// Builds the AST from the tokens and their skeleton tree (see parse.ts). The tree must account for exactly these
// tokens, in order. Any mismatch throws a `SkeletonError`.
import type { Statement } from "./ast.ts";
import {
  type SkeletonChain,
  type SkeletonCommand,
  SkeletonError,
  type SkeletonList,
  type SkeletonPipeline,
} from "./skeleton-tree.ts";
import {
  CASE_HEADER_PLACEHOLDER,
  COMMAND_PLACEHOLDER,
  LOOP_HEADER_PLACEHOLDER,
  PATTERNS_PLACEHOLDER,
  type Token,
} from "./tokens.ts";

function requireDefined<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new SkeletonError();
  return value;
}

class AstBuilder {
  private index = 0;
  private readonly tokens: Token[];

  constructor(tokens: Token[]) {
    this.tokens = tokens;
  }

  buildProgram(node: SkeletonList): Statement {
    const statement = this.buildOptionalList(node);
    if (this.index !== this.tokens.length) throw new SkeletonError();
    return statement;
  }

  private consumeToken(text: string): boolean {
    if (this.tokens[this.index]?.text !== text) return false;
    this.index++;
    return true;
  }

  private expectToken(text: string): Token {
    const token = this.tokens[this.index++];
    if (token?.text !== text) throw new SkeletonError();
    return token;
  }

  private buildOptionalList(node: SkeletonList): Statement {
    const statements = node.map((chain): Statement => {
      const body = this.buildChain(chain);
      if (this.consumeToken("&")) return { kind: "background", body };
      this.expectToken(";");
      return body;
    });
    return statements.length === 1 ? requireDefined(statements[0]) : { kind: "sequence", statements };
  }

  /** Builds a list of at least one command, then consumes `endKeyword` if it is set. */
  private buildList(node: SkeletonList | undefined, endKeyword?: string): Statement {
    if (!node?.length) throw new SkeletonError();
    const statement = this.buildOptionalList(node);
    if (endKeyword) this.expectToken(endKeyword);
    return statement;
  }

  private buildChain(node: SkeletonChain): Statement {
    const first = this.buildPipeline(requireDefined(node[0]));
    if (node.length === 1) return first;
    const rest = node.slice(1).map((pipeline) => {
      const operator = this.consumeToken("&&") ? ("&&" as const) : ("||" as const);
      if (operator === "||") this.expectToken(operator);
      return { operator, statement: this.buildPipeline(pipeline) };
    });
    return { kind: "chain", first, rest };
  }

  private buildPipeline(node: SkeletonPipeline): Statement {
    const { isNegated } = requireDefined(this.tokens[this.index]);
    const stages = node.map((command, index) => {
      if (index > 0) this.expectToken("|");
      return this.buildCommand(command);
    });
    const body: Statement = stages.length === 1 ? requireDefined(stages[0]) : { kind: "pipeline", stages };
    return isNegated ? { kind: "not", body } : body;
  }

  private buildCommand(node: SkeletonCommand): Statement {
    const { definition } = requireDefined(this.tokens[this.index]);
    let body = this.buildBareCommand(node);
    const { redirections, span } = requireDefined(this.tokens[this.index - 1]);
    if (redirections) body = { kind: "redirected", body, redirections };
    if (!definition) return body;
    return { kind: "function", span: { start: definition.span.start, end: span.end }, name: definition.name, body };
  }

  private buildBareCommand(node: SkeletonCommand): Statement {
    switch (node.kind) {
      case "leaf":
        return requireDefined(this.expectToken(COMMAND_PLACEHOLDER).statement);
      case "group":
        this.expectToken("{");
        return this.buildList(node.body, "}");
      case "subshell":
        this.expectToken("(");
        return { kind: "subshell", body: this.buildList(node.body, ")") };
      case "if":
        this.expectToken("if");
        return this.buildIfStatement(node.lists);
      case "while":
        return this.buildWhileLoop(node.condition, node.body);
      case "for":
        return this.buildForLoop(node.body);
      case "case":
        return this.buildCaseStatement(node.branches);
    }
  }

  private buildIfStatement([first, second, ...rest]: SkeletonList[]): Statement {
    const condition = this.buildList(first, "then");
    const body = this.buildList(second);
    this.expectToken(rest.length === 0 ? "fi" : rest.length === 1 ? "else" : "elif");
    if (rest.length === 0) return { kind: "if", condition, body };
    const otherwise = rest.length === 1 ? this.buildList(rest[0], "fi") : this.buildIfStatement(rest);
    return { kind: "if", condition, body, otherwise };
  }

  private buildWhileLoop(conditionNode: SkeletonList, bodyNode: SkeletonList): Statement {
    const isUntil = this.consumeToken("until");
    if (!isUntil) this.expectToken("while");
    const test = this.buildList(conditionNode, "do");
    const condition: Statement = isUntil ? { kind: "not", body: test } : test;
    return { kind: "while", condition, body: this.buildList(bodyNode, "done") };
  }

  private buildForLoop(node: SkeletonList): Statement {
    const header = this.expectToken(LOOP_HEADER_PLACEHOLDER);
    this.expectToken("do");
    const body = this.buildList(node);
    const span = { start: header.span.start, end: this.expectToken("done").span.end };
    const variable = requireDefined(header.variable);
    if (typeof variable !== "string") return { ...variable, span, nested: [...variable.nested, body] };
    return { kind: "for", span, name: variable, list: requireDefined(header.words), body };
  }

  private buildCaseStatement(nodes: SkeletonList[]): Statement {
    const subject = requireDefined(this.expectToken(CASE_HEADER_PLACEHOLDER).words?.[0]);
    const branches = nodes.map((node) => {
      const patterns = requireDefined(this.expectToken(PATTERNS_PLACEHOLDER).words);
      const body = this.buildOptionalList(node);
      this.expectToken(";;");
      return { patterns, body };
    });
    this.expectToken("esac");
    return { kind: "case", subject, branches };
  }
}

export function buildAst(node: SkeletonList, tokens: Token[]): Statement {
  return new AstBuilder(tokens).buildProgram(node);
}
