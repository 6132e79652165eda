/** Strict JSON text to `Json`, losing nothing but white space. */
import { printParseErrorCode, visit } from 'jsonc-parser';
import { JSON_TYPE, type Json } from './value';

/** Text that is not JSON, or is nested too deeply. */
export class JsonError extends Error {
  override readonly name = 'JsonError';
}

/** Deep enough for any stored envelope, and shallow enough that code may recurse over any `Json`. */
const DEEPEST = 256;

interface OpenContainer {
  text: string;
  empty: boolean;
  key: string;
  members: Map<string, Json> | undefined;
  items: Json[] | undefined;
  repeatedKeys: string[] | undefined;
}

function literal(value: unknown, text: string): Json {
  if (typeof value === 'string') return { [JSON_TYPE]: true, type: 'string', text, value };
  if (typeof value === 'boolean') return { [JSON_TYPE]: true, type: 'boolean', text, value };
  return { [JSON_TYPE]: true, type: value === null ? 'null' : 'number', text };
}

function closed({ text, members, items = [], repeatedKeys }: OpenContainer): Json {
  return members
    ? { [JSON_TYPE]: true, type: 'object', text: `{${text}}`, members, repeatedKeys }
    : { [JSON_TYPE]: true, type: 'array', text: `[${text}]`, items };
}

export function parseJson(source: string, maxDepth = DEEPEST): Json {
  const open: OpenContainer[] = [];
  let root: Json | undefined;

  const begin = (members?: Map<string, Json>, items?: Json[]): void => {
    if (open.length === maxDepth) throw new JsonError(`it is nested more than ${maxDepth} levels deep`);
    open.push({ text: '', empty: true, key: '', members, items, repeatedKeys: undefined });
  };
  const add = (value: Json): void => {
    const parent = open[open.length - 1];
    if (!parent) {
      root = value;
      return;
    }
    parent.text += parent.items && !parent.empty ? `,${value.text}` : value.text;
    parent.empty = false;
    parent.items?.push(value);
    parent.members?.set(parent.key, value);
  };
  const end = (): void => add(closed(open.pop() as OpenContainer));

  visit(
    source,
    {
      onObjectBegin: () => begin(new Map()),
      onArrayBegin: () => begin(undefined, []),
      onObjectEnd: end,
      onArrayEnd: end,
      onObjectProperty(key, offset, length) {
        const parent = open[open.length - 1] as OpenContainer;
        if (parent.members?.has(key)) {
          parent.repeatedKeys ??= [];
          parent.repeatedKeys.push(key);
        }
        parent.key = key;
        parent.text += `${parent.empty ? '' : ','}${source.slice(offset, offset + length)}:`;
      },
      onLiteralValue: (value, offset, length) => add(literal(value, source.slice(offset, offset + length))),
      onError(code, _offset, _length, line, column) {
        const problem = printParseErrorCode(code).replace(/\B[A-Z]/g, ' $&');
        throw new JsonError(`${problem.toLowerCase()} at line ${line + 1}, column ${column + 1}`);
      },
    },
    { disallowComments: true },
  );
  return root as Json;
}

/** For text that may or may not be JSON, such as what a person is typing. */
export function tryParseJson(source: string, maxDepth?: number): Json | JsonError {
  try {
    return parseJson(source, maxDepth);
  } catch (error) {
    if (error instanceof JsonError) return error;
    throw error;
  }
}
