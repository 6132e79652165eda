/** Sorts a text file into a scratch store. Envelopes lose the white space between their tokens, and nothing else. */
import { setImmediate as breathe } from 'node:timers/promises';
import type { Finding } from '@/lib/api/audit/audit-answers';
import { LIMITS } from '@/lib/domain/limits';
import { readFields } from '@/lib/domain/log/envelope';
import { envelopeFrame } from '@/lib/domain/log/event-schema';
import { isRefusal, Refusal } from '@/lib/domain/refusal';
import { JsonError, parseJson } from '@/lib/json/parse';
import { verifyBundle } from '@/lib/server/features/audit/verify-bundle';
import { BUNDLE_FORMAT, readBundle } from '@/lib/server/ledger/integrity/bundle-format';
import { readChunks } from '@/lib/server/platform/lines';
import { openSqlite, type Source, sourceOver } from './source';

const SCRATCH = `
  pragma journal_mode = off; pragma synchronous = off;
  create table events (run_id, seq, envelope, row_hash, prev_hash, primary key (run_id, seq));
  create table chain_heads (run_id primary key, chain_len, head_hash);
  begin`;

const INSERT = `insert into events values (?, ?, ?, ?, null)
  on conflict do update set row_hash = row_hash where envelope = excluded.envelope`;

const RUN_ID = /^\{\s*"run_id"\s*:\s*"([0-9a-f-]{36})"/i;

function notALog(why: string): Refusal {
  return new Refusal('bad_request', `The file is not a Salvor store, a history, JSON Lines or a bundle: ${why}`);
}

/** The objects of a file that holds them one after another or in arrays, each with the line that it starts on. */
async function* objectsIn(path: string): AsyncGenerator<{ text: string; line: number }> {
  let [depth, line, startLine] = [0, 1, 1];
  let [quoted, escaped, inArray] = [false, false, false];
  let text = '';
  for await (const chunk of readChunks(path)) {
    let from = 0;
    for (let at = 0; at < chunk.length; at++) {
      const char = chunk[at] as string;
      if (char === '\n') line++;
      if (quoted) {
        quoted = escaped || char !== '"';
        escaped = !escaped && char === '\\';
      } else if (char === '{') {
        if (depth++ === 0) [from, startLine] = [at, line];
      } else if (depth === 0) {
        if (char === (inArray ? ']' : '[')) inArray = !inArray;
        else if (!(inArray ? ', \t\r\n' : ' \t\r\n').includes(char)) throw notALog(`line ${line} is not an event.`);
      } else if (char === '"') quoted = true;
      else if (char === '}' && --depth === 0) {
        yield { text: text + chunk.slice(from, at + 1), line: startLine };
        text = '';
      }
    }
    if (depth > 0) text += chunk.slice(from);
    if (text.length > LIMITS.importedEvent.bytes) {
      throw new Refusal(
        'payload_too_large',
        `The event at line ${startLine} is over the limit of ${LIMITS.importedEvent.bytes} bytes.`,
      );
    }
  }
  if (depth > 0 || inArray) throw notALog(`it is cut short, after line ${startLine}.`);
}

async function isBundle(path: string): Promise<boolean> {
  for await (const { text } of objectsIn(path)) return text.slice(0, 100).includes(BUNDLE_FORMAT);
  throw notALog('it holds no events.');
}

export async function openText(path: string, scratchPath: string): Promise<Source> {
  const bundle = await isBundle(path);
  const db = openSqlite(scratchPath);
  db.exec(SCRATCH);
  const insert = db.prepare(INSERT);
  const failed = new Map<string | undefined, Finding>();
  let erased = 0;

  async function sortEnvelopes(): Promise<void> {
    for await (const { text, line } of objectsIn(path)) {
      try {
        const value = parseJson(text, undefined, LIMITS.importedEvent.values);
        const { run_id: runId, seq } = readFields(envelopeFrame, value, 'it');
        if (insert.run([runId, seq, value.text, null]).changes === 0) {
          failed.set(runId, { runId, seq, problem: 'the file holds two different events here' });
        }
      } catch (error) {
        if (!(error instanceof JsonError) && !isRefusal(error)) throw error;
        const problem =
          error instanceof JsonError
            ? `the event at line ${line} is not JSON: ${error.message}`
            : `at line ${line}, ${error.message}`;
        const runId = RUN_ID.exec(text)?.[1]?.toLowerCase();
        // Leaving out a line of an unknown run could cut a write from that run's end.
        if (!runId) throw notALog(`${problem}.`);
        if (!failed.has(runId)) failed.set(runId, { runId, problem });
      }
    }
  }

  async function sortBundle(): Promise<void> {
    await verifyBundle(path, {}, (finding) => void (failed.has(finding.runId) || failed.set(finding.runId, finding)));
    let runId: string | undefined;
    for await (const lines of readBundle(path)) {
      for (const { line } of lines) {
        if (line?.type === 'run') {
          runId = line.erased ? undefined : line.id;
          if (line.erased) erased++;
          else db.run('insert or ignore into chain_heads values (?, ?, ?)', [line.id, line.length, line.head]);
        } else if (line?.type === 'event' && runId) {
          insert.run([runId, line.seq, line.envelope, line.hash]);
          if (line.masked) failed.set(runId, { runId, problem: 'it is masked in this bundle. Export it revealed' });
        }
      }
      await breathe();
    }
  }

  try {
    await (bundle ? sortBundle() : sortEnvelopes()).finally(() => insert.finalize());
    for (const id of failed.keys()) {
      for (const table of ['events', 'chain_heads']) db.run(`delete from ${table} where run_id = ?`, id ?? '');
    }
    db.exec('commit');
    return {
      ...sourceOver(db, bundle ? 'Drydock bundle' : 'JSON events', bundle),
      mayHoldWrites: bundle,
      failed: [...failed.values()],
      erased,
    };
  } catch (error) {
    db.close();
    throw error;
  }
}
