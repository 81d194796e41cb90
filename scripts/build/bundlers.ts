// Rewrites each chunk so that a user's bundler accepts it with no settings, and keeps only what the user imports.
// Shipping one file for each module would not do: bundles would be larger, and the JS backend slower without inlined
// constants.
import { transform } from 'esbuild';
import type { Plugin } from 'rollup';
import ts from 'typescript';

type Constants = Map<string, number>;

const ARITHMETIC: Record<string, ((a: number, b: number) => number) | undefined> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '**': (a, b) => a ** b,
  '<<': (a, b) => a << b,
  '|': (a, b) => a | b,
};

function statementsOf(code: string): readonly ts.Statement[] {
  return ts.createSourceFile('chunk.js', code, ts.ScriptTarget.ES2020, true).statements;
}

/** The value of arithmetic on numbers and known constants. Anything else gives `undefined`. */
function evaluate(node: ts.Expression, constants: Constants): number | undefined {
  if (ts.isNumericLiteral(node)) return Number(node.text);
  if (ts.isIdentifier(node)) return constants.get(node.text);
  if (ts.isParenthesizedExpression(node)) return evaluate(node.expression, constants);
  if (ts.isPrefixUnaryExpression(node) && node.operator === ts.SyntaxKind.MinusToken) {
    const value = evaluate(node.operand, constants);
    return value ? -value : undefined;
  }
  if (!ts.isBinaryExpression(node)) return undefined;
  const [left, right] = [node.left, node.right].map((side) => evaluate(side, constants));
  if (left === undefined || right === undefined) return undefined;
  return ARITHMETIC[node.operatorToken.getText()]?.(left, right);
}

function soleConstant(statement: ts.Statement): ts.VariableDeclaration | undefined {
  if (!ts.isVariableStatement(statement)) return undefined;
  const { flags, declarations } = statement.declarationList;
  return flags & ts.NodeFlags.Const && declarations.length === 1 ? declarations[0] : undefined;
}

/** The name and value, if the statement declares one numeric constant. */
function constantIn(statement: ts.Statement, constants: Constants): [string, number] | undefined {
  const { name, initializer } = soleConstant(statement) ?? {};
  const value = initializer && evaluate(initializer, constants);
  return name && value !== undefined ? [name.getText(), value] : undefined;
}

function exportedNames(statement: ts.Statement): string[] {
  const list = ts.isExportDeclaration(statement) ? statement.exportClause : undefined;
  return list && ts.isNamedExports(list) ? list.elements.map((item) => (item.propertyName ?? item.name).text) : [];
}

/**
 * Replaces each numeric constant with its value. Otherwise bundlers keep the names, and keep even an unused `2 ** 32`.
 */
async function inlineConstants(code: string): Promise<string> {
  const statements = statementsOf(code);
  const exported = statements.flatMap(exportedNames);
  const constants: Constants = new Map();
  const kept = statements.map((statement) => {
    const constant = constantIn(statement, constants);
    if (!constant) return statement.getFullText();
    const [name, value] = constant;
    constants.set(name, value);
    // Another chunk may import it, and an export list takes only names.
    return exported.includes(name) ? `\nconst ${name} = ${value};` : '';
  });
  // `define` knows about scopes, and replaces just the names that are no longer declared.
  const define = Object.fromEntries(Array.from(constants, ([name, value]) => [name, String(value)]));
  return (await transform(kept.join(''), { define, target: 'es2020' })).code;
}

function hasComputedName({ name }: ts.ClassElement): boolean {
  return name !== undefined && ts.isComputedPropertyName(name);
}

function hasComputedArgument(node?: ts.Expression): boolean {
  const list = node && (ts.isNewExpression(node) || ts.isCallExpression(node)) ? node.arguments : undefined;
  return list?.some((argument) => ts.isBinaryExpression(argument) || ts.isPropertyAccessExpression(argument)) ?? false;
}

function pure(name: ts.Node | undefined, value: ts.Node): string {
  return `\nconst ${name?.getText()} = /* @__PURE__ */ (() => ${value.getText()})();`;
}

/**
 * Marks as pure two things that esbuild would keep as side effects: a class with a member such as `[Symbol.iterator]`,
 * and an argument such as `2 * n` in a call that is already marked pure.
 */
function markPure(statement: ts.Statement): string {
  if (ts.isClassDeclaration(statement) && statement.members.some(hasComputedName)) {
    return pure(statement.name, statement);
  }
  const { name, initializer } = soleConstant(statement) ?? {};
  const isMarked = initializer?.getFullText().includes('@__PURE__');
  return initializer && isMarked && hasComputedArgument(initializer)
    ? pure(name, initializer)
    : statement.getFullText();
}

function bigintsIn(node: ts.Node, found: ts.BigIntLiteral[] = []): ts.BigIntLiteral[] {
  if (ts.isBigIntLiteral(node)) found.push(node);
  node.forEachChild((child) => void bigintsIn(child, found));
  return found;
}

/** Vite 2 and Metro's minifier refuse bigint literals, so each becomes a constant that `BigInt()` makes. */
function hoistBigints(code: string): string {
  const declarations = new Set<string>();
  for (const literal of statementsOf(code)
    .flatMap((statement) => bigintsIn(statement))
    .reverse()) {
    const digits = literal.text.slice(0, -1);
    declarations.add(`const BIGINT_${digits} = /* @__PURE__ */ BigInt("${digits}");\n`);
    code = `${code.slice(0, literal.getStart())}BIGINT_${digits}${code.slice(literal.end)}`;
  }
  // Keep "use strict" first, or it has no effect.
  return code.replace(/^("use strict";\n)?/, `$&${[...declarations].join('')}`);
}

export function forBundlers(): Plugin {
  return {
    name: 'for-bundlers',
    async renderChunk(chunk) {
      const statements = statementsOf(await inlineConstants(chunk));
      const code = `${statements.map(markPure).join('')}\n`;
      return { code: hoistBigints(code) };
    },
  };
}
