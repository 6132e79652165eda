/** Which column of a statement holds what: by a person's choice, or else by the names in its header. */
import type { DecimalMark } from './amounts';
import type { DateOrder } from './times';

export const NEEDED_FIELDS = ['id', 'amount', 'currency', 'time'] as const;
/** `reference` holds a write's key, and `kind` tells payments from other rows. */
export const FIELDS = [...NEEDED_FIELDS, 'reference', 'kind'] as const;
export type Field = (typeof FIELDS)[number];

export const PAYMENT_SIGNS = ['positive', 'negative', 'both'] as const;

/** What a person has said about how to read a statement. */
export interface Reading {
  columns: Partial<Record<Field, string>>;
  decimal?: DecimalMark;
  dates?: DateOrder;
  payments?: (typeof PAYMENT_SIGNS)[number];
  /** The rows to compare, by what their `kind` column holds. */
  kind?: string;
}

export const FORMAT_WORDS = {
  stripe: 'Stripe’s itemized balance change report',
  adyen: 'Adyen’s settlement details report',
  other: 'A table of payments',
} as const;
export type Format = keyof typeof FORMAT_WORDS;

type Column = Field | 'zone' | 'paidAmount' | 'paidCurrency' | 'otherReference';

interface Known {
  /** The names that each column may have, the best first. */
  names: Partial<Record<Column, string[]>>;
  kind?: string;
  /** The kind of a row that takes a refund back. */
  reversal?: string;
}

const KNOWN: Record<Format, Known> = {
  stripe: {
    names: {
      id: ['source_id'],
      amount: ['gross'],
      currency: ['currency'],
      time: ['created_utc', 'created'],
      reference: ['refund_metadata[drydock_key]', 'refund_metadata[idempotency_key]', 'refund_metadata[key]'],
      kind: ['reporting_category'],
      paidAmount: ['customer_facing_amount'],
      paidCurrency: ['customer_facing_currency'],
    },
    kind: 'refund',
    reversal: 'refund_failure',
  },
  adyen: {
    names: {
      id: ['Modification Reference'],
      amount: ['Gross Debit (GC)'],
      currency: ['Gross Currency'],
      time: ['Creation Date'],
      zone: ['TimeZone'],
      reference: ['Modification Merchant Reference'],
      otherReference: ['Merchant Reference'],
      kind: ['Type'],
    },
    kind: 'Refunded',
    reversal: 'RefundedReversed',
  },
  other: {
    names: { id: ['id'], amount: ['amount'], currency: ['currency'], time: ['time'], reference: ['reference'] },
  },
};

export interface Layout extends Omit<Known, 'names'> {
  format: Format;
  header: string[];
  at: Partial<Record<Column, number>>;
  /** Why it cannot be read as it is. */
  problem?: string;
}

/** Spreadsheets and people change the case, spacing and punctuation of names. */
export const plainName = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');

export function layoutOf(header: string[], reading: Reading): Layout {
  const names = header.map(plainName);
  const format = names.includes('balancetransactionid') ? 'stripe' : names.includes('pspreference') ? 'adyen' : 'other';
  const { names: usual, kind, reversal } = KNOWN[format];
  const layout: Layout = { format, header, at: {}, kind: reading.kind ?? kind, reversal };
  const problems: string[] = [];

  for (const column of new Set([...FIELDS, ...(Object.keys(usual) as Column[])])) {
    const chosen = reading.columns[column as Field];
    const name = (chosen ? [chosen] : (usual[column] ?? [])).find((one) => names.includes(plainName(one)));
    if (name === undefined) {
      if (chosen) problems.push(`It has no column named “${chosen}”, which was chosen for ${column}.`);
      continue;
    }
    const exact = header.flatMap((one, at) => (one === name ? at : []));
    const places = exact.length > 0 ? exact : names.flatMap((one, at) => (one === plainName(name) ? at : []));
    if (places.length > 1) problems.push(`It has ${places.length} columns named “${name}”. Rename all but one.`);
    layout.at[column] = places[0];
  }
  // Whoever chooses the amount's column means that one.
  if (reading.columns.amount && plainName(reading.columns.amount) !== 'gross') layout.at.paidAmount = undefined;

  const needed: Field[] = [...NEEDED_FIELDS, ...(layout.kind ? (['kind'] as const) : [])];
  const missing = needed.filter((field) => layout.at[field] === undefined);
  if (format === 'stripe' && missing.includes('id'))
    problems.push(
      'This Stripe report has no source_id column, which holds each refund’s id and is not among the default columns. Download it again with that column.',
    );
  if (missing.length > 0)
    problems.push(
      `Choose the column that holds each payment’s ${new Intl.ListFormat('en-GB').format(missing)} (--map FIELD=COLUMN).`,
    );
  if (layout.at.kind !== undefined && !layout.kind) problems.push('Say which kind of row to compare (--kind).');
  return { ...layout, problem: problems[0] };
}
