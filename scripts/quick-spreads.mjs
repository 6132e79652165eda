/**
 * An esbuild plugin. In Node 20, `{ ...old, added }` gives each result a hidden class of its own, which is ten times as slow
 * to make and slows all code that reads it. With any other spread in front, V8 builds the same object in the usual way.
 */
import { readFile } from 'node:fs/promises';

/** A name that is spread last is left alone, since it may be the rest of a pattern. */
const LEADING_SPREAD = /\{(?=\s+\.\.\.[\w(](?![\w.]*\s*\}))/g;

/** @type {import('esbuild').Plugin} */
export const quickSpreads = {
  name: 'quick spreads',
  setup(build) {
    build.onLoad({ filter: /\.ts$/ }, async ({ path }) => ({
      contents: (await readFile(path, 'utf8')).replace(LEADING_SPREAD, '{ ...null,'),
      loader: 'ts',
    }));
  },
};
