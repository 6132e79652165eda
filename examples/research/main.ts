/** `research TOPIC [--auto]` prints a brief. */
import { parseArgs } from 'node:util';
import { createApp } from 'drydock/workflow';
import { offlineSearch, research, researchApp, researchAuto, scriptedAuthor } from './research';

const { values, positionals } = parseArgs({ allowPositionals: true, options: { auto: { type: 'boolean' } } });
const topic = positionals.join(' ');
if (!topic) {
  console.error('Usage: research TOPIC [--auto]');
  process.exit(2);
}

const model = process.env.ANTHROPIC_API_KEY
  ? new (await import('@langchain/anthropic')).ChatAnthropic({ model: 'claude-opus-5' })
  : scriptedAuthor;
const outcome = await createApp(researchApp(offlineSearch, model)).run(values.auto ? researchAuto : research, {
  topic,
});
if (outcome.status === 'completed') process.stdout.write(outcome.output);
else {
  console.error(outcome.status === 'failed' ? outcome.error.message : outcome.reason);
  process.exitCode = 1;
}
