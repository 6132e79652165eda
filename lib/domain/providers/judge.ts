/** What the provider's records show of one write. Only one done record that agrees in every way shows that it went through. */
import type { Problem } from '@/lib/domain/refusal';
import { amountText } from '@/lib/domain/tools/money';
import type { MoneyTable } from '@/lib/domain/tools/tool';
import { compareNumbers } from '@/lib/json/number';
import { pathWords } from '@/lib/json/path';
import { type Json, member, plainText } from '@/lib/json/value';
import type { LookupFinding } from './findings';
import type { ProviderRecord } from './read-reply';

export interface Judgement {
  finding: LookupFinding;
  why: string;
  output?: Json;
}

export interface Expectation {
  input: Json;
  money: MoneyTable | undefined;
  /** The `require_equal` fields in which an output differs, and where it breaks its schema. */
  mismatches(output: Json): Problem[];
  schemaProblems(output: Json): Problem[];
  /** The provider has had time enough to show a write that it took. */
  hasWaited: boolean;
}

function hasOtherMoney({ input, money }: Expectation, output: Json, record: Json): boolean {
  const differs = (field: string, same: (left: Json, right: Json) => boolean): boolean => {
    const [left, right] = [member(input, field), member(output, field)];
    return !!left && !!right && !same(left, right);
  };
  function sameAmount(...values: Json[]): boolean {
    const [left, right] = values.map(amountText);
    return left !== undefined && right !== undefined && compareNumbers(left, right) === 0;
  }
  const currency = member(output, money?.currency_field ?? 'currency') ?? member(record, 'currency');
  const asked = money?.currency_field ? member(input, money.currency_field) : undefined;
  const expected = asked ? plainText(asked) : money?.currency;
  const otherCurrency = !!currency && !!expected && plainText(currency).toUpperCase() !== expected.toUpperCase();
  return otherCurrency || (money?.fields ?? []).some((field) => differs(field, sameAmount));
}

export function judge(records: readonly ProviderRecord[], expected: Expectation): Judgement {
  const live = records.filter(({ status }) => status !== 'failed');
  if (live.length > 1)
    return { finding: 'differs', why: `The provider has ${live.length} records for this one write.` };
  const [only] = live;
  if (!only) {
    const said = records.length > 0 ? 'The provider’s record says that it failed' : 'The provider has no record of it';
    return expected.hasWaited
      ? { finding: 'not_found', why: `${said}.` }
      : { finding: 'pending', why: `${said}, but it is too soon to rely on that.` };
  }
  const { output, record } = only;
  if (!output) return { finding: 'pending', why: 'The provider has a record, which is neither done nor failed.' };
  if (hasOtherMoney(expected, output, record))
    return { finding: 'differs', why: 'The provider’s record has another amount or currency.', output };
  const [unfit] = expected.schemaProblems(output);
  if (unfit)
    return {
      finding: 'cannot_tell',
      why: `The provider’s record does not fit the tool’s result: ${pathWords(unfit.path) || 'it'} ${unfit.message}.`,
    };
  const [other] = expected.mismatches(output);
  if (other) return { finding: 'differs', why: `The provider’s record has another ${pathWords(other.path)}.`, output };
  return {
    finding: 'found',
    why: 'The provider has one record of it, which agrees with what the agent asked for.',
    output,
  };
}
