/** Follows a run's live feed, and counts its messages, from when the first has come. */
export async function openFeed({ url, token }: { url: string; token: string }, run: string) {
  const answer = await fetch(`${url}/api/live?run=${run}`, { headers: { authorization: `Bearer ${token}` } });
  const reader = answer.body.getReader();
  await reader.read();
  const feed = { messages: 0, close: () => void reader.cancel().catch(() => {}) };
  void (async () => {
    while (!(await reader.read()).done) feed.messages++;
  })().catch(() => {});
  return feed;
}
