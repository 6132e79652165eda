import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync } from 'node:fs';

/** From the repository's root, as in the agent file. */
export const FOLDER = 'examples/expenses';

/** Gives the MCP server a virtual environment with the `mcp` package, unless it has one. */
export function preparePython(): void {
  const [wanted, installed] = [`${FOLDER}/requirements.txt`, `${FOLDER}/.venv/requirements.txt`];
  if (existsSync(installed) && readFileSync(installed).equals(readFileSync(wanted))) return;
  console.error(`Installing the mcp package into ${FOLDER}/.venv…`);
  execFileSync('python3', ['-m', 'venv', `${FOLDER}/.venv`]);
  execFileSync(`${FOLDER}/.venv/bin/python`, [
    '-m',
    'pip',
    'install',
    '--quiet',
    '--disable-pip-version-check',
    '-r',
    wanted,
  ]);
  copyFileSync(wanted, installed);
}
