/** Fills a store faster than agents could, and with runs of any age. The copies' hash chains do not verify. */

/**
 * Copies `run` for each n from `first` through `last`. In copy n, `text` becomes its own non-digits followed by n, and the
 * last event is at `at + n * every`.
 */
export async function copyRun({ query }, run: string, { first = 1, last, step = 1, text, at, every = 1 }) {
  const copies = `(select md5($1::text || n)::uuid as copy, n, regexp_replace($5, '\\d', '', 'g') || n as own
    from generate_series($2::int, $3::int, $4::int) as n) as copies`;
  const params = [run, first, last, step, text];
  await query(
    `insert into events (run_id, seq, "row", kind, note, call, closes, written_by, failed, starts_path, hash, envelope)
     select copy, seq, "row", kind, note, call, closes, written_by, failed, starts_path, md5(hash || n) || md5(n || hash), replace(replace(envelope, $1, copy::text), $5, own)
     from ${copies}, (select * from events where run_id = $1::text::uuid offset 0) as source order by n, seq`,
    params,
  );
  await query(
    `insert into runs (id, version, state, cause, length, head_hash, started_at, last_at, slot, lease_expires_at, head, name, record, writes, copies, failures, project)
     select copy, version, state, cause, length, head_hash, time, time, floor(time / 250), lease_expires_at, replace(head, $5, own), replace(name, $5, own), record, writes, copies, failures, project
     from runs, ${copies}, lateral (select $6::float8 + n * $7::float8 as time) as placed where id = $1::text::uuid`,
    [...params, at, every],
  );
}
