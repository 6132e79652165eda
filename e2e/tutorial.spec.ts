/** Follows `docs/tutorial.md` as a reader would: every block is taken from the page, and only the port is changed. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, type Page, test } from '@playwright/test';
import { freePort } from '@/test/postgres';
import { environment, PASSWORD } from '@/test/server';
import { scratchDir } from '@/test/store';
import { waitingForHydration } from './fixtures';

const TUTORIAL = readFileSync('docs/tutorial.md', 'utf8');
const ENDINGS = ['In the console', 'On the command line'];

/** The files that the page prints, as `[path, text]`. */
const FILES = [...TUTORIAL.matchAll(/`(examples\/[^`]+)`:\n\n```\w+\n(.*?)```/gs)].map((match) => match.slice(1));

/** Stands in for the reader's checkout, so that the tutorial leaves nothing in this one. */
function checkout() {
  const folder = scratchDir();
  for (const name of ['package.json', 'scripts', 'dist']) symlinkSync(resolve(name), join(folder, name));
  cpSync('examples/tutorial/provider.mjs', join(folder, 'examples/tutorial/provider.mjs'));
  for (const [path, text] of FILES) writeFileSync(join(folder, path), text);
  return folder;
}

function openTerminal(cwd: string) {
  const shell = spawn('bash', ['-e'], { cwd, env: environment({}), detached: true });
  const closed = once(shell, 'close');
  let output = '';
  for (const stream of [shell.stdout, shell.stderr]) stream.setEncoding('utf8').on('data', (text) => (output += text));
  return {
    /** Types the commands, and gives what they have printed once that matches `until`. */
    async type(commands: string, until = /^ended$/m) {
      output = '';
      shell.stdin.write(`${commands}echo ended\n`);
      await expect.poll(() => output, { timeout: 30_000, intervals: [50] }).toMatch(until);
      return output;
    },
    async pressCtrlC() {
      if (shell.exitCode === null && shell.signalCode === null) process.kill(-shell.pid, 'SIGINT');
      shell.stdin.end();
      await closed;
    },
  };
}

async function createAccount(page: Page, link: string) {
  await page.goto(link);
  await page.getByLabel('Name').fill('A reader');
  await page.getByLabel('Email').fill('reader@example.com');
  await page.getByLabel('Password').fill(PASSWORD);
  await page.getByRole('button', { name: 'Create account' }).click();
  await expect(page).not.toHaveURL(link);
}

/** Presses what the section has in bold, and enters what it has as code. */
async function settleInConsole(page: Page, section: string) {
  const all = (pattern) => [...section.matchAll(pattern)].map(([, text]) => text);
  const [group, refund, finding, idField, evidenceField, ...buttons] = all(/\*\*(.+?)\*\*/g);
  const [id, evidence] = all(/`(.+?)`/g);
  await page.goto(all(/<(http.+?)>/g)[0]);
  await expect(page.getByRole('heading', { name: group })).toBeVisible();
  await page.getByRole('link', { name: refund }).click();
  await page.getByRole('radio', { name: finding }).check();
  await page.getByLabel(idField).fill(id);
  await page.getByLabel(evidenceField).fill(evidence);
  for (const name of buttons) await page.getByRole('button', { name }).click();
  await expect(page.getByRole('region', { name: 'Receipt' })).toContainText('A reader');
}

test('the files that the tutorial prints are those of its example', () => {
  expect(FILES).toHaveLength(2);
  for (const [path, text] of FILES) expect(readFileSync(path, 'utf8')).toBe(text);
});

for (const ending of ENDINGS) {
  test(`the tutorial pays once, when settled ${ending.toLowerCase()}`, async ({ page }) => {
    await waitingForHydration(page);
    const cwd = checkout();
    const ledger = join(cwd, 'examples/tutorial/ledger.jsonl');
    const [first, second] = [openTerminal(cwd), openTerminal(cwd)];
    try {
      for (const section of TUTORIAL.replaceAll('8080', `${await freePort()}`).split(/^#+ /m)) {
        const [heading] = section.split('\n');
        if (ENDINGS.includes(heading) && heading !== ending) continue;
        if (heading === 'In the console') await settleInConsole(page, section);
        if (section.includes('Press Ctrl-C')) {
          expect(readFileSync(ledger, 'utf8').trim().split('\n'), 'payments').toHaveLength(1);
          await first.pressCtrlC();
        }
        // Only an output's first line is compared, since later ones hold a run's id.
        for (const [, commands, shown = ''] of section.matchAll(/```sh\n(.*?)```(?:\n\n```text\n([^\n]*))?/gs)) {
          if (section.includes('In the first terminal'))
            await createAccount(page, /link:\s+(\S+)/.exec(await first.type(commands, /link:\s+\S+\n/))[1]);
          else expect((await second.type(commands)).slice(0, shown.length), commands).toBe(shown);
        }
      }
      expect(existsSync(ledger), 'the ledger was counted, and then removed').toBe(false);
    } finally {
      await Promise.all([first.pressCtrlC(), second.pressCtrlC()]);
    }
  });
}
