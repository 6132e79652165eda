import AxeBuilder from '@axe-core/playwright';
import { expect, type Page } from '@playwright/test';
import { THOROUGH } from '@/test/store';

/** The first two have each theme and each width. */
const LOOKS = [
  ['light', 1440],
  ['dark', 375],
  ['light', 375],
  ['dark', 1440],
] as const;

/** In both themes, on a desk and on a phone: no accessibility finding, and nothing wider than the screen. */
export async function expectSoundEverywhere(page: Page) {
  for (const [colorScheme, width] of THOROUGH ? LOOKS : LOOKS.slice(0, 2)) {
    await page.emulateMedia({ colorScheme, reducedMotion: 'reduce' });
    await page.setViewportSize({ width, height: 900 });
    // Legacy mode differs only for frames of another origin, and opens no second page.
    const axe = new AxeBuilder({ page }).setLegacyMode().options({ resultTypes: ['violations'] });
    const { violations } = await axe.analyze();
    expect(
      violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
      `${colorScheme} ${width}`,
    ).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(width);
  }
  await page.setViewportSize({ width: 1440, height: 900 });
}
