import type { LiveSession } from '../../../protocol/live.ts';
import { oneLine } from '../../../system/text.ts';
import { keyHints, type TuiContext } from '../../bindings.ts';
import type { Draft } from '../../input/draft.ts';
import { fieldView } from '../../input/field.ts';
import { definePanel } from '../../define-panel.tsx';
import type { Space } from '../../panel.ts';
import { INDENT, wrap } from '../../text/layout.ts';
import { dotted, type Drawing, hintsWithin, indent, labelledRule, stack } from '../../text/rows.ts';
import { theme } from '../../theme.ts';
import { dialogView } from '../dialog/index.ts';
import { DASHBOARD_BINDINGS, editDashboard, sessionDraft } from './keys.ts';
import { countsByState, placeOf, sessionRows, titleOf } from './list.ts';
import { peekRows } from './peek.ts';
import {
  addressOf,
  INITIAL_DASHBOARD,
  isOnScreen,
  type NewSession,
  type ShownDashboard,
  shownDashboard,
  selectedSession,
} from './state.ts';

const MAX_PEEK_ROWS = 10;
const MAX_PROBLEMS = 3;
/** The gap above, and two rules. */
const FRAME_ROWS = 3;
const NONE = 'No session is live. Press n to start one, or / to find an earlier one.';

interface Props {
  panel: ShownDashboard;
  sessions: LiveSession[] | undefined;
  machineProblems: string[];
  session: LiveSession | undefined;
  isOwn: boolean;
  draft: Draft;
  hints: string;
  notice: string | undefined;
}

/** Every live session, with what needs the user first, and under the list a look into the selected one. */
export const Dashboard = definePanel<Props>({
  priority: 'controls',
  initial: INITIAL_DASHBOARD,
  keys: { layer: 'overlay', bindings: DASHBOARD_BINDINGS },
  field: { hasFocus: (state) => shownDashboard(state) !== undefined, edit: editDashboard },
  commands: [
    {
      name: 'sessions',
      summary: 'Live sessions',
      run: ({ dashboard }) => dashboard.open(),
    },
    { name: 'detach', summary: 'Leave it running', run: ({ leave }) => leave('detach') },
  ],
  start: showWhileDetached,
  select(state) {
    const panel = shownDashboard(state);
    if (!panel) return undefined;
    const session = selectedSession(state);
    return {
      panel,
      sessions: state.sessions,
      machineProblems: state.machineProblems,
      session,
      isOwn: session !== undefined && isOnScreen(state, session),
      draft: sessionDraft(state),
      hints: keyHints(DASHBOARD_BINDINGS, state),
      notice: state.hint,
    };
  },
  // Ages are in whole minutes.
  tick: ({ sessions }) => (sessions?.length ? 60_000 : undefined),
  draw: dashboardView,
});

/** With no session on screen there is nothing else to show, as when the finder closes with nothing picked. */
function showWhileDetached({ store, dashboard }: TuiContext): () => void {
  const isBare = (): boolean => store.getState().isDetached && !store.getState().overlay;
  // The finder closes first, and only then sends what was picked.
  return store.subscribe(() => isBare() && queueMicrotask(() => isBare() && dashboard.open()));
}

function dashboardView(props: Props, { width, spare, now }: Space): Drawing {
  const { panel, sessions = [], session } = props;
  const at = sessions.findIndex((each) => each === session);
  const heading = (listed: number): string =>
    labelledRule(
      dotted(theme.bold('Sessions'), countsByState(sessions)),
      listed < sessions.length ? theme.dim(`${at + 1}/${sessions.length}`) : '',
      width,
    );
  const list = (limit: number): string[] => sessionRows(sessions, at, { width, limit, now });

  // A question gets the rows of the list, but for the one that says who asks.
  if (panel.action?.type === 'answer') {
    const dialog = dialogView(panel.action.dialog, { width, height: spare - 2, escape: 'esc to go back' });
    return stack([heading(1)], list(1), dialog);
  }

  const problems = indent(
    props.machineProblems.slice(0, MAX_PROBLEMS).map((text) => theme.dim(oneLine(text, width))),
  );
  const footer = stack(problems, actionView(props, width), keyRows(props, width));
  if (!session) {
    const empty = indent(wrap(theme.dim(props.sessions ? NONE : 'Looking…'), width - INDENT.length));
    return stack([heading(0)], empty, [''], footer);
  }
  const room = Math.max(1, spare - FRAME_ROWS - footer.rows.length);
  const rows = list(Math.max(Math.ceil(room * 0.6), room - MAX_PEEK_ROWS));
  const height = Math.min(MAX_PEEK_ROWS, room - rows.length);
  const peek = peekRows(session, panel.peek, width, height);
  const address = addressOf({ ...session, id: session.id.slice(0, 8) });
  const about = dotted(props.isOwn && 'this session', titleOf(session), placeOf(session));
  return stack(
    [heading(rows.length)],
    rows,
    [labelledRule(theme.dim(about), theme.dim(oneLine(address)), width)],
    // Always as tall, so that the list stays put while the selection moves.
    Array.from({ length: height }, (_, row) => peek[row] ?? ''),
    footer,
  );
}

function actionView({ panel: { action }, session, draft }: Props, width: number): Drawing | string[] {
  const field = (label: string, placeholder: string): Drawing =>
    stack([labelledRule(label, '', width)], fieldView(draft, { width, maxRows: 3, placeholder }));
  if (action?.type === 'new') return field(newLabel(action), 'What should it do?');
  if (!action || !session) return [];
  if (action.type === 'reply') return field('', `Message "${titleOf(session, 40)}"`);
  return [INDENT + theme.warning(`Stop "${titleOf(session, 40)}" and all its work?`)];
}

function newLabel({ agent, worktree, machine }: NewSession): string {
  return dotted(
    'New session',
    theme.accent(agent),
    worktree ? theme.accent('in a worktree') : theme.dim('no worktree'),
    machine && theme.accent(`on ${oneLine(machine, 24)}`),
  );
}

function keyRows({ notice, hints }: Props, width: number): string[] {
  const room = width - INDENT.length;
  return indent(
    notice ? wrap(theme.accent(notice), room).slice(0, 4) : [theme.dim(hintsWithin(room, hints))],
  );
}
