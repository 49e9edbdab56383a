"""The tables, as the steps that lead from nothing to the current format. A released step never changes.

An older index is migrated by its first writer. Until then it is read as it is, which lets a read-only
one be searched. So `Reader` may rely on a later step only after a look at `Database.version`.
"""

LISTED = "IN (SELECT value FROM json_each(?))"
"""A test against a list that is passed as JSON."""

_FORMAT_1 = """
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- What a file looks like, stored once however many files hold the same bytes.
CREATE TABLE contents (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    digest TEXT NOT NULL,
    part INTEGER NOT NULL,
    facts TEXT NOT NULL,
    signature BLOB,
    signature_lead REAL,
    UNIQUE (digest, part)
);
CREATE INDEX contents_by_signature ON contents (signature_lead) WHERE signature_lead IS NOT NULL;
CREATE TABLE views (
    content INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE,
    count INTEGER NOT NULL,
    vectors BLOB NOT NULL
);
CREATE TABLE thumbnails (
    content INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE,
    image BLOB NOT NULL
);

-- Paths are bytes, as a file name need not be valid Unicode.
CREATE TABLE files (
    key INTEGER PRIMARY KEY,
    collection TEXT NOT NULL,
    path BLOB NOT NULL,
    root BLOB NOT NULL,
    mount BLOB NOT NULL,
    stamp TEXT NOT NULL,
    companions TEXT NOT NULL,
    unsupported TEXT NOT NULL DEFAULT '{}',
    UNIQUE (path, collection)
);
CREATE TABLE items (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    collection TEXT NOT NULL,
    content INTEGER NOT NULL REFERENCES contents,
    file INTEGER REFERENCES files ON DELETE CASCADE,
    member TEXT NOT NULL DEFAULT '',
    part INTEGER NOT NULL DEFAULT 0,
    format TEXT NOT NULL DEFAULT ''
);
CREATE INDEX items_by_content ON items (content);
CREATE INDEX items_by_collection ON items (collection, content);
CREATE INDEX items_by_file ON items (file, member) WHERE file IS NOT NULL;
CREATE VIRTUAL TABLE names USING fts5 (words, tokenize = 'porter unicode61');
CREATE TRIGGER forget_names AFTER DELETE ON items BEGIN DELETE FROM names WHERE rowid = old.number; END;
CREATE TABLE failures (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    member TEXT NOT NULL,
    cause TEXT NOT NULL,
    PRIMARY KEY (file, member)
);
CREATE TABLE adaptations (
    token TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    state BLOB NOT NULL
);
"""

DOUBTFUL_IN_FORMAT_1 = """SELECT file FROM failures
    UNION SELECT file FROM items WHERE format = 'glb' OR member GLOB '* ([2-9]).*'"""
"""Files to read again. Format 1 stored passing trouble as failures, did not hash the buffers that a GLB
links to, and could give two members of an archive one name."""

SAVED_BOXES = """SELECT key AS content, max(x, y, z) AS a, x + y + z - max(x, y, z) - min(x, y, z) AS b,
    min(x, y, z) AS c FROM (SELECT key, json_extract(facts, '$.size_mm[0]') AS x,
    json_extract(facts, '$.size_mm[1]') AS y, json_extract(facts, '$.size_mm[2]') AS z FROM contents)
    WHERE x IS NOT NULL"""
"""All that format 1 knows of the rows of ``boxes``."""

