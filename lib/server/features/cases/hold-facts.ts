/** A held write as the person who decides about it sees it: why it was held, and the write that it resembles. */
import type { HoldFacts } from '@/lib/api/cases/case-answers';
import type { Hold } from '@/lib/domain/log/event-note';
import { humanize } from '@/lib/domain/text';
import type { Tool } from '@/lib/domain/tools/compiled-tool';
import { denominationOf, moneyOf } from '@/lib/domain/tools/money';
import { identityFields } from '@/lib/domain/writes/identity';
import type { Write } from '@/lib/domain/writes/write';
import { sameValue } from '@/lib/json/canonical';
import { clip } from '@/lib/json/clip';
import { type Json, member, plainText } from '@/lib/json/value';
import { showPayload } from '@/lib/server/visibility/payloads';
import { type Reader, shownEvents } from '@/lib/server/visibility/shown-events';
import { describeWrite } from './describe-writes';
import { lookalikesOf } from './lookalikes';

type Resembled = NonNullable<HoldFacts['resembles']>;

const MOST_FIELDS = 30;
const LONGEST_VALUE = 500;

const membersOf = (input: Json): ReadonlyMap<string, Json> =>
  input.type === 'object' ? input.members : new Map([['input', input]]);

/** Both inputs are as their reader sees them, so two masked values never differ. */
function compareFields(held: Json, other: Json, tool: Tool | undefined): Resembled['fields'] {
  const table = tool?.console;
  const identity = tool ? identityFields(tool) : [];
  const shown = (input: Json, field: string): string | undefined => {
    const value = membersOf(input).get(field);
    const money = table?.money?.fields.includes(field) ? moneyOf(value, denominationOf(table.money, input)) : undefined;
    return money?.text ?? (value && clip(plainText(value), LONGEST_VALUE));
  };
  const fields = [...new Set([...membersOf(held).keys(), ...membersOf(other).keys()])].map((field) => {
    const [left, right] = [membersOf(held).get(field), membersOf(other).get(field)];
    const differs = !left || !right || !sameValue(left, right);
    const name = table?.money?.fields.includes(field) ? 'Amount' : humanize(field);
    const identifies = identity.includes(field) || name === 'Amount';
    return { name, held: shown(held, field), other: shown(other, field), differs, identifies };
  });
  const weight = ({ identifies, differs }: Resembled['fields'][number]): number => 2 * +identifies + +differs;
  return fields.sort((a, b) => weight(b) - weight(a)).slice(0, MOST_FIELDS);
}

async function describeResembled(reader: Reader, held: Write, write: Write): Promise<Resembled | undefined> {
  const { runId, seq, outcome } = write;
  const description = await describeWrite(reader, write);
  const shown = await shownEvents(reader, [held, write, { runId, seq: seq + 1 }]);
  const [asked, intent, closing] = shown.map(({ envelope }) => envelope.event);
  if (!description || asked?.kind !== 'ToolCallRequested' || intent?.kind !== 'ToolCallRequested') return undefined;
  const { tool, input } = intent.payload;
  const declared = await reader.tools.ofIntent(tool, { toolVersion: write.toolVersion }, input);
  const erased = member(shown[1]?.json, 'erased') !== undefined;
  const output =
    outcome === 'done' && !erased && closing?.kind === 'ToolCallCompleted' ? closing.payload.output : undefined;
  return {
    ...description,
    outcome,
    erased,
    fields: erased ? [] : compareFields(asked.payload.input, input, declared),
    output: output && showPayload(output, { runId, seq: seq + 1, field: 'output' }),
    corrected: description.correction !== undefined,
  };
}

export async function holdFacts(reader: Reader, write: Write, hold: Hold): Promise<HoldFacts> {
  const { resembled } = await lookalikesOf(reader.database, write, hold);
  return {
    reason: hold.reason,
    waiting: write.outcome === 'held',
    released: write.outcome === 'released',
    resembles: resembled && (await describeResembled(reader, write, resembled)),
  };
}
