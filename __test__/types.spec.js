'use strict';
const path = require('node:path');
const test = require('ava');
const ts = require('typescript');

function compile(file) {
  const options = {
    strict: true,
    noEmit: true,
    lib: ['lib.es2022.d.ts'],
    types: [],
    target: ts.ScriptTarget.ES2022,
    module: ts.ModuleKind.Node16,
  };
  return ts.createProgram([path.join(__dirname, file)], options);
}

test('the typings compile without the DOM, and infer results', (t) => {
  const problems = ts.getPreEmitDiagnostics(compile('fixtures/types.ts'));
  t.deepEqual(
    problems.map(
      ({ file, start, messageText }) =>
        `${file.getLineAndCharacterOfPosition(start).line + 1}: ${ts.flattenDiagnosticMessageText(messageText, ' ')}`,
    ),
    [],
  );
});

test('the typings declare exactly the values that the package exports', (t) => {
  const program = compile('../index.d.ts');
  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(program.getSourceFile(program.getRootFileNames()[0]));
  const declared = checker
    .getTypeOfSymbol(module)
    .getProperties()
    .map(({ name }) => name);
  t.deepEqual(declared.sort(), Object.keys(require('..')).sort());
});
