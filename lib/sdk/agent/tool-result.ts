/** An MCP tool's result, cut to what the log can hold, and as the model is shown it. */
import type Anthropic from '@anthropic-ai/sdk';
import { LIMITS } from '@/lib/domain/limits';
import { sameValue } from '@/lib/json/canonical';
import { clip } from '@/lib/json/clip';
import { JsonError, tryParseJson } from '@/lib/json/parse';
import { toJson } from '@/lib/json/print';
import { itemsOf, type Json, member, stringOf } from '@/lib/json/value';

type Block = Anthropic.TextBlockParam | Anthropic.ImageBlockParam | Anthropic.DocumentBlockParam;

/** Well within a request to Drydock, and within the Messages API's limit on one image. */
const LARGEST_BYTES = LIMITS.bodyBytes / 2;
/** Of a result that is cut for the log. Escaped, a character takes at most six bytes. */
const KEPT_CHARS = 500_000;
/** How a PDF begins, in base64. */
const PDF = 'JVBER';

const said = (text: string): Block => ({ type: 'text', text });

const dataOf = (block: Json): string | undefined =>
  stringOf(member(block, 'data') ?? member(block, 'resource', 'blob'));
const typeOf = (block: Json): string | undefined =>
  stringOf(member(block, 'mimeType') ?? member(block, 'resource', 'mimeType'));

function leftOut(block: Json): Block {
  const bytes = Buffer.byteLength(dataOf(block) ?? '', 'base64');
  const what = [typeOf(block) ?? 'a file', stringOf(member(block, 'resource', 'uri')), `${bytes} bytes`];
  return said(`[Not shown: ${what.filter(Boolean).join(', ')}]`);
}

/** What the API has no block for is shown as JSON, or only named if it is not text. */
function blockOf(block: Json, withFiles: boolean): Block[] {
  const [text, data, type] = [stringOf(member(block, 'text')), dataOf(block), typeOf(block) ?? ''];
  if (!data) return text?.trim() === '' ? [] : [said(text ?? block.text)];
  if (withFiles && /^image\/(png|jpeg|gif|webp)$/.test(type))
    return [{ type: 'image', source: { type: 'base64', data, media_type: type as 'image/png' } }];
  if (withFiles && data.startsWith(PDF))
    return [{ type: 'document', source: { type: 'base64', data, media_type: 'application/pdf' } }];
  return [leftOut(block)];
}

/** Servers repeat their content as structured data, bare or as the one field of an object. */
function repeats(structured: Json, content: Json | undefined): boolean {
  const [only] = structured.type === 'object' && structured.members.size === 1 ? structured.members.values() : [];
  const texts = itemsOf(content).flatMap((block) => member(block, 'text') ?? []);
  const forms = [content ?? [], texts, texts.map((text) => tryParseJson(stringOf(text) ?? ''))].flat();
  return forms.some(
    (form) => !(form instanceof JsonError) && [structured, only].some((value) => value && sameValue(value, form)),
  );
}

export function clipped(text: string, most: number): string {
  return text.length <= most ? text : `${clip(text, most)}\n[Cut short: the whole has ${text.length} characters.]`;
}

function blocksOf(result: Json, mostChars: number, withFiles: boolean): Block[] {
  const [content, structured] = [member(result, 'content'), member(result, 'structuredContent')];
  const blocks = itemsOf(content).flatMap((block) => blockOf(block, withFiles));
  if (structured && (blocks.length === 0 || !repeats(structured, content))) {
    const files = itemsOf(content).flatMap((block) => dataOf(block) || []);
    blocks.push(
      said(files.reduce((text, data) => text.replaceAll(`"${data}"`, '"[the file above]"'), structured.text)),
    );
  }
  const texts = blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
  return texts.length <= mostChars
    ? blocks
    : [said(clipped(texts, mostChars)), ...blocks.filter(({ type }) => type !== 'text')];
}

export function shownResult(result: Json, mostChars: number): Block[] | string {
  const blocks = blocksOf(result, mostChars, true);
  return blocks.length > 0 ? blocks : clipped(result.text, mostChars);
}

const fits = ({ text }: Json, bytes: number): boolean =>
  Buffer.byteLength(text) <= bytes &&
  !(tryParseJson(text, LIMITS.jsonDepth - 10, LIMITS.jsonValues / 4) instanceof JsonError);

/** A result that is too large to record would be refused on every try, so its text is cut, and its files are named. */
export function recordedResult(result: Json): Json {
  // The protocol lets a result leave its content out.
  const whole =
    result.type === 'object' && !member(result, 'content')
      ? toJson(new Map([['content', toJson([])], ...result.members]))
      : result;
  if (fits(whole, LARGEST_BYTES)) return whole;
  const small = (field: string): Json | undefined => {
    const value = member(result, field);
    return value && fits(value, LARGEST_BYTES / 8) ? value : undefined;
  };
  const text = blocksOf(result, KEPT_CHARS, false)
    .map((block) => (block as Anthropic.TextBlockParam).text)
    .join('\n');
  return toJson({ content: [said(text)], structuredContent: small('structuredContent'), _meta: small('_meta') });
}
