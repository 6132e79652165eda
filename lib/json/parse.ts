/**
 * Strict JSON text to `Json`, losing nothing but white space. Memory grows with the number of values and never with
 * the number of characters, which a tokenizer that builds white space and strings up piece by piece cannot promise.
 */
import { JSON_TYPE, type Json, MOST_VALUES } from './value';

/** Text that is not JSON, or is past its bounds. */
export class JsonError extends Error {
  override readonly name = 'JsonError';
}

/** Deep enough for any stored envelope, and shallow enough that code may recurse over any `Json`. */
const DEEPEST = 256;

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids these in a string
const PLAIN_CHARACTERS = /[^"\\\u0000-\u001f]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;

/** An open container's text so far is `text`, and then the source from `from`. Compact source is never copied. */
interface Written {
  text: string;
  from: number;
}

class Parser {
  private at = 0;
  private values = 0;

  constructor(
    private readonly source: string,
    private readonly maxDepth: number,
    private readonly maxValues: number,
  ) {}

  whole(): Json {
    this.skipSpace();
    const root = this.value(0);
    this.skipSpace();
    if (this.at < this.source.length) this.fail('end of text expected');
    return root;
  }

  private fail(problem: string): never {
    const { source, at } = this;
    let [line, start] = [1, 0];
    for (let end = source.indexOf('\n'); end !== -1 && end < at; end = source.indexOf('\n', start)) {
      start = end + 1;
      line++;
    }
    throw new JsonError(`${problem} at line ${line}, column ${at - start + 1}`);
  }

  private skipSpace(within?: Written): void {
    const { source, at: start } = this;
    let at = start;
    let code = source.charCodeAt(at);
    while (code === 32 || code === 10 || code === 13 || code === 9) code = source.charCodeAt(++at);
    this.at = at;
    if (at === start || !within) return;
    within.text += source.slice(within.from, start);
    within.from = at;
  }

  private skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    if (!pattern.test(this.source)) return false;
    this.at = pattern.lastIndex;
    return true;
  }

  private take(token: string): boolean {
    if (!this.source.startsWith(token, this.at)) return false;
    this.at += token.length;
    return true;
  }

  /** Moves past a string, and gives its value. */
  private string(): string {
    const { source } = this;
    const start = this.at++;
    let escaped = false;
    for (this.skip(PLAIN_CHARACTERS); source[this.at] !== '"'; this.skip(PLAIN_CHARACTERS)) {
      if (this.at === source.length) this.fail('unexpected end of string');
      if (!this.skip(ESCAPE)) this.fail(source[this.at] === '\\' ? 'invalid escape' : 'invalid character');
      escaped = true;
    }
    this.at++;
    return escaped ? JSON.parse(source.slice(start, this.at)) : source.slice(start + 1, this.at - 1);
  }

  private value(depth: number): Json {
    if (++this.values > this.maxValues) throw new JsonError(`it holds more than ${this.maxValues} values`);
    const { source, at } = this;
    const first = source[at];
    if (first === '"') {
      const value = this.string();
      return { [JSON_TYPE]: true, type: 'string', text: source.slice(at, this.at), value };
    }
    if (first === '{' || first === '[') {
      if (depth === this.maxDepth) throw new JsonError(`it is nested more than ${this.maxDepth} levels deep`);
      const written = { text: '', from: this.at++ };
      this.skipSpace(written);
      return first === '{' ? this.object(written, depth + 1) : this.array(written, depth + 1);
    }
    if (this.skip(NUMBER)) return { [JSON_TYPE]: true, type: 'number', text: source.slice(at, this.at) };
    if (this.take('null')) return { [JSON_TYPE]: true, type: 'null', text: 'null' };
    if (this.take('true')) return { [JSON_TYPE]: true, type: 'boolean', text: 'true', value: true };
    if (this.take('false')) return { [JSON_TYPE]: true, type: 'boolean', text: 'false', value: false };
    return this.fail('value expected');
  }

  private child(within: Written, depth: number): Json {
    this.skipSpace(within);
    const start = this.at;
    const child = this.value(depth);
    if (child.text.length < this.at - start) {
      within.text += this.source.slice(within.from, start) + child.text;
      within.from = this.at;
    }
    this.skipSpace(within);
    return child;
  }

  private close({ text, from }: Written, bracket: string): string {
    if (!this.take(bracket)) this.fail(`comma or ${bracket} expected`);
    return text + this.source.slice(from, this.at);
  }

  private array(written: Written, depth: number): Json {
    const items: Json[] = [];
    for (let more = this.source[this.at] !== ']'; more; more = this.take(',')) items.push(this.child(written, depth));
    return { [JSON_TYPE]: true, type: 'array', text: this.close(written, ']'), items };
  }

  private object(written: Written, depth: number): Json {
    const members = new Map<string, Json>();
    let repeatedKeys: string[] | undefined;
    for (let more = this.source[this.at] !== '}'; more; more = this.take(',')) {
      this.skipSpace(written);
      if (this.source[this.at] !== '"') this.fail('property name expected');
      const key = this.string();
      this.skipSpace(written);
      if (!this.take(':')) this.fail('colon expected');
      const { size } = members;
      if (members.set(key, this.child(written, depth)).size > size) continue;
      repeatedKeys ??= [];
      repeatedKeys.push(key);
    }
    return { [JSON_TYPE]: true, type: 'object', text: this.close(written, '}'), members, repeatedKeys };
  }
}

/** A `maxDepth` says that the text comes from outside, and so also bounds its values. Stored text always opens. */
export function parseJson(source: string, maxDepth?: number, maxValues = maxDepth ? MOST_VALUES : Infinity): Json {
  return new Parser(source, maxDepth ?? DEEPEST, maxValues).whole();
}

/** For text that may or may not be JSON, such as what a person is typing. */
export function tryParseJson(source: string, maxDepth?: number, maxValues?: number): Json | JsonError {
  try {
    return parseJson(source, maxDepth, maxValues);
  } catch (error) {
    if (error instanceof JsonError) return error;
    throw error;
  }
}
