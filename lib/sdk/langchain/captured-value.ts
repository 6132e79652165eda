/** Any value as JSON that is equal for equal values. What had to be left out is marked, and so never matches. */
import { BaseMessage } from '@langchain/core/messages';
import { BasePromptValue, StringPromptValue } from '@langchain/core/prompt_values';
import { SEARCHED, TRUNCATED } from '@/lib/domain/runs/graph/atoms';
import { canonicalJson } from '@/lib/json/canonical';
import { headOf } from '@/lib/json/clip';
import { toJson } from '@/lib/json/print';
import type { Json } from '@/lib/json/value';

const DEEPEST = 30;
const MESSAGE_FIELDS = [
  'name',
  'additional_kwargs',
  'tool_calls',
  'invalid_tool_calls',
  'tool_call_id',
  'artifact',
  'status',
] as const;

const isEmpty = (value: unknown): boolean =>
  value == null || value === '' || (typeof value === 'object' && Object.keys(value).length === 0);

function sorted<Item>(items: Item[], keyOf: (item: Item) => unknown): Item[] {
  const keyed = items.map((item) => ({ item, key: Buffer.from(canonicalJson(toJson(keyOf(item)))) }));
  return keyed.sort((a, b) => Buffer.compare(a.key, b.key)).map(({ item }) => item);
}

/** Ids, usage and a provider's metadata differ between equal messages. */
function fieldsOf(value: object): [string, unknown][] {
  if (!BaseMessage.isInstance(value)) return Object.entries(value);
  const rest = MESSAGE_FIELDS.map((name): [string, unknown] => [
    name,
    (value as unknown as Record<string, unknown>)[name],
  ]);
  return [['type', value.type], ['content', value.content], ...rest.filter(([, field]) => !isEmpty(field))];
}

/** `budget` bounds the work, which a value that shares its parts could otherwise make exponential. */
function normalised(value: unknown, above: readonly object[], budget: { left: number }): unknown {
  budget.left--;
  if (typeof value === 'number' && !Number.isFinite(value))
    return { __float__: Number.isNaN(value) ? 'nan' : value > 0 ? 'inf' : '-inf' };
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'function' || typeof value === 'symbol') return { __type__: typeof value, [TRUNCATED]: true };
  if (typeof value !== 'object' || value === null) return value ?? null;

  const __type__ = value.constructor?.name ?? 'Object';
  if (above.includes(value)) return { __type__, __cycle__: true, [TRUNCATED]: true };
  if (above.length >= DEEPEST || budget.left < 0) return { __type__, [TRUNCATED]: true };
  const within = [...above, value];
  const inner = (item: unknown): unknown => normalised(item, within, budget);

  if (value instanceof Date || value instanceof URL) return value.toJSON();
  if (value instanceof Uint8Array) return { __bytes_b64__: Buffer.from(value).toString('base64') };
  if (Array.isArray(value)) return Array.from(value, inner);
  if (value instanceof Set) return sorted([...value].map(inner), (item) => item);
  if (value instanceof StringPromptValue) return value.value;
  if (value instanceof BasePromptValue) return inner(value.toChatMessages());
  // A model or a tool that is passed as a value may hold a key.
  if ('lc_serializable' in value && !BaseMessage.isInstance(value)) return { __type__, [TRUNCATED]: true };
  if (value instanceof Map && [...value.keys()].some((key) => typeof key !== 'string'))
    return {
      __mapping__: sorted(
        [...value].map((pair) => pair.map(inner)),
        ([key]) => key,
      ),
    };
  const fields = value instanceof Map ? [...value] : fieldsOf(value);
  return new Map(fields.flatMap(([key, item]) => (item === undefined ? [] : [[key, inner(item)] as const])));
}

export function capturedValue(value: unknown): Json {
  try {
    const json = toJson(normalised(value, [], { left: SEARCHED }));
    return json.text.length <= SEARCHED
      ? json
      : toJson({ [TRUNCATED]: true, start: headOf(json.text, 2000).replace(/\w+$/, '') });
  } catch {
    // A getter threw. The step stays, without its value.
    return toJson({ __type__: 'unreadable', [TRUNCATED]: true });
  }
}
