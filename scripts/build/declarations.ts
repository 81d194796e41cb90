// Picks, from the declarations of every source file, just those that a public name needs.
import { existsSync, readFileSync } from 'fs';
import { dirname, join } from 'path';
import ts from 'typescript';

const PRIVATE_MEMBER = /^ *(\/\*\*(?:(?!\*\/)[^])*\*\/\s*)?private (?!constructor).*\n/gm;

function declaredNames(statement: ts.Statement): string[] {
  if (ts.isVariableStatement(statement))
    return statement.declarationList.declarations.map(({ name }) => name.getText());
  const { name } = statement as ts.DeclarationStatement;
  return name ? [name.text] : [];
}

/** The `{ a, b as c }` of an import or export, and the module that it names. */
function linkIn(
  statement: ts.Statement
): { path: string; elements?: readonly ts.ImportOrExportSpecifier[] } | undefined {
  if (!ts.isImportDeclaration(statement) && !ts.isExportDeclaration(statement)) return undefined;
  const list = ts.isImportDeclaration(statement) ? statement.importClause?.namedBindings : statement.exportClause;
  const path = (statement.moduleSpecifier as ts.StringLiteral | undefined)?.text;
  return path ? { path, elements: list && 'elements' in list ? list.elements : undefined } : undefined;
}

export class Declarations {
  /** For each file that is needed, its statements and the names that are needed of it. */
  private readonly files = new Map<string, { source: ts.SourceFile; needed: Set<string> }>();

  constructor(private readonly folder: string) {}

  /** Keeps all that a module of re-exports, such as an entry, passes on. */
  needAll(module: string): void {
    const { file, source } = this.open(module);
    for (const { path, elements } of source.statements.flatMap((statement) => linkIn(statement) ?? [])) {
      if (elements) elements.forEach(({ name }) => this.need(module, name.text));
      else this.needAll(join(dirname(file), path));
    }
  }

  /** Each file's path and its text, without what is not needed. */
  texts(): [string, string][] {
    return Array.from(this.files, ([file, { source, needed }]) => {
      const kept = source.statements.map((statement) => {
        const text = statement.getFullText();
        const link = linkIn(statement);
        if (!link) return declaredNames(statement).some((name) => needed.has(name)) ? text : '';
        const elements = link.elements?.filter(({ name }) => needed.has(name.text)).map((element) => element.getText());
        return elements?.length === 0 ? '' : text.replace(/\{[^{}]*\}(?= from)/, `{ ${elements?.join(', ')} }`);
      });
      return [file, `${kept.join('').replace(PRIVATE_MEMBER, '').trimStart()}\nexport {};\n`];
    });
  }

  private need(module: string, name: string): void {
    const { file, source, needed } = this.open(module);
    if (needed.has(name)) return;
    needed.add(name);
    const needFrom = (path: string, imported: string): void => {
      if (path.startsWith('.')) this.need(join(dirname(file), path), imported);
    };
    const needMentioned = (node: ts.Node): void => {
      if (ts.isImportTypeNode(node) && node.qualifier)
        needFrom(node.argument.getText().slice(1, -1), node.qualifier.getText());
      // The name of a member or a parameter refers to nothing.
      if (ts.isIdentifier(node) && (node.parent as ts.NamedDeclaration).name !== node) this.need(module, node.text);
      node.forEachChild(needMentioned);
    };
    for (const statement of source.statements) {
      const link = linkIn(statement);
      const element = link?.elements?.find((each) => each.name.text === name);
      if (link && element) needFrom(link.path, (element.propertyName ?? element.name).text);
      if (declaredNames(statement).includes(name)) needMentioned(statement);
    }
  }

  private open(module: string): { file: string; source: ts.SourceFile; needed: Set<string> } {
    const file = existsSync(join(this.folder, `${module}.d.ts`)) ? `${module}.d.ts` : join(module, 'index.d.ts');
    const entry = this.files.get(file) ?? {
      source: ts.createSourceFile(file, readFileSync(join(this.folder, file), 'utf8'), ts.ScriptTarget.ES2020, true),
      needed: new Set<string>(),
    };
    this.files.set(file, entry);
    return { file, ...entry };
  }
}
