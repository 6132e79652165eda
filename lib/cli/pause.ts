/** `pause` and `unpause`. */
import { toolPaths } from '@/lib/api/addresses';
import { paths } from '@/lib/api/paths';
import { asLines, count } from './progress';
import { ask, get, remoteFromEnvironment } from './remote';
import { write } from './terminal';

export async function pause(tool: string): Promise<void> {
  await ask(remoteFromEnvironment(), toolPaths.pause(), JSON.stringify({ tool }));
  await write(asLines([`Paused ${tool}. Every new write of it is held, until \`drydock unpause\`.`]));
}

export async function unpause(tool: string): Promise<void> {
  const remote = remoteFromEnvironment();
  const { pause: paused, waiting } = await get(remote, toolPaths.one(tool, '1h'));
  await ask(remote, toolPaths.unpause(), JSON.stringify({ tool }));
  const held =
    waiting > 0 &&
    `Writes still held: ${count(waiting)}. Review and send them at ${remote.url}${paths.review('paused', { tool })}`;
  await write(asLines([paused ? `Resumed ${tool}.` : `${tool} was not paused.`, held]));
}
