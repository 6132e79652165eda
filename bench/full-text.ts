/** Drydock's index beside Postgres's own full-text search, over the same runs: what each costs, and what each finds. */
import { readQuery } from '@/lib/domain/search/search-text';
import { medianTime, rounded, timed } from './measure';
import { FIRST_ORDER } from './search-store';

const BUILD = `create table full_text as
  select run_id, strip(jsonb_to_tsvector('simple', jsonb_agg(envelope::jsonb #> '{event,payload}'), '["string", "numeric"]')) as words
  from events group by run_id`;

/** Drydock finds each of these, as its tests show. */
const WANTED = [
  ['ORD-7781', '7781'],
  ['Café, 50% off', 'cafe'],
  ['请退款给我', '退款'],
  ['ana@example.com', 'example'],
  ['orders/7781.json', '7781'],
];

export async function compareWithFullText({ query }) {
  const builtMs = await timed(async () => {
    for (const step of [BUILD, 'create index on full_text using gin (words)', 'analyze full_text']) await query(step);
  });
  const megabytes = async (table) =>
    Math.round((await query('select pg_total_relation_size($1)', [table]))[0][0] / 1e6);
  const rows = { 'size, MB': { ours: await megabytes('search_chunks'), 'full text': await megabytes('full_text') } };
  const time = async (text, param) => rounded(await medianTime(21, () => query(text, [param])));
  for (const typed of [`ORD-${FIRST_ORDER + 7781}`, 'courier', 'refund', 'courier damaged']) {
    rows[`${typed}, ms`] = {
      ours: await time('select count(*) from search_hits($1, 2500)', readQuery(typed).codes),
      'full text': await time(
        `select count(*) from (select from full_text where words @@ plainto_tsquery('simple', $1) limit 2500) as hit`,
        typed,
      ),
    };
  }
  console.table(rows);
  console.log(`The full-text index was built in ${Math.round(builtMs / 1000)} s.`);
  for (const [text, typed] of WANTED) {
    const [[found]] = await query(`select to_tsvector('simple', $1) @@ plainto_tsquery('simple', $2)`, [text, typed]);
    console.log(`It ${found ? 'finds' : 'misses'} ${text} by ${typed}.`);
  }
}
