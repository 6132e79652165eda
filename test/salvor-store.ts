/** Logs as Salvor writes them, and its SQLite store. */
import { createHash, randomUUID } from 'node:crypto';
import { copyFileSync } from 'node:fs';
import sqlite from 'node-sqlite3-wasm';
import { LANGCHAIN_AGENT } from '@/lib/domain/log/events';

export function salvorLog(name: string, id: string = randomUUID()) {
  const envelopes: string[] = [];
  const log = {
    id,
    envelopes,
    add(kind, payload) {
      const seq = envelopes.length;
      const recorded_at = `2026-08-30T12:00:00.${String(seq).padStart(8, '0')}1Z`;
      envelopes.push(JSON.stringify({ run_id: id, seq, schema_version: 1, recorded_at, event: { kind, payload } }));
      return log;
    },
    model(request_hash, answer?, messages?) {
      const seq = envelopes.length;
      const response = {
        type: 'ai',
        data: { content: answer ?? '', tool_calls: answer ? [] : [{ name: 'tool', args: {} }] },
      };
      log.add('ModelCallRequested', {
        seq,
        request_hash,
        request_body: messages && { messages },
        performed_by: 'client',
      });
      return log.add('ModelCallCompleted', { seq, response, usage: { input_tokens: 9, output_tokens: 1 } });
    },
    /** With no output, the write stays open. */
    write(tool, input, output?, { key = `sha256:${id}/${envelopes.length}`, ...more } = {} as Record<string, string>) {
      const seq = envelopes.length;
      log.add('ToolCallRequested', { seq, tool, input, effect: 'write', idempotency_key: key, performed_by: 'client' });
      return output ? log.add('ToolCallCompleted', { seq, output, ...more }) : log;
    },
  };
  return log.add('RunStarted', { agent_def_hash: LANGCHAIN_AGENT, input: { thread_id: name }, driven_by: 'client' });
}

export function chainOf({ id, envelopes }) {
  let hash = '0'.repeat(64);
  return envelopes.map((envelope, seq) => {
    hash = createHash('sha256').update(`salvor.chain.v1\n${hash}\n${id}\n${seq}\n${envelope}`).digest('hex');
    return hash;
  });
}

/** With `wal`, the store is left as a running server's is: its events are only in the `-wal` file. */
export function writeSalvorStore(
  path: string,
  logs: Iterable<{ id; envelopes }>,
  { schema = 3, wal = false, sql = '' } = {},
) {
  const db = new sqlite.Database(wal ? `${path}.live` : path);
  if (wal) db.exec('pragma locking_mode = exclusive; pragma journal_mode = wal');
  db.exec(`begin; create table events (run_id text, seq integer, recorded_at integer, envelope text,
    ${schema > 1 ? 'chain_idx integer, prev_hash text, row_hash text,' : ''} primary key (run_id, seq))`);
  if (schema > 1) {
    db.exec(`create table chain_heads (run_id text primary key, chain_len integer, head_hash text);
      create table store_meta (key text, value text); insert into store_meta values ('schema_version', '${schema}')`);
  }
  const insert = db.prepare(`insert into events values (?, ?, 0, ?${schema > 1 ? ', ?, ?, ?' : ''})`);
  for (const log of logs) {
    const hashes = chainOf(log);
    for (const [seq, envelope] of log.envelopes.entries()) {
      insert.run([log.id, seq, envelope, ...(schema > 1 ? [seq, hashes[seq - 1] ?? '0'.repeat(64), hashes[seq]] : [])]);
    }
    if (schema > 1) db.run('insert into chain_heads values (?, ?, ?)', [log.id, hashes.length, hashes.at(-1)]);
  }
  insert.finalize();
  db.exec(`${sql}; commit`);
  if (wal) for (const suffix of ['', '-wal']) copyFileSync(`${path}.live${suffix}`, path + suffix);
  db.close();
  return path;
}
