import { preparePython } from '@/examples/expenses/python';
import { buildPages } from '@/scripts/stale.mjs';
import setup from '@/test/global-setup';

export default async function setupWithPages() {
  await buildPages();
  // Here, because two specs that run side by side use it.
  preparePython('e2e/interop');
  return setup();
}
