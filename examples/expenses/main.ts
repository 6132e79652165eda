/** Runs the expense agent once or, given `model`, serves the scripted model for `drydock run` to use. */
import { readFileSync } from 'node:fs';
import { drydockError } from 'drydock';
import { runAgent } from 'drydock/agent';
import { FOLDER, preparePython } from './python';
import { serveModel } from './scripted-model';

preparePython();

if (process.argv[2] === 'model') {
  // Slow enough to kill a run halfway by hand.
  console.log(`export EXPENSES_MODEL_URL=${(await serveModel(1000)).url}`);
} else {
  const scripted = process.env.DEMO_ANTHROPIC_API_KEY ? undefined : await serveModel(100);
  if (scripted) process.env.EXPENSES_MODEL_URL = scripted.url;
  try {
    const input = JSON.parse(readFileSync(`${FOLDER}/input.json`, 'utf8'));
    const { event } = await runAgent({
      agent: `${FOLDER}/agent.toml`,
      input,
      onStart: (run) => console.log(`run ${run}`),
    });
    console.log(event.kind === 'RunCompleted' ? JSON.parse(event.payload.output.text) : `It stopped at ${event.kind}.`);
  } catch (error) {
    console.error(drydockError(error)?.message ?? error);
    process.exitCode = 1;
  } finally {
    scripted?.close();
  }
}
