/** What `read` gives, or undefined if it throws. For text from outside, where the cause of a failure is of no use. */
export function unlessThrown<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
