import { expect, test } from 'vitest';
import { importProblems } from '@/scripts/check-imports.mjs';

const problemsOf = (files: Record<string, string>) => importProblems(new Map(Object.entries(files)));
const from = (path: string) => `import type { A } from '${path}';`;

test('an import along the arrows passes, and one against them does not', () => {
  const [feature, ledger] = ['lib/server/features/a/x', 'lib/server/ledger/y'];
  expect(problemsOf({ [`${feature}.ts`]: from(`@/${ledger}`), [`${ledger}.ts`]: '' })).toEqual([]);
  expect(problemsOf({ [`${feature}.ts`]: '', [`${ledger}.ts`]: from(`@/${feature}`) })).toEqual([
    expect.stringContaining('against the arrows'),
  ]);
});

test.each([
  ['files', { 'lib/api/a.ts': from('./b'), 'lib/api/b.ts': from('./a') }],
  [
    'folders',
    {
      'lib/api/a/1.ts': from('@/lib/api/b/1'),
      'lib/api/a/2.ts': '',
      'lib/api/b/1.ts': '',
      'lib/api/b/2.ts': from('@/lib/api/a/2'),
    },
  ],
])('a cycle between %s is refused', (_, files) => {
  expect(problemsOf(files)).toEqual([expect.stringContaining('cycle')]);
});

test.each([
  ['lib/server/features/runs/x.ts', 'await readPage(database)', 'stored payloads'],
  ['lib/server/features/runs/x.ts', 'query(`select seq, envelope from events`)', 'stored payloads'],
  ['lib/server/features/runs/x.ts', 'db.select().from(events)', 'stored payloads'],
  ['lib/server/features/runs/x.ts', from('../cases/y'), '../'],
  ['lib/domain/x.ts', from('node:fs'), 'browser'],
])('%s may not hold %s', (file, text, problem) => {
  expect(problemsOf({ [file]: text })).toEqual([expect.stringContaining(problem)]);
});
