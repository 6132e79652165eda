import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync } from 'node:fs';

/** From the repository's root, as in the agent file. */
export const FOLDER = 'examples/expenses';

/** Gives a folder a virtual environment with its `requirements.txt`, unless it has one. Gives that environment's Python. */
export function preparePython(folder: string = FOLDER): string {
  const venv = `${folder}/.venv`;
  const [python, wanted, installed] = [`${venv}/bin/python`, `${folder}/requirements.txt`, `${venv}/requirements.txt`];
  if (existsSync(installed) && readFileSync(installed).equals(readFileSync(wanted))) return python;
  console.error(`Installing Python packages into ${venv}…`);
  execFileSync('python3', ['-m', 'venv', venv]);
  // Python compiles the few modules that are used when it first imports them.
  execFileSync(python, [
    '-m',
    'pip',
    'install',
    '--quiet',
    '--no-compile',
    '--disable-pip-version-check',
    '-r',
    wanted,
  ]);
  copyFileSync(wanted, installed);
  return python;
}