_FORMAT_2 = f"""
-- The `stamps.origin_of` the item's file when it was last seen. It tells a rename from a copy.
ALTER TABLE items ADD COLUMN origin TEXT NOT NULL DEFAULT '';

-- Ids whose items have gone. Each is given out again only to the object that had it.
CREATE TABLE former_ids (
    id TEXT PRIMARY KEY,
    collection TEXT NOT NULL,
    digest TEXT NOT NULL,
    part INTEGER NOT NULL,
    origin TEXT NOT NULL,
    path BLOB NOT NULL,
    member TEXT NOT NULL,
    -- Set while the place waits for it, as when its file is broken for a time.
    file INTEGER REFERENCES files ON DELETE SET NULL
);
CREATE INDEX former_ids_by_digest ON former_ids (digest, part, collection, origin, member);
CREATE INDEX former_ids_by_path ON former_ids (path, member, digest, part);
CREATE INDEX former_ids_by_file ON former_ids (file, member) WHERE file IS NOT NULL;

-- The geometry channel, in millimetres. Its large values have tables of their own, so that scans are quick.
CREATE TABLE geometry (
    content INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE,
    version INTEGER NOT NULL,
    radius REAL NOT NULL,
    diameter REAL NOT NULL,
    area REAL NOT NULL,
    triangles INTEGER NOT NULL,
    flaws INTEGER NOT NULL
);
CREATE INDEX geometry_by_size ON geometry (version, radius, diameter, area);
CREATE TABLE pairs (content INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE, data BLOB NOT NULL);
CREATE TABLE meshes (
    content INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE,
    centre TEXT NOT NULL,
    blur REAL NOT NULL,
    data BLOB NOT NULL
);
-- Three sides, the longest first. A shape may be measured in more than one way.
CREATE TABLE boxes (content INTEGER NOT NULL REFERENCES contents ON DELETE CASCADE, a REAL, b REAL, c REAL);
CREATE INDEX boxes_by_content ON boxes (content);
CREATE INDEX boxes_by_size ON boxes (a, b, c, content);
INSERT INTO boxes {SAVED_BOXES};
CREATE TABLE holes (
    content INTEGER NOT NULL REFERENCES contents ON DELETE CASCADE,
    diameter REAL NOT NULL,
    count INTEGER NOT NULL
);
CREATE INDEX holes_by_content ON holes (content);
CREATE INDEX holes_by_size ON holes (diameter, content, count);

UPDATE files SET stamp = '?' || stamp WHERE key IN ({DOUBTFUL_IN_FORMAT_1});
"""

NAMED_ITEMS = """SELECT number, path, root, member, items.part,
    json_extract(facts, '$.part_name') AS part_name
    FROM items JOIN files ON files.key = file JOIN contents ON contents.key = content"""
WORDS_OF_ITEMS = """SELECT number AS item, own_words(path, member, part, part_name) AS own,
    folder_words(path, root, member, part) AS folders"""
"""From `NAMED_ITEMS`, the rows of ``names``. The functions are those of `store.words`."""

LONGEST_SIDE = """max(json_extract(facts, '$.size_mm[0]'), json_extract(facts, '$.size_mm[1]'),
    json_extract(facts, '$.size_mm[2]'))"""

_FORMAT_3 = f"""
CREATE INDEX contents_by_length ON contents ({LONGEST_SIDE});

-- Contents that have no row in `views` yet.
CREATE TABLE unencoded (content INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE);
-- The looks by the recipe that an upgrade leads to. They replace `views` once all are there.
CREATE TABLE next_views (
    content INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE,
    count INTEGER NOT NULL,
    vectors BLOB NOT NULL
);

CREATE TABLE sources (
    path BLOB NOT NULL,
    collection TEXT NOT NULL,
    photos INTEGER NOT NULL,
    ignore TEXT NOT NULL,
    -- What its last whole scan left out.
    outcome TEXT NOT NULL DEFAULT '{{}}',
    PRIMARY KEY (path, collection, photos)
);
-- What the user removed stays out, whether it was named by its path or by its id.
CREATE TABLE removed_paths (path BLOB NOT NULL, collection TEXT NOT NULL, PRIMARY KEY (path, collection));
ALTER TABLE former_ids ADD COLUMN is_removed INTEGER NOT NULL DEFAULT 0;
CREATE INDEX former_ids_removed ON former_ids (path) WHERE is_removed;

DROP TRIGGER forget_names;
DROP TABLE names;
CREATE TABLE names (
    item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    own TEXT NOT NULL,
    folders TEXT NOT NULL
);
INSERT INTO names {WORDS_OF_ITEMS} FROM ({NAMED_ITEMS});
"""

_FORMAT_4 = """
CREATE TABLE forms (content INTEGER PRIMARY KEY REFERENCES contents ON DELETE CASCADE, data BLOB NOT NULL);
"""

LACKS_SOURCES = "lacks sources"
"""A setting for as long as some files are from an earlier format, and have no source."""

STEPS = (_FORMAT_1, _FORMAT_2, _FORMAT_3, _FORMAT_4)
FORMAT_VERSION = len(STEPS)
APPLICATION_ID = 0x53534B31
