import { TOOLS } from '@/lib/api/tools/routes';
import type { WriteTool } from '@/lib/api/tools/tools';
import type { Actor } from '@/lib/domain/access/roles';
import { Refusal } from '@/lib/domain/refusal';
import { lengthInMs } from '@/lib/domain/time-length';
import { thresholdWords } from '@/lib/domain/tools/money';
import type { Kernel } from '@/lib/server/ledger/kernel';
import { storeTime } from '@/lib/server/platform/clock';
import { type App, serve } from '@/lib/server/platform/http/serve';
import { pausesSeen, pauseTool, resumeTool } from './pauses';
import { countHeld, toolActivity, writeTools } from './tool-activity';
import { listTools } from './tool-list';

export function toolRoutes(kernel: Kernel): App {
  async function describe(actor: Actor, names: string[]): Promise<WriteTool[]> {
    const pauses = await pausesSeen(kernel.database, actor);
    return names.map((name) => {
      const money = kernel.tools.named(name)?.console?.money;
      const own = pauses.filter(({ tool }) => tool === name);
      const projects = own.map(({ project }) => project);
      const isEverywhere = projects.includes('') || actor.projects?.every((project) => projects.includes(project));
      return {
        name,
        pause: own[0] && { at: own[0].at, by: own[0].by, onlyIn: isEverywhere ? undefined : projects },
        askAbove: thresholdWords(money, money?.ask_above),
        secondPersonAbove: thresholdWords(money, money?.approval_above),
        limit: money?.limit && { amount: thresholdWords(money, money.limit.amount) as string, per: money.limit.per },
      };
    });
  }

  return serve(TOOLS, {
    'GET /api/tools': () => listTools(kernel),
    'GET /api/write-tools': async ({ actor }) => describe(actor, await writeTools(kernel, actor)),
    async 'GET /api/write-tool'({ actor, query: { name, period } }) {
      if (!(await writeTools(kernel, actor)).includes(name))
        throw new Refusal('not_found', 'No tool of that name makes writes.');
      const [tool] = (await describe(actor, [name])) as [WriteTool];
      return {
        ...tool,
        waiting: await countHeld(kernel, actor, name),
        activity: await toolActivity(kernel, actor, name, storeTime() - lengthInMs(period)),
      };
    },
    'POST /api/pause': ({ actor, body }) => pauseTool(kernel, actor, body.tool),
    'POST /api/unpause': ({ actor, body }) => resumeTool(kernel, actor, body.tool),
  });
}
