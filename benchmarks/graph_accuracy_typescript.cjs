// Prints each function, class and method of a directory with its calls, as the compiler sees them.
const path = require("path");
const ts = require("typescript");

const root = process.argv[2];
const configFile = path.join(root, "tsconfig.json");
const config = ts.sys.fileExists(configFile) ? ts.readConfigFile(configFile, ts.sys.readFile).config : {};
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, root);
const files = ts.sys.readDirectory(root, [".ts", ".tsx"], ["**/node_modules"]);
const program = ts.createProgram(files, {
  target: ts.ScriptTarget.ESNext,
  moduleResolution: ts.ModuleResolutionKind.Bundler,
  module: ts.ModuleKind.ESNext,
  ...options,
});
const checker = program.getTypeChecker();
const getPath = (node) => path.relative(root, node.getSourceFile().fileName).replaceAll("\\", "/");

function getQualifiedName(node) {
  if (!node.name || !ts.isIdentifier(node.name)) return null;
  const name = node.name.text;
  if (ts.isFunctionDeclaration(node) || ts.isClassDeclaration(node)) {
    return ts.isSourceFile(node.parent) ? name : null;
  }
  if (ts.isVariableDeclaration(node) && node.initializer && ts.isFunctionLike(node.initializer)) {
    return ts.isSourceFile(node.parent.parent.parent) ? name : null;
  }
  const owner = ts.isMethodDeclaration(node) && getQualifiedName(node.parent);
  return owner ? `${owner}.${name}` : null;
}

function getCalleeName(node) {
  const isCall = ts.isCallExpression(node) || ts.isNewExpression(node);
  const callee = isCall ? node.expression : ts.isJsxOpeningLikeElement(node) ? node.tagName : node.tag;
  if (callee && ts.isPropertyAccessExpression(callee)) return callee.name;
  return callee && ts.isIdentifier(callee) ? callee : null;
}

// Follows imports, and constants that are another name for something.
function getDeclarations(name, depth = 0) {
  let symbol = checker.getSymbolAtLocation(name);
  if (symbol && symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
  return (symbol?.declarations ?? []).flatMap((declaration) => {
    const value = ts.isVariableDeclaration(declaration) && declaration.initializer;
    const isAlias = value && (ts.isIdentifier(value) || ts.isPropertyAccessExpression(value));
    return isAlias && depth < 5 ? getDeclarations(value, depth + 1) : [declaration];
  });
}

const callers = new Map();
const undecided = new Map();
const addSite = (map, key, site) => map.set(key, [...(map.get(key) ?? []), site]);

function visitNode(node) {
  const name = getCalleeName(node);
  if (name) {
    const { line } = name.getSourceFile().getLineAndCharacterOfPosition(name.getStart());
    const site = [getPath(name), line + 1];
    const declarations = getDeclarations(name);
    if (!declarations.length) addSite(undecided, name.text, site);
    const targets = declarations.filter(getQualifiedName).map((d) => `${getPath(d)}::${getQualifiedName(d)}`);
    for (const target of new Set(targets)) addSite(callers, target, site);
  }
  ts.forEachChild(node, visitNode);
}

for (const file of files) visitNode(program.getSourceFile(file));
const localCallers = [...callers].filter(([target]) => !/^\.\.|node_modules/.test(target));
console.log(JSON.stringify(localCallers.map(([target, sites]) => ({
  target,
  callers: sites,
  undecided: undecided.get(target.split(/[:.]/).pop()) ?? [],
}))));
