import { isIntent } from '@/lib/domain/log/events';
import { endsRun } from '@/lib/domain/log/fold';
import { readReply } from '@/lib/domain/log/model-reply';
import { Client } from './client';
import { DrydockError, hasCode } from './errors';
import { Recorder } from './recorder';
import { runIdForThread } from './run-names';

/** Lets go of a thread that can take no more turns, and says why. */
export async function refuseIfClosed(run: Recorder, thread: string): Promise<void> {
  const { end } = run.tape;
  if (!end || !endsRun(end)) return;
  await run.release();
  const word = end.kind === 'RunAbandoned' ? 'abandoned' : 'finished';
  const message = `Thread ${thread} was ${word}, and takes no more turns. Use a new thread id.`;
  throw new DrydockError(`thread_${word}`, message, { run: run.id });
}

function lastReply({ tape }: Recorder): unknown {
  for (let seq = tape.length - 1; seq > 0; seq--) {
    const event = tape.at(seq);
    const content = event?.kind === 'ModelCallCompleted' ? readReply(event.payload.response).content : undefined;
    if (content) return content;
  }
  return null;
}

/** Closes a thread, with `output` or else the model's last reply. */
export async function finishThread(
  thread: string,
  { client = new Client(), output }: { client?: Client; output?: unknown } = {},
): Promise<{ run: string; seq: number }> {
  const run = await Recorder.open(client, runIdForThread(thread)).catch((error) => {
    throw hasCode(error, 'unknown_run')
      ? new DrydockError('thread_never_invoked', `Thread ${thread} has never been invoked.`)
      : error;
  });
  await refuseIfClosed(run, thread);
  try {
    const { end, length: seq } = run.tape;
    if (end && isIntent(end)) {
      throw new DrydockError(
        'open_intent',
        `Thread ${thread} has a call with no recorded outcome, at seq ${seq - 1}.`,
        { run: run.id, seq: seq - 1 },
      );
    }
    await run.append('RunCompleted', { output: output === undefined ? lastReply(run) : output });
    return { run: run.id, seq };
  } finally {
    await run.release();
  }
}
