import type { Feature, SessionHost } from '../../protocol/feature.ts';
import type { Environment } from '../../system/process/group.ts';
import { bashTool } from './bash.ts';
import { jobTools } from './job-tools.ts';
import { Jobs } from './jobs.ts';
import { Shell } from './shell.ts';

/** `bash` and the job tools for one session. Commands see all of `env`, so it must hold no key of baton's. */
export function shellFeature(host: SessionHost, env: Environment): Feature {
  const shell = new Shell(env);
  const jobs = new Jobs(host);
  const bash = bashTool(shell, jobs);
  const forJobs = jobTools(jobs);
  return {
    tools: () => (jobs.list().length > 0 ? [bash, ...forJobs] : [bash]),
    allTools: () => [bash, ...forJobs],
    async close() {
      jobs.close();
      await shell.stopAll();
    },
  };
}
