import { z } from 'zod';
import { plural } from '../../system/text.ts';
import type { Tool } from '../../protocol/tool.ts';
import { isActive } from '../../system/work-status.ts';
import type { Work } from '../../protocol/work.ts';
import { defineTool } from '../define-tool.ts';
import { titled } from '../title.ts';
import { endNoticeId, type Jobs, LOG_GONE } from './jobs.ts';

export function jobTools(jobs: Jobs): Tool[] {
  return [jobListTool(jobs), jobOutputTool(jobs), jobKillTool(jobs)];
}

function jobListTool(jobs: Jobs): Tool {
  return defineTool({
    name: 'job_list',
    description: 'List background jobs and services.',
    schema: z.object({}),
    effect: 'read',
    async run() {
      const lines = jobs.list().map((work) => `${work.id} (${work.kind}, ${statusOf(work)}): ${work.title}`);
      return {
        output: lines.join('\n') || 'There are no jobs. bash starts one with background: true.',
        count: lines.length,
      };
    },
    title: (_args, result) => (result ? plural(result.count, 'job') : 'jobs'),
  });
}

function jobOutputTool(jobs: Jobs): Tool {
  return defineTool({
    name: 'job_output',
    description: "Read a job's output since you last did, or from a character offset.",
    schema: z.object({ job_id: z.string(), offset: z.int().min(0).optional() }),
    effect: 'read',
    async run({ job_id: id, offset }) {
      const { work, job } = jobs.find(id);
      const summary = statusOf(work);
      if (!job) return { output: `[${id}: ${summary}. ${LOG_GONE}]`, summary };

      const text = job.command.read(offset ?? job.readTo) || '(no new output)';
      job.readTo = job.command.offset;
      return {
        output: `${text}\n[${id}: ${summary}; next offset ${job.readTo}]`,
        consumes: isActive(work) ? undefined : [endNoticeId(id)],
        summary,
      };
    },
    title: ({ job_id: id }, result) => titled(id, result?.summary),
  });
}

function jobKillTool(jobs: Jobs): Tool {
  return defineTool({
    name: 'job_kill',
    description: 'Stop a job and everything it started.',
    schema: z.object({ job_id: z.string() }),
    effect: 'internal',
    async run({ job_id: id }) {
      const { work, job } = jobs.find(id);
      // Even one that has ended may have left something running.
      if (job) await jobs.stop(job, 'model');
      if (isActive(work)) return { output: `Stopped ${id}.`, summary: 'stopped' };
      return {
        output: `${id} had already ended: ${statusOf(work)}.`,
        consumes: [endNoticeId(id)],
        summary: 'had already ended',
      };
    },
    title: ({ job_id: id }, result) => titled(id, result?.summary),
  });
}

function statusOf(work: Work): string {
  return isActive(work) ? work.state : (work.activity ?? work.state);
}
