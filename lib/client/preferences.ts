/** Display preferences live in cookies, so the server paints the first frame in the right theme. */
import { withBase } from '@/lib/api/base-path';

export const THEMES = ['system', 'light', 'dark'] as const;
export const ZONES = ['local', 'utc'] as const;

export interface Preferences {
  theme: (typeof THEMES)[number];
  zone: (typeof ZONES)[number];
}

const A_YEAR = 365 * 24 * 3600;

export function readPreferences(cookie: (name: string) => string | undefined): Preferences {
  return {
    theme: THEMES.find((theme) => theme === cookie('drydock_theme')) ?? 'system',
    zone: ZONES.find((zone) => zone === cookie('drydock_zone')) ?? 'local',
  };
}

export function savePreferences(preferences: Preferences): void {
  for (const [name, value] of Object.entries(preferences)) {
    // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs HTTPS, and a console may run without it
    document.cookie = `drydock_${name}=${value}; path=${withBase('/')}; max-age=${A_YEAR}; samesite=lax`;
  }
  document.documentElement.dataset.theme = preferences.theme;
}
