import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';

interface Line {
  message: { content: string | { text?: string }[] };
}

/** The baseline: parses the history, puts its conversation into FTS5, and does nothing else. */
export function indexBare(home: string): void {
  const db = new Sqlite(join(home, 'bare.db'));
  db.exec(`PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -64000;
    CREATE TABLE message (id INTEGER PRIMARY KEY, session TEXT, body TEXT);
    CREATE VIRTUAL TABLE search USING fts5 (body, content = message, content_rowid = id, tokenize = 'porter unicode61')`);
  const addMessage = db.prepare('INSERT INTO message (session, body) VALUES (?, ?)');
  const addSearch = db.prepare('INSERT INTO search (rowid, body) VALUES (?, ?)');
  const indexFolder = db.transaction((folder: string) => {
    for (const session of readdirSync(folder)) {
      for (const line of readFileSync(join(folder, session), 'utf8').split('\n').filter(Boolean)) {
        const { content } = (JSON.parse(line) as Line).message;
        const body = typeof content === 'string' ? content : content[0]?.text;
        if (body) addSearch.run(addMessage.run(session, body).lastInsertRowid, body);
      }
    }
  });
  const root = join(home, '.claude/projects');
  for (const name of readdirSync(root)) indexFolder(join(root, name));
  db.close();
}
