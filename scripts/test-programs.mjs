/** Sees that the programs which the tests run are there. On Debian it installs those that are missing. */
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Debian keeps servers in a folder that is not on an ordinary user's PATH. */
const FOLDERS = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];

/** @param {string} program @returns {string | undefined} */
const find = (program) => FOLDERS.map((folder) => join(folder, program)).find(existsSync);

/** The headless shell is the same engine as the whole browser, at about half the cost for each test. @returns {string | undefined} */
export function findChromium() {
  const { CHROMIUM } = process.env;
  if (CHROMIUM) return existsSync(CHROMIUM) ? CHROMIUM : find(CHROMIUM);
  return find('chromium-headless-shell') ?? find('chromium');
}

/** @returns {boolean} */
function hasPostgresServer() {
  const folder = spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim();
  return Boolean(folder) && existsSync(join(folder, 'initdb'));
}

/** By the Debian package that supplies each. */
const IS_THERE = {
  postgresql: hasPostgresServer,
  pgbouncer: () => find('pgbouncer'),
  nginx: () => find('nginx'),
  openssl: () => find('openssl'),
  'chromium-headless-shell': findChromium,
  'python3-venv': () => spawnSync('python3', ['-c', 'import ensurepip']).status === 0,
};

/** @returns {string[]} */
const missing = () => Object.entries(IS_THERE).flatMap(([name, isThere]) => (isThere() ? [] : name));

/** @param {string[]} args @returns {void} */
function aptGet(...args) {
  const asRoot = process.getuid?.() === 0 ? [] : ['sudo'];
  const [command, ...rest] = [...asRoot, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq', ...args];
  execFileSync(command, rest, { stdio: 'inherit' });
}

/** @returns {void} */
export function installTestPrograms() {
  const wanted = missing();
  if (wanted.length === 0) return;
  if (find('apt-get')) {
    console.error(`Installing what the tests need: ${wanted.join(', ')}.`);
    try {
      aptGet('update');
      aptGet('install', '-y', '--no-install-recommends', ...wanted);
    } catch (error) {
      console.error(error.message);
    }
  }
  const still = missing();
  if (still.length === 0) return;
  console.error(`The tests need what Debian calls ${still.join(', ')}. Install that, and see docs/contributing.md.`);
  process.exit(1);
}
