/** `research TOPIC [--auto]` prints a brief, and `research --telegram` serves briefs as a bot. */
import { parseArgs } from 'node:util';
import { createApp } from 'drydock/workflow';
import { offlineSearch, research, researchApp, researchAuto, scriptedAuthor } from './research';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { auto: { type: 'boolean' }, telegram: { type: 'boolean' } },
});
const topic = positionals.join(' ');
if (!topic && !values.telegram) {
  console.error('Usage: research (TOPIC [--auto] | --telegram)');
  process.exit(2);
}

const claude = process.env.ANTHROPIC_API_KEY
  ? new (await import('@langchain/anthropic')).ChatAnthropic({ model: 'claude-opus-5' })
  : undefined;
const app = createApp(researchApp(offlineSearch, claude ?? scriptedAuthor));

if (values.telegram) await (await import('./telegram')).serveTelegram(app, claude);
else {
  const outcome = await app.run(values.auto ? researchAuto : research, { topic });
  if (outcome.status === 'completed') process.stdout.write(outcome.output);
  else {
    console.error(outcome.status === 'failed' ? outcome.error.message : outcome.reason);
    process.exitCode = 1;
  }
}
