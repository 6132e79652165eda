/**
 * The lines of a text that arrives in chunks, some at a time and without their endings. Unlike `readline`, it does not
 * split at U+2028, which JSON may hold. What follows the last ending is returned and not yielded, since it may be cut
 * short. `check` is given the length of the line so far, and may throw.
 */
export async function* splitLines(
  chunks: AsyncIterable<string>,
  check?: (length: number) => void,
): AsyncGenerator<string[], string> {
  let rest = '';
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf('\n') + 1;
    if (end > 0) yield (rest + chunk.slice(0, end)).split(/\r?\n/).slice(0, -1);
    rest = end > 0 ? chunk.slice(end) : rest + chunk;
    check?.(rest.length);
  }
  return rest;
}
