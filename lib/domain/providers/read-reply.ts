/** From a lookup's declaration to its address, and from the provider's answer to the records that are about one write. */

import type { LookupTable } from '@/lib/domain/tools/lookup';
import { fillTemplate } from '@/lib/domain/tools/provider-templates';
import { sameValue } from '@/lib/json/canonical';
import { toJson } from '@/lib/json/print';
import { type Json, member, plainText } from '@/lib/json/value';

/** Nothing can be concluded. Its message is shown to people, and so holds nothing of the answer or of the environment. */
export class CannotTell extends Error {
  constructor(
    message: string,
    /** How long the provider asked to be left alone. */
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

export interface Asked {
  input: Json;
  key: string | null;
}

export interface ProviderRecord {
  status: 'done' | 'failed' | 'pending';
  record: Json;
  /** What the tool would have returned. Only a done record has it. */
  output?: Json;
}

/** An empty filter could match everyone's records, so a field that the write lacks ends the lookup. */
function fill(template: string, { input, key }: Asked, encode: (text: string) => string): string {
  return fillTemplate(template, input, key, (text, field) => {
    if (!text) throw new CannotTell(`This write has no ${field} to look it up by.`);
    return encode(text);
  });
}

export function addressOf(url: string, asked: Asked): string {
  return fill(url, asked, (text) => {
    // No escape keeps these from being read as a step up the path.
    if (/^\.\.?$/.test(text)) throw new CannotTell('A value of this write cannot be part of an address.');
    return encodeURIComponent(text.toWellFormed());
  });
}

/** A key with a dot in it comes before a path, and a number picks an item. */
function valueAt(value: Json | undefined, path: string): Json | undefined {
  const step = (from: Json | undefined, key: string): Json | undefined =>
    from?.type === 'array' ? from.items[Number(key)] : member(from, key);
  return member(value, path) ?? path.split('.').reduce(step, value);
}

const FURTHER_PAGE = [
  'has_more',
  'hasMore',
  'hasNext',
  'next',
  'next_page',
  'nextPage',
  'next_cursor',
  'nextCursor',
  'cursor',
  'next_page_token',
  'nextPageToken',
  'links.next',
  '_links.next',
  'paging.next',
  'pagination.next',
  'meta.next_cursor',
  'meta.cursors.after',
];

const meets = (record: Json, rule: LookupTable['done_when'] = {}): boolean[] =>
  Object.entries(rule).map(([path, allowed]) =>
    allowed.some((value) => sameValue(value, valueAt(record, path) ?? toJson(null))),
  );

function outputOf(record: Json, paths: LookupTable['output']): Json {
  if (!paths) return record;
  const fields = Object.entries(paths).map(([field, path]): [string, Json] => {
    const value = valueAt(record, path);
    if (!value) throw new CannotTell(`The provider’s record has no ${path}.`);
    return [field, value];
  });
  return toJson(new Map(fields));
}

export function recordsIn(answer: Json, table: LookupTable, asked: Asked): ProviderRecord[] {
  const listed = table.records === undefined ? answer : valueAt(answer, table.records);
  if (table.records !== undefined && listed?.type !== 'array')
    throw new CannotTell(`The answer has no list at ${table.records}.`);
  const all = listed?.type === 'array' ? listed.items : [answer];
  if (all.some((record) => record.type !== 'object' || record.members.size === 0))
    throw new CannotTell('The answer is not a record, or a list of them.');
  const isSet = (path: string): boolean => !['null', 'false', '""', undefined].includes(valueAt(answer, path)?.text);
  if (listed?.type === 'array' && (table.more ? [table.more] : FURTHER_PAGE).some(isSet))
    throw new CannotTell('The answer has a further page, which was not read.');

  const wanted = Object.entries(table.where).map(([path, template]) => [path, fill(template, asked, String)] as const);
  const lacking = wanted.find(([path]) => all.length > 0 && !all.some((record) => valueAt(record, path)));
  if (lacking) throw new CannotTell(`The provider has records, and none of them has ${lacking[0]}.`);
  const own = all.filter((record) =>
    wanted.every(([path, text]) => plainText(valueAt(record, path) ?? toJson('')) === text),
  );
  return own.map((record) => {
    if (meets(record, table.failed_when).some(Boolean)) return { status: 'failed', record };
    if (!meets(record, table.done_when).every(Boolean)) return { status: 'pending', record };
    return { status: 'done', record, output: outputOf(record, table.output) };
  });
}
