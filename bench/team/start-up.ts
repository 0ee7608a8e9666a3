import { randomUUID } from 'node:crypto';
import { openBatonChild } from '../../src/agents/drivers/baton.ts';
import type { ChildSpec } from '../../src/protocol/child.ts';
import { startModel } from '../../test/support/model-server.ts';
import type { TempHome } from '../../test/support/temp-home.ts';

const STARTS = 20;

/** Milliseconds from spawn to the first model request, one child at a time. The first fills the code cache. */
export async function timeStarts(temp: TempHome): Promise<number[]> {
  const times: number[] = [];
  for (let start = 0; start < STARTS; start++) times.push(await timeStart(temp));
  return times;
}

async function timeStart({ workspace, env }: TempHome): Promise<number> {
  let askedAt = NaN;
  const model = await startModel(() => {
    askedAt = performance.now();
    return { text: 'Done.' };
  });
  const spec: ChildSpec = {
    sessionId: randomUUID(),
    parentId: 'bench',
    workspace,
    role: { readOnly: false },
    limits: { concurrent: 1, depth: 1 },
    depth: 1,
    approval: 'auto',
    rules: { allow: [], deny: [] },
  };
  const from = { env: { ...env, BATON_BASE_URL: `${model.url}/v1` }, cwd: workspace };
  const spawnedAt = performance.now();
  await new Promise((resolve) => {
    const child = openBatonChild(spec, ({ type }) => type === 'run-end' && resolve(child.close()), from);
    child.send({ type: 'send', message: { id: 'task', kind: 'user', when: 'next-step', text: 'Begin.' } });
  });
  model.stop();
  return askedAt - spawnedAt;
}
