import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { npm } from './stale.mjs';

const ROOT = join(import.meta.dirname, '..');
const OUT = join(ROOT, 'dist', 'types');

rmSync(OUT, { recursive: true, force: true });
npm(['exec', '--', 'tsc', '--project', 'lib/sdk/tsconfig.types.json']);

for (const name of readdirSync(OUT, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.d.ts'))) {
  const file = join(OUT, name);
  const text = readFileSync(file, 'utf8').replace(/(?<=(?:from |import\()['"])(?:@\/|\.\.?\/)[^'"]*/g, (path) => {
    const target = path.startsWith('@/') ? join(OUT, path.slice(2)) : join(dirname(file), path);
    return `./${relative(dirname(file), existsSync(`${target}.d.ts`) ? target : join(target, 'index')).replaceAll('\\', '/')}.js`;
  });
  writeFileSync(file, text);
}
