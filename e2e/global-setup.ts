import { buildPages } from '@/scripts/stale.mjs';
import setup from '@/test/global-setup';

export default async function setupWithPages() {
  await buildPages();
  return setup();
}
