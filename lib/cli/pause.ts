/** `pause` and `unpause`. */

import { toolPaths } from '@/lib/api/addresses';
import { api, at } from '@/lib/api/client';
import { paths } from '@/lib/api/paths';
import { formatCount } from '@/lib/domain/counts';
import { asLines } from './progress';
import { ask, get, remoteFromEnvironment } from './remote';
import { write } from './terminal';

export async function pause(tool: string): Promise<void> {
  const remote = remoteFromEnvironment();
  await ask(remote, toolPaths.pause(), JSON.stringify({ tool }));
  const { projects } = await get(remote, at(api.me, {}));
  const where = projects ? ` in ${projects.join(' and ')}` : '';
  await write(asLines([`Paused ${tool}. Every new write of it${where} is held, until \`drydock unpause\`.`]));
}

export async function unpause(tool: string): Promise<void> {
  const remote = remoteFromEnvironment();
  const { pause: paused, waiting } = await get(remote, toolPaths.one(tool, '1h'));
  await ask(remote, toolPaths.unpause(), JSON.stringify({ tool }));
  const held =
    waiting > 0 &&
    `Writes that the pause still holds: ${formatCount(waiting)}. Review and send them at ${remote.url}${paths.review('paused', { tool })}`;
  await write(asLines([paused ? `Resumed ${tool}.` : `${tool} was not paused.`, held]));
}
