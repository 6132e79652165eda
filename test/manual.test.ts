import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name));
const EXAMPLE_PAGES = readdirSync('examples').map((name) => join('examples', name, 'README.md'));
const PAGES = ['README.md', 'CHANGELOG.md', ...filesIn('docs'), ...EXAMPLE_PAGES].filter(
  (path) => path.endsWith('.md') && existsSync(path),
);

const proseOf = (page) => readFileSync(page, 'utf8').replace(/^```.*?^```/gms, '');

/** As GitHub makes them from the headings. */
const anchorsOf = (page) =>
  [...proseOf(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

const LINKS = PAGES.flatMap((page) =>
  [...proseOf(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    page,
    target: path ? join(dirname(page), path) : page,
    anchor,
  })),
);

test('every relative link in the manual leads to a file, and to a heading that it has', () => {
  const broken = LINKS.filter(
    ({ target, anchor }) => !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken).toEqual([]);
});

test('every page and picture of the manual is linked to', () => {
  const targets = new Set(LINKS.map(({ target }) => target));
  expect(filesIn('docs').filter((path) => /\.\w+$/.test(path) && !targets.has(path))).toEqual([]);
});
