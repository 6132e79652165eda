import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

const VENV = join(import.meta.dirname, '..', '..', '.venv');

export const PYTHON = join(VENV, 'bin', 'python');

/** Quick once the packages are there. */
export function installPython() {
  execFileSync('python3', ['-m', 'venv', VENV]);
  execFileSync(PYTHON, [
    '-m',
    'pip',
    'install',
    '--quiet',
    '--disable-pip-version-check',
    '-r',
    join(import.meta.dirname, 'requirements.txt'),
  ]);
}
