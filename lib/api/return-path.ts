const HERE = 'http://console.invalid';

/** Where to go after signing in: `asked` if it is a page of this console, and otherwise home. */
export function returnPath(asked: unknown): string {
  const url = typeof asked === 'string' ? URL.parse(asked, HERE) : null;
  if (url?.origin !== HERE || url.pathname.startsWith('//')) return '/';
  return url.pathname + url.search + url.hash;
}
