import { panelsIn } from './define-panel.tsx';
import { BackgroundWork } from './panels/background-work/index.ts';
import { Checklist } from './panels/checklist/index.ts';
import { Composer } from './panels/composer/index.ts';
import { Dashboard } from './panels/dashboard/index.ts';
import { QuestionDialog } from './panels/dialog/index.ts';
import { Finder } from './panels/finder/index.ts';
import { Progress } from './panels/progress/index.ts';
import { Queue } from './panels/queue/index.ts';
import { Reply } from './panels/reply/index.ts';
import { Rewind } from './panels/rewind/index.ts';
import { RunningTools } from './panels/running-tools/index.ts';
import { StatusLine } from './panels/status/index.ts';
import { Suggestions } from './panels/suggestions/index.ts';
import { Team } from './panels/team/index.ts';
import { WorkBrowser } from './panels/work-browser/index.ts';

/** Below the transcript, from top to bottom. A panel's line here also brings in its state, keys and commands. */
export const LAYOUT = (
  <>
    <Reply />
    <RunningTools />
    <Progress />
    <Checklist />
    <Team />
    <BackgroundWork />
    <Queue />

    <WorkBrowser />
    <Finder />
    <Dashboard />
    <QuestionDialog />
    <Composer />
    <Rewind />
    <Suggestions />
    <StatusLine />
  </>
);

export const PANELS = panelsIn(LAYOUT);
