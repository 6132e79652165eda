/**
 * What makes two calls the same write. A model rewords free text from one try to the next, so a write is known by the
 * fields that its declaration names, and by its whole input only if the declaration names none.
 */
import { DEFAULT_PROJECT } from '@/lib/domain/access/projects';
import { amountText, denominationOf } from '@/lib/domain/tools/money';
import type { ToolDeclaration } from '@/lib/domain/tools/tool';
import { valueForm } from '@/lib/json/canonical';
import { fingerprint } from '@/lib/json/hash';
import { exactValue } from '@/lib/json/number';
import { toJson } from '@/lib/json/print';
import { type Json, member } from '@/lib/json/value';

export type IdentityRules = Pick<
  ToolDeclaration,
  'name' | 'effect' | 'on_repeat' | 'identity' | 'idempotency_key' | 'require_equal' | 'console'
>;

/** Digests only, so none of it is personal. */
export interface Identity {
  identity: string;
  /**
   * `fields` are those of `identity` or of a key. `subject` is the subject with its amount. `input` is the whole input,
   * which is all there is to go by when nothing is declared, and means nothing outside the run's own family.
   */
  identifiedBy: 'fields' | 'subject' | 'input';
  /** Of what must also be equal before one write's result can stand for another: amounts and `require_equal` fields. */
  terms: string;
  subject?: string;
  /** Of a key that an agent file takes from the input. It holds across all runs. */
  sharedKey?: string;
  /** Of the rules that these digests were made by. When the rules change, the digests are made again. */
  basis: string;
}

const digestOf = (...parts: unknown[]): string => fingerprint(JSON.stringify(parts));

function fieldOf(input: Json, path: string): Json | undefined {
  const value = member(input, path) ?? member(input, ...path.split('.'));
  return value?.type === 'null' ? undefined : value;
}

/** A model may send the id 1042 as a number on one try and as a string on the next. */
function idForm(value: Json | undefined): string | null {
  if (value?.type !== 'string') return value ? valueForm(value) : null;
  const text = value.value.trim();
  return /^[1-9]\d*$/.test(text) ? exactValue(text) : JSON.stringify(text);
}

/** The `subject` of a write whose subject field holds this text. */
export const subjectNamed = (text: string): string => digestOf(idForm(toJson(text)));

function amountForm(value: Json | undefined): string | null {
  const amount = amountText(value);
  return amount === undefined ? idForm(value) : exactValue(amount);
}

/** Every number in a value, by where it stands, whatever the order of keys. */
function numbersIn(value: Json, path = ''): string[] {
  if (value.type === 'object')
    return [...value.members].flatMap(([key, item]) => numbersIn(item, `${path}.${key}`)).sort();
  if (value.type === 'array') return value.items.flatMap((item, at) => numbersIn(item, `${path}.${at}`));
  return amountText(value) === undefined ? [] : [`${path}=${amountForm(value)}`];
}

/**
 * With no money declared, any number could be the amount. That is not asked of a tool which is safe to repeat, since it
 * moves none.
 */
function amountsOf({ effect, on_repeat, console: table }: IdentityRules, input: Json): unknown[] {
  if (!table?.money) return effect === 'write' && on_repeat === 'hold' ? numbersIn(input) : [];
  const amounts = table.money.fields.flatMap((field) => amountForm(fieldOf(input, field)) ?? []);
  return [...amounts, denominationOf(table.money, input)?.currency];
}

function namedFields({ identity, idempotency_key }: IdentityRules): string[] {
  return identity.length > 0 ? identity : idempotency_key;
}

export function basisOf(rules: IdentityRules): string {
  const { subject, money } = rules.console ?? {};
  return digestOf(
    namedFields(rules),
    rules.require_equal,
    rules.effect,
    rules.on_repeat,
    subject,
    money?.fields,
    money?.currency,
    money?.currency_field,
  );
}

/** Whether the input has every field that these rules would know it by. After a field is renamed, older inputs do not. */
export function fitsRules(rules: IdentityRules, input: Json): boolean {
  const { subject, money } = rules.console ?? {};
  const has = (field: string): boolean => fieldOf(input, field) !== undefined;
  return [...namedFields(rules), ...(subject ? [subject] : [])].every(has) && (!money || money.fields.some(has));
}

/** No identity is shared between projects, and one that is not declared is shared only by the runs of one `lineage`. */
export function identify(
  rules: IdentityRules,
  input: Json,
  { project, lineage }: { project: string; lineage: string },
  agentKey?: string,
): Identity {
  const { name, console: table } = rules;
  const formOf = (field: string): string | null =>
    (table?.money?.fields.includes(field) ? amountForm : idForm)(fieldOf(input, field));
  const fields = namedFields(rules).map(formOf);
  const subject = table?.subject === undefined ? null : formOf(table.subject);
  const amounts = amountsOf(rules, input);

  function identified(): [Identity['identifiedBy'], unknown[]] {
    if (fields.some((value) => value !== null)) return ['fields', fields];
    if (agentKey !== undefined) return ['fields', [{ agentKey }]];
    if (subject === null) return ['input', [{ lineage }, valueForm(input)]];
    // Two different emails to one customer share a subject, so without an amount the rest of the input counts too.
    return ['subject', [subject, ...(table?.money ? amounts : [valueForm(input)])]];
  }

  const [identifiedBy, values] = identified();
  const apart = project === DEFAULT_PROJECT ? [] : [{ project }];
  const key = `${name}:${agentKey}`;
  return {
    identity: digestOf(...apart, name, ...values),
    identifiedBy,
    terms: digestOf(amounts, rules.require_equal.map(formOf)),
    subject: subject === null ? undefined : digestOf(subject),
    sharedKey:
      agentKey === undefined ? undefined : fingerprint(JSON.stringify(apart.length > 0 ? [project, key] : key)),
    basis: basisOf(rules),
  };
}

/** The fields that a write of this tool is known by, for showing to people. With none, its whole input counts. */
export function identityFields(rules: IdentityRules): string[] {
  const { subject, money } = rules.console ?? {};
  const bySubject = subject && money ? [subject, ...money.fields, money.currency_field ?? []].flat() : [];
  return namedFields(rules).length > 0 ? namedFields(rules) : bySubject;
}
