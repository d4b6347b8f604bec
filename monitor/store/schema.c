#include "store/sql.h"

#define OF_PROJECT "project INTEGER NOT NULL REFERENCES project ON DELETE CASCADE"
#define OF_WORKSPACE "workspace INTEGER NOT NULL REFERENCES workspace ON DELETE CASCADE"

/* Digests are blobs of 32 bytes, and all zeros stands for none. Times are in nanoseconds. */
const char *const schema_steps[LEDGER_FORMAT] = {
	"CREATE TABLE project ("
	"  id INTEGER PRIMARY KEY AUTOINCREMENT, profile TEXT NOT NULL);"

	"CREATE TABLE workspace ("
	"  id INTEGER PRIMARY KEY AUTOINCREMENT,"
	"  project INTEGER NOT NULL REFERENCES project, root TEXT NOT NULL UNIQUE,"
	"  active INTEGER NOT NULL, paused_until INTEGER NOT NULL, policy_seen INTEGER NOT NULL,"
	"  revision INTEGER NOT NULL DEFAULT 1);"

	"CREATE TABLE ignored (" OF_WORKSPACE ", path TEXT NOT NULL,"
	"  PRIMARY KEY (workspace, path)) WITHOUT ROWID;"

	"CREATE TABLE content ("
	"  digest BLOB NOT NULL UNIQUE, transient INTEGER NOT NULL,"
	"  kind INTEGER NOT NULL, mode INTEGER NOT NULL, bytes BLOB NOT NULL);"

	"CREATE TABLE approval ("
	"  project INTEGER NOT NULL REFERENCES project ON DELETE CASCADE,"
	"  path TEXT NOT NULL, key TEXT NOT NULL, digest BLOB NOT NULL,"
	"  content BLOB NOT NULL, replaced INTEGER NOT NULL,"
	"  PRIMARY KEY (project, path, key, digest)) WITHOUT ROWID;"

	"CREATE TABLE baseline (" OF_WORKSPACE ","
	"  path TEXT NOT NULL, key TEXT NOT NULL, digest BLOB NOT NULL, content BLOB NOT NULL,"
	"  value TEXT, rule TEXT NOT NULL, seen_as TEXT NOT NULL, home TEXT NOT NULL, shared TEXT,"
	"  says TEXT NOT NULL, trigger TEXT NOT NULL, removal TEXT NOT NULL,"
	"  PRIMARY KEY (workspace, path, key)) WITHOUT ROWID;"
	"CREATE INDEX baseline_content ON baseline (content);"

	"CREATE TABLE known (" OF_WORKSPACE ","
	"  path TEXT NOT NULL, safe BLOB NOT NULL, clean BLOB NOT NULL,"
	"  PRIMARY KEY (workspace, path)) WITHOUT ROWID;"
	"CREATE INDEX known_safe ON known (safe);"
	"CREATE INDEX known_clean ON known (clean);"

	"CREATE TABLE seal (" OF_WORKSPACE ","
	"  path TEXT NOT NULL, digest BLOB NOT NULL, manifest BLOB NOT NULL,"
	"  boot TEXT NOT NULL, verified INTEGER NOT NULL,"
	"  PRIMARY KEY (workspace, path)) WITHOUT ROWID;"

	"CREATE TABLE change ("
	"  id BLOB NOT NULL, " OF_WORKSPACE ", path TEXT NOT NULL, key TEXT NOT NULL,"
	"  digest BLOB NOT NULL, state INTEGER NOT NULL, kind INTEGER NOT NULL,"
	"  time INTEGER NOT NULL,"
	"  rule TEXT, seen_as TEXT, shared TEXT, says TEXT, note TEXT, chain TEXT,"
	"  line INTEGER NOT NULL, trigger TEXT NOT NULL, action TEXT NOT NULL,"
	"  tree INTEGER NOT NULL, before TEXT, after TEXT,"
	"  content BLOB NOT NULL, baseline BLOB NOT NULL, stand_in BLOB NOT NULL,"
	"  held INTEGER NOT NULL, parked TEXT, contested INTEGER NOT NULL,"
	"  standing INTEGER NOT NULL, rejected INTEGER NOT NULL, streak INTEGER NOT NULL,"
	"  parent BLOB NOT NULL, shown INTEGER NOT NULL, UNIQUE (id, workspace));"
	"CREATE INDEX pending ON change (workspace, path) WHERE state = 0;"
	"CREATE INDEX pending_content ON change (content) WHERE state = 0;"
	"CREATE INDEX pending_baseline ON change (baseline) WHERE state = 0;"
	"CREATE INDEX rejected ON change (workspace) WHERE state = 3;"

	/* "found" is the change's time when a hook met it. */
	"CREATE TABLE hint ("
	"  id BLOB NOT NULL, " OF_WORKSPACE ", found INTEGER NOT NULL,"
	"  agent TEXT, session TEXT, tool TEXT, call TEXT, subject TEXT,"
	"  PRIMARY KEY (id, workspace)) WITHOUT ROWID;"

	"CREATE TABLE told ("
	"  id BLOB NOT NULL, " OF_WORKSPACE ", session TEXT NOT NULL, found INTEGER NOT NULL,"
	"  PRIMARY KEY (id, workspace, session)) WITHOUT ROWID;"

	"CREATE TABLE event ("
	"  serial INTEGER PRIMARY KEY, " OF_WORKSPACE ", time INTEGER NOT NULL, what TEXT NOT NULL,"
	"  decision INTEGER NOT NULL, undone INTEGER NOT NULL DEFAULT 0,"
	"  change BLOB NOT NULL, path TEXT, key TEXT, detail TEXT);"
	"CREATE INDEX decision ON event (decision) WHERE decision > 0;"

	"CREATE TABLE swap (" OF_WORKSPACE ","
	"  temp TEXT NOT NULL, path TEXT NOT NULL, expected BLOB NOT NULL, placed BLOB NOT NULL,"
	"  parks INTEGER NOT NULL, time INTEGER NOT NULL,"
	"  PRIMARY KEY (workspace, temp)) WITHOUT ROWID;"

	"CREATE TABLE window (" OF_WORKSPACE ","
	"  owner TEXT NOT NULL, rule TEXT, path TEXT, key TEXT, lasting INTEGER NOT NULL);",

	/*
	 * Approvals get a record that only grows, and "approval" becomes the index of those that
	 * are in force. No table of format 1 changes, so a daemon of 0.1.0 that is running goes on
	 * holding.
	 */
	"CREATE TABLE approval_record ("
	"  serial INTEGER PRIMARY KEY,"
	"  project INTEGER NOT NULL REFERENCES project ON DELETE CASCADE,"
	"  path TEXT NOT NULL, key TEXT NOT NULL, digest BLOB NOT NULL, content BLOB NOT NULL,"
	"  what TEXT NOT NULL, who TEXT NOT NULL, evidence TEXT NOT NULL, detail TEXT,"
	"  time INTEGER NOT NULL);"

	"CREATE TABLE change_provenance ("
	"  id BLOB NOT NULL, " OF_WORKSPACE ","
	"  who TEXT NOT NULL, evidence TEXT NOT NULL, detail TEXT,"
	"  PRIMARY KEY (id, workspace)) WITHOUT ROWID;"

	/* That of a decision. Its detail is the event's. */
	"CREATE TABLE event_provenance ("
	"  serial INTEGER PRIMARY KEY REFERENCES event ON DELETE CASCADE,"
	"  who TEXT NOT NULL, evidence TEXT NOT NULL);"

	"CREATE TABLE adoption (" OF_WORKSPACE ","
	"  owner TEXT NOT NULL, start INTEGER NOT NULL, head TEXT, agent TEXT,"
	"  typed INTEGER NOT NULL, builds INTEGER NOT NULL,"
	"  words BLOB NOT NULL, scripts BLOB NOT NULL, pending BLOB NOT NULL);"

	/* A workspace of 0.1.0 has no row until its folder has been seen. */
	"CREATE TABLE folder (" OF_WORKSPACE ", kind INTEGER NOT NULL,"
	"  identity TEXT, former TEXT, git_dir TEXT, prefix TEXT, since INTEGER NOT NULL,"
	"  PRIMARY KEY (workspace)) WITHOUT ROWID;"

	"CREATE TABLE authored (" OF_WORKSPACE ", path TEXT NOT NULL, digest BLOB NOT NULL,"
	"  PRIMARY KEY (workspace, path)) WITHOUT ROWID;"

	"CREATE TABLE draft (" OF_WORKSPACE ","
	"  path TEXT NOT NULL, text BLOB NOT NULL, file BLOB NOT NULL, approved BLOB NOT NULL,"
	"  time INTEGER NOT NULL, may_stay INTEGER NOT NULL, writing INTEGER NOT NULL,"
	"  parses INTEGER NOT NULL, origin BLOB NOT NULL, PRIMARY KEY (workspace, path));"

	"CREATE TABLE past (" OF_PROJECT ", commits TEXT NOT NULL, UNIQUE (project, commits));"

	"CREATE TABLE followed (" OF_PROJECT ","
	"  name TEXT NOT NULL, address TEXT NOT NULL, branch TEXT NOT NULL, tip TEXT,"
	"  PRIMARY KEY (project, name)) WITHOUT ROWID;"

	/* "place" is an absolute path. */
	"CREATE TABLE loan (" OF_PROJECT ","
	"  key TEXT NOT NULL, digest BLOB NOT NULL, place TEXT NOT NULL, owner TEXT NOT NULL,"
	"  who TEXT NOT NULL, evidence TEXT NOT NULL, detail TEXT, time INTEGER NOT NULL,"
	"  PRIMARY KEY (project, key, digest, place)) WITHOUT ROWID;"

	"CREATE INDEX approval_revoked ON approval_record (project, digest) WHERE what = 'revoked';"

	"CREATE TABLE attributes (" OF_WORKSPACE ","
	"  path TEXT NOT NULL, content BLOB NOT NULL, bytes BLOB NOT NULL,"
	"  PRIMARY KEY (workspace, path, content)) WITHOUT ROWID;"

	"CREATE TRIGGER approval_record_update BEFORE UPDATE ON approval_record"
	"  BEGIN SELECT RAISE(ABORT, 'the record of approvals is append-only'); END;"
	"CREATE TRIGGER approval_record_delete BEFORE DELETE ON approval_record"
	"  WHEN EXISTS (SELECT 1 FROM project WHERE id = old.project)"
	"  BEGIN SELECT RAISE(ABORT, 'the record of approvals is append-only'); END;"

	/* The history knows when and with which command, as far as it has not been pruned. */
	"INSERT INTO approval_record"
	"  SELECT NULL, project, path, key, digest, content, 'given', 'unknown', 'migrated',"
	"    detail, coalesce(time, 0)"
	"  FROM approval LEFT JOIN ("
	"    SELECT project, coalesce(shared, change.path) AS path, change.key AS key, digest,"
	"      detail, max(event.time) AS time"
	"    FROM event JOIN change ON change.id = event.change"
	"      AND change.workspace = event.workspace"
	"    JOIN workspace ON workspace.id = event.workspace"
	"    WHERE what IN ('approved', 'trusted', 'adopted') GROUP BY 1, 2, 3, 4"
	"  ) USING (project, path, key, digest) ORDER BY time;"
	"INSERT INTO approval_record"
	"  SELECT NULL, project, path, key, digest, content, 'replaced', 'unknown', 'migrated',"
	"    NULL, 0 FROM approval WHERE replaced;",
};
