"""The catalogue's tables.

    file ──▶ recording ◀── source ──▶ layer ──▶ block of segments
                 ▲                                    ▲
             correction ───────── placement ──────────┘

Paths are stored by `Database.key`. Ids are never used twice.
"""

from raadi.store.database import Database

FORMAT = 2
APPLICATION = 0x72616164  # "raad"

_TABLES = """
-- A recording is known by its sound. A transcript that has no sound yet gets one with no duration.
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, duration REAL, fingerprint BLOB, envelope BLOB,
    settings TEXT NOT NULL DEFAULT '{}');
CREATE INDEX recordings_by_duration ON recordings (duration);

-- What lies at each path now.
CREATE TABLE files (
    path BLOB PRIMARY KEY, kind TEXT NOT NULL, state TEXT NOT NULL, stamp TEXT, digest TEXT, duration REAL,
    language TEXT, origin TEXT, note TEXT, recording INTEGER REFERENCES recordings, link TEXT,
    settings TEXT NOT NULL, media TEXT, recipe TEXT);
CREATE INDEX files_by_recording ON files (recording) WHERE recording IS NOT NULL;
CREATE INDEX files_by_digest ON files (digest) WHERE digest IS NOT NULL;
CREATE INDEX files_by_link ON files (link);

-- Every id that the web app has had for a file, so that a link outlives a move.
CREATE TABLE links (
    link TEXT PRIMARY KEY, path BLOB NOT NULL, recording INTEGER REFERENCES recordings ON DELETE CASCADE, digest TEXT);
CREATE INDEX links_by_path ON links (path);
CREATE INDEX links_by_recording ON links (recording) WHERE recording IS NOT NULL;

-- Files whose whole sound is known to be a recording's.
CREATE TABLE encodings (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE, size INTEGER NOT NULL, modified INTEGER,
    digest TEXT);
CREATE INDEX encodings_by_recording ON encodings (recording, size, modified);
CREATE INDEX encodings_by_size ON encodings (size);

CREATE TABLE folder_settings (
    path BLOB NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (path, name));

-- What one producer made: a model of a recording, a reader of a file, the aligner of two layers.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT, producer TEXT NOT NULL,
    recording INTEGER REFERENCES recordings ON DELETE CASCADE, name TEXT NOT NULL, path BLOB, digest TEXT,
    language TEXT, fields TEXT NOT NULL, fit TEXT, verified INTEGER, progress REAL NOT NULL,
    finished INTEGER NOT NULL, note TEXT, used INTEGER NOT NULL, gaps TEXT NOT NULL, models TEXT NOT NULL);
CREATE INDEX sources_by_recording ON sources (recording, producer, path) WHERE recording IS NOT NULL;
CREATE INDEX sources_by_path ON sources (path) WHERE path IS NOT NULL;
CREATE INDEX sources_by_digest ON sources (digest, name) WHERE digest IS NOT NULL;

-- The segments of a recognition that is not finished.
CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY, source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE, segments TEXT NOT NULL);
CREATE INDEX checkpoints_by_source ON checkpoints (source);

-- The lines that OCR read on a page. The path is where the file lay then.
CREATE TABLE scans (
    digest TEXT NOT NULL, page INTEGER NOT NULL, path BLOB NOT NULL, content TEXT NOT NULL, PRIMARY KEY (digest, page));

CREATE TABLE layers (
    id INTEGER PRIMARY KEY AUTOINCREMENT, source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    kind TEXT NOT NULL, language TEXT, tier TEXT, name TEXT, timed INTEGER NOT NULL, by_machine INTEGER NOT NULL,
    last_segment INTEGER NOT NULL);
CREATE INDEX layers_by_source ON layers (source);

-- A layer's segments, some minutes to a row, so that a correction indexes no more than that again.
CREATE TABLE blocks (
    id INTEGER PRIMARY KEY AUTOINCREMENT, layer INTEGER NOT NULL REFERENCES layers ON DELETE CASCADE,
    start REAL, end REAL, cuts TEXT, segments TEXT NOT NULL);
CREATE INDEX blocks_by_layer ON blocks (layer);

-- Which sources a file's text is made from.
CREATE TABLE ties (
    path BLOB NOT NULL REFERENCES files ON DELETE CASCADE,
    source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE, PRIMARY KEY (path, source));
CREATE INDEX ties_by_source ON ties (source);

-- What the index holds: a block, under a file's path. A changed document gets a new number, and keeps its position.
CREATE TABLE documents (
    number INTEGER PRIMARY KEY AUTOINCREMENT, position INTEGER, path BLOB NOT NULL REFERENCES files ON DELETE CASCADE,
    block INTEGER NOT NULL REFERENCES blocks ON DELETE CASCADE, tier TEXT, continues INTEGER NOT NULL,
    is_metadata INTEGER NOT NULL);
CREATE INDEX documents_by_path ON documents (path);
CREATE INDEX documents_by_block ON documents (block);

-- A correction outlives the source and the layer that it was made on, so those are not foreign keys.
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY AUTOINCREMENT, recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    source INTEGER, anchor TEXT NOT NULL, segment TEXT NOT NULL, replaces INTEGER,
    made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, undone INTEGER NOT NULL DEFAULT 0, joins INTEGER, step INTEGER,
    replacement TEXT);
CREATE INDEX corrections_by_joins ON corrections (joins) WHERE joins IS NOT NULL;
CREATE INDEX corrections_by_step ON corrections (step) WHERE step IS NOT NULL;
CREATE INDEX corrections_by_recording ON corrections (recording);
CREATE INDEX corrections_by_source ON corrections (source);
CREATE INDEX corrections_by_replaces ON corrections (replaces) WHERE replaces IS NOT NULL;

CREATE TABLE placements (
    correction INTEGER NOT NULL REFERENCES corrections ON DELETE CASCADE,
    block INTEGER NOT NULL REFERENCES blocks ON DELETE CASCADE, spans TEXT NOT NULL, segment TEXT,
    PRIMARY KEY (block, correction));
CREATE INDEX placements_by_correction ON placements (correction);

-- Notes and edited fields belong to a recording or, in a document, to a link: both follow a file that moves.
CREATE TABLE notes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, recording INTEGER REFERENCES recordings ON DELETE CASCADE,
    link TEXT REFERENCES links ON DELETE CASCADE, source INTEGER, name TEXT, tier TEXT, start REAL, end REAL,
    page INTEGER, anchor TEXT NOT NULL, text TEXT NOT NULL, tags TEXT NOT NULL,
    made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP);
CREATE INDEX notes_by_recording ON notes (recording);
CREATE INDEX notes_by_link ON notes (link);

CREATE TABLE edited_fields (
    recording INTEGER REFERENCES recordings ON DELETE CASCADE, link TEXT REFERENCES links ON DELETE CASCADE,
    fields TEXT NOT NULL);
CREATE INDEX edited_fields_by_recording ON edited_fields (recording);
CREATE INDEX edited_fields_by_link ON edited_fields (link);

-- How far the speaker model has come, and the turns that clustering gave with a setting of speakers.
CREATE TABLE diarizations (
    recording INTEGER PRIMARY KEY REFERENCES recordings ON DELETE CASCADE, progress REAL NOT NULL DEFAULT 0,
    finished INTEGER NOT NULL DEFAULT 0, setting TEXT, turns TEXT);

-- Speaker embeddings, a minute to a row. With them, another count of speakers needs no sound.
CREATE TABLE pieces (
    id INTEGER PRIMARY KEY, recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE, pieces BLOB NOT NULL);
CREATE INDEX pieces_by_recording ON pieces (recording);

-- Those of an RTTM file.
CREATE TABLE turns (source INTEGER PRIMARY KEY REFERENCES sources ON DELETE CASCADE, turns TEXT NOT NULL);

-- Users' changes of speakers.
CREATE TABLE relabels (
    id INTEGER PRIMARY KEY AUTOINCREMENT, change INTEGER NOT NULL,
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE, name TEXT NOT NULL, speaker TEXT, start REAL,
    end REAL, anchor TEXT NOT NULL);
CREATE INDEX relabels_by_recording ON relabels (recording);

-- These two are derived from the four above and from transcripts' labels.
CREATE TABLE speakers (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE, name TEXT NOT NULL, seconds REAL NOT NULL,
    start REAL, voiceprint BLOB, turns TEXT NOT NULL);
CREATE INDEX speakers_by_recording ON speakers (recording);
CREATE TABLE attributions (block INTEGER PRIMARY KEY REFERENCES blocks ON DELETE CASCADE, runs TEXT NOT NULL);

-- Transcripts that raadi wrote, so that it does not take them for somebody's work.
CREATE TABLE exports (
    digest TEXT NOT NULL, source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE, PRIMARY KEY (digest, source));
CREATE INDEX exports_by_source ON exports (source);

-- `merged` and `segments` are what has been made searchable of a file's fields and of the notes on it.
CREATE TABLE metadata (
    path BLOB PRIMARY KEY REFERENCES files ON DELETE CASCADE, tags TEXT NOT NULL, markers TEXT NOT NULL, merged TEXT,
    segments TEXT NOT NULL DEFAULT '[]');

-- Only rows that describe a file are kept.
CREATE TABLE sheet_rows (
    sheet BLOB NOT NULL REFERENCES files ON DELETE CASCADE, line INTEGER NOT NULL, name TEXT NOT NULL,
    fields TEXT NOT NULL, written INTEGER NOT NULL, path BLOB NOT NULL,
    recording INTEGER REFERENCES recordings ON DELETE CASCADE);
CREATE INDEX sheet_rows_by_sheet ON sheet_rows (sheet);
CREATE INDEX sheet_rows_by_path ON sheet_rows (path);
CREATE INDEX sheet_rows_by_recording ON sheet_rows (recording) WHERE recording IS NOT NULL;

CREATE TABLE thesauri (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, content TEXT NOT NULL);
-- Sentence pairs, with a vector for the English of each.
CREATE TABLE lexicons (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, languages TEXT NOT NULL, content TEXT NOT NULL,
    vector BLOB, UNIQUE (name, languages));
CREATE TABLE vocabulary (phrase TEXT PRIMARY KEY);
CREATE TABLE embeddings (digest INTEGER PRIMARY KEY, vector BLOB NOT NULL);
"""


def create(database: Database) -> None:
    database.run_script(_TABLES)
    database.run(f"PRAGMA application_id = {APPLICATION}")
    database.run(f"PRAGMA user_version = {FORMAT}")


def tables(database: Database) -> list[str]:
    return database.column("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
