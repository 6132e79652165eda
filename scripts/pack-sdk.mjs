import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildServer, npm, SDK_DEPENDENCIES } from './stale.mjs';

const ROOT = join(import.meta.dirname, '..');
const whole = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const { version, type, engines, exports, imports, peerDependencies, peerDependenciesMeta } = whole;
const manifest = {
  name: 'drydock-sdk',
  description: 'Drydock’s SDK, which never lets an agent pay twice',
  private: true,
  ...{ version, type, engines, exports, imports, peerDependencies, peerDependenciesMeta },
  dependencies: Object.fromEntries(SDK_DEPENDENCIES.map((name) => [name, whole.dependencies[name]])),
};

await buildServer();
await import('./types.mjs');
const folder = mkdtempSync(join(tmpdir(), 'drydock-sdk-'));
try {
  for (const part of ['dist/sdk', 'dist/types']) cpSync(join(ROOT, part), join(folder, part), { recursive: true });
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest, null, 2));
  npm(['pack', '--silent', folder, ...process.argv.slice(2)], { cwd: process.cwd(), stdio: 'inherit' });
} finally {
  rmSync(folder, { recursive: true });
}
