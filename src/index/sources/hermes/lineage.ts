import { type Fields, parseFields, stringOf } from '../../../system/fields.ts';

const RESETS = new Set<unknown>([
  'session_reset',
  'session_switch',
  'idle',
  'daily',
  'suspended',
  'resume_pending_expired',
]);

export interface HermesConversation {
  /** Its rows of `sessions`, oldest first: compression can end one and go on in the next. */
  links: Fields[];
  child: boolean;
}

/** Hermes has one parent column for continuations, branches and sub-agents alike. */
export function conversationsOf(sessions: Fields[]): HermesConversation[] {
  const byId = new Map(sessions.map((session) => [session.id, session]));
  const continuations = new Map<Fields, Fields>();
  const children = new Set<Fields>();

  for (const session of sessions.toSorted((a, b) => Number(a.started_at) - Number(b.started_at))) {
    const parent = byId.get(session.parent_session_id);
    const relation = relationOf(session, parent);
    if (relation === 'sub-agent') children.add(session);
    if (relation !== 'continuation' || !parent) continue;
    // Only the latest continues it: an earlier one was started by a tool before the compression.
    const earlier = continuations.get(parent);
    if (earlier) children.add(earlier);
    continuations.set(parent, session);
  }

  const continuing = new Set(continuations.values());
  return sessions
    .filter((session) => !continuing.has(session))
    .map((first) => {
      const links = [];
      for (let link: Fields | undefined = first; link; link = continuations.get(link)) links.push(link);
      return { links, child: children.has(first) || Boolean(links.at(-1)?.hidden) };
    });
}

export function configOf(session: Fields): Fields {
  return parseFields(stringOf(session.model_config) ?? '{}') ?? {};
}

function relationOf(session: Fields, parent: Fields | undefined): 'own' | 'continuation' | 'sub-agent' {
  const config = configOf(session);
  const origins = [config._branched_from, config._reset_from, config._delegate_from];
  // A continuation inherits its parent's settings, so only a marker that names the parent is its own.
  if (parent?.end_reason === 'compression' && session.source !== 'tool' && !origins.includes(parent.id)) {
    return 'continuation';
  }
  if (config._delegate_from || session.source === 'tool') return 'sub-agent';
  if (!parent || config._branched_from || config._reset_from) return 'own';
  const branchedBeforeMarkers =
    parent.end_reason === 'branched' && Number(session.started_at) >= Number(parent.ended_at);
  // The key names a chat of the messaging gateway, which a sub-agent does not share.
  const resetBeforeMarkers =
    RESETS.has(parent.end_reason) && session.session_key && session.session_key === parent.session_key;
  return branchedBeforeMarkers || resetBeforeMarkers ? 'own' : 'sub-agent';
}
