import { createApp } from './app';

/** Stands in for the services while routes are only being listed. */
const anything = new Proxy(() => {}, {
  get: (_target, key) => (key === Symbol.toPrimitive ? () => '' : anything),
  apply: () => anything,
});

const { routes } = createApp(anything);

/** Every route that the server has, as `METHOD /path/:parameter`. */
export const ROUTES: string[] = [...new Set(routes.map(({ method, path }) => `${method} ${path}`))].filter(
  (route) => !/^ALL .*\*$/.test(route),
);

export const PERMISSIONS = new Map(
  routes
    .filter(({ handler }) => handler.permission)
    .map(({ method, path, handler }) => [`${method} ${path}`, handler.permission]),
);
