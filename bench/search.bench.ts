/** Search at 100,000 runs and a million events, on both engines. It prints figures and judges none. */
import { test } from '@/e2e/fixtures';
import { withStore } from '@/test/inspect-store';
import { SCENE_TOOLS } from '@/test/run-scenes';
import { ENGINES } from '@/test/store';
import { compareWithFullText } from './full-text';
import { fillStore, untilIndexed } from './search-store';
import { timeSearches } from './search-timings';

for (const engine of ENGINES) {
  test.describe(engine, () => {
    test.use({ engine, serverOptions: { tools: SCENE_TOOLS } });

    test('search', async ({ server }) => {
      await fillStore(server);
      console.log(`Indexed in ${Math.round(await untilIndexed(server))} s`);
      console.table(await timeSearches(server));
      if (engine === 'postgres') await withStore(server, compareWithFullText);
    });
  });
}
