/** A tool call in business terms, from its declaration's `[console]` table when it has one. */

import { ERASED } from '@/lib/domain/log/event-content';
import { humanize } from '@/lib/domain/text';
import { clip } from '@/lib/json/clip';
import { type Json, member, plainText, stringOf } from '@/lib/json/value';
import { denominationOf, type Money, moneyOf, stakeOf } from './money';
import type { ConsoleTable } from './tool';

export interface CallWords {
  /** "$2,400.00 refund for ORD-4400", or without a table "Refund large: ORD-4400, amount cents 240000". */
  summary: string;
  /** The money at stake. */
  money?: Money;
}

export const PLACEHOLDER = /\{([^{}]+)\}/g;
const LONGEST_VALUE = 60;
const LONGEST_SUMMARY = 200;

/** The fields that a `summary` or a `link` names. */
export const templateFields = (template = ''): string[] =>
  Array.from(template.matchAll(PLACEHOLDER), ([, field]) => field as string);

/** The field of an input that `{a.b}` names. */
export const fieldOf = (input: Json, path: string): Json | undefined =>
  member(input, path) ?? member(input, ...path.split('.'));

function plainSummary(tool: string, input: Json, show: (field: string, value: Json) => string): string {
  const parts: string[] = [];
  for (const [field, value] of input.type === 'object' ? input.members : []) {
    if (parts.length === 4) break;
    if (value.type === 'object' || value.type === 'null') continue;
    const shown = show(field, value);
    parts.push(value.type !== 'string' && shown === value.text ? `${humanize(field).toLowerCase()} ${shown}` : shown);
  }
  return parts.length > 0 ? `${humanize(tool)}: ${parts.join(', ')}` : humanize(tool);
}

export function callWords(tool: string, input: Json, table: ConsoleTable | undefined): CallWords {
  if (stringOf(input) === ERASED) return { summary: `${humanize(tool)} ${ERASED}` };
  const denomination = denominationOf(table?.money, input);
  const show = (field: string, value: Json | undefined): string => {
    const money = table?.money?.fields.includes(field) ? moneyOf(value, denomination) : undefined;
    return money?.text ?? (value ? clip(plainText(value), LONGEST_VALUE) : '(not given)');
  };
  const summary = table?.summary?.replace(PLACEHOLDER, (_, field) => show(field, fieldOf(input, field)));
  return {
    summary: clip(summary ?? plainSummary(tool, input, show), LONGEST_SUMMARY),
    money: moneyOf(stakeOf(table?.money, input), denomination),
  };
}
