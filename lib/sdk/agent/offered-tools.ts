/** Tools in the form that the Messages API takes. It refuses a whole request for one name or schema that MCP allows. */
import { valueForm } from '@/lib/json/canonical';
import { sha256 } from '@/lib/json/hash';
import { toJson } from '@/lib/json/print';
import { itemsOf, type Json, member, plainText, stringOf } from '@/lib/json/value';

/** With an output schema, the model answers by calling this. The name is Salvor's, so prompts written for it still fit. */
export const ANSWER_TOOL = 'salvor_answer';

const NAME = /^[\w-]{1,128}$/;
const COMBINERS = ['allOf', 'anyOf', 'oneOf'];

/** By the name that the model calls it. The log keeps a tool's own name. */
export function byOfferedName<Tool extends { name: string }>(tools: readonly Tool[]): Map<string, Tool> {
  const plain = (name: string): string => name.replace(/[^\w-]/g, '_');
  function offered({ name }: Tool): string {
    if (NAME.test(name)) return name;
    const isFree = tools.every((other) => other.name === name || plain(other.name) !== plain(name));
    return isFree && NAME.test(plain(name)) ? plain(name) : `${plain(name).slice(0, 55)}_${sha256(name).slice(0, 8)}`;
  }
  return new Map(tools.map((tool) => [offered(tool), tool]));
}

const membersOf = (value: Json | undefined): [string, Json][] => (value?.type === 'object' ? [...value.members] : []);

interface Fields {
  properties: [string, Json][];
  required: string[];
}

/** Every field that `schema` or one of its forms has, and those that all forms require. */
function fieldsOf(schema: Json | undefined, root: Json, seen: readonly Json[] = []): Fields {
  if (!schema || seen.includes(schema)) return { properties: [], required: [] };
  const within = (part: Json | undefined): Fields => fieldsOf(part, root, [...seen, schema]);
  const path = stringOf(member(schema, '$ref'))?.split('/').slice(1);
  const all = [within(path && member(root, ...path)), ...itemsOf(member(schema, 'allOf')).map(within)];
  const choices = ['anyOf', 'oneOf'].map((combiner) => itemsOf(member(schema, combiner)).map(within));
  const inEvery = (forms: Fields[]): string[] =>
    (forms[0]?.required ?? []).filter((name) => forms.every(({ required }) => required.includes(name)));
  return {
    properties: [
      ...membersOf(member(schema, 'properties')),
      ...[...all, ...choices.flat()].flatMap(({ properties }) => properties),
    ],
    required: [
      ...itemsOf(member(schema, 'required')).map(plainText),
      ...all.flatMap(({ required }) => required),
      ...choices.flatMap(inEvery),
    ],
  };
}

/** A schema that combines forms at its top becomes one object that allows them all. The forms go in the description. */
export function offeredTool(name: string, description: string | undefined, schema: Json): object {
  const own = membersOf(schema);
  const forms = own.filter(([key]) => COMBINERS.includes(key));
  const rest = { ...Object.fromEntries(own.filter(([key]) => !COMBINERS.includes(key))), type: 'object' };
  if (forms.length === 0) return { name, description, input_schema: rest };
  const fields = fieldsOf(schema, schema);
  const properties = new Map<string, unknown>();
  for (const [field] of fields.properties) {
    const shapes = fields.properties.flatMap(([other, shape]) =>
      other === field ? [[valueForm(shape), shape] as const] : [],
    );
    const anyOf = [...new Map(shapes).values()];
    properties.set(field, anyOf.length === 1 ? anyOf[0] : { anyOf });
  }
  return {
    name,
    description: `${description ?? ''}\n\nThe input must also match: ${toJson(new Map(forms)).text}`.trim(),
    input_schema: { ...rest, properties, required: [...new Set(fields.required)] },
  };
}
