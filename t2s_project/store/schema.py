"""The tables of the store, as the steps that lead to each format version."""

APPLICATION_ID = 0x54325300  # "T2S", in SQLite's file header

# Lists, counts and filters read `pages` alone, so everything bulky has a table of its own.
_VERSION_1 = (
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID",
    "INSERT INTO facts VALUES ('id', lower(hex(randomblob(16)))), ('revision', 0)",
    """CREATE TABLE crawls (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        query TEXT NOT NULL,
        options TEXT NOT NULL,  -- JSON
        topic BLOB NOT NULL,
        learned BLOB NOT NULL,
        knowledge BLOB NOT NULL
    )""",
    """CREATE TABLE clusters (
        id INTEGER PRIMARY KEY,
        path TEXT NOT NULL UNIQUE  -- a JSON list, since a name may hold a slash
    )""",
    """CREATE TABLE pages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,  -- the order of first arrival
        crawl INTEGER NOT NULL REFERENCES crawls,
        revision INTEGER NOT NULL,  -- the store's, when this row last changed
        is_rdf INTEGER NOT NULL,
        gone_at REAL,
        cluster INTEGER NOT NULL REFERENCES clusters,
        grown INTEGER NOT NULL,
        t2s REAL NOT NULL,
        relevance REAL NOT NULL,
        on_topic INTEGER NOT NULL,
        soft_error INTEGER NOT NULL,
        duplicate_of TEXT,
        host TEXT NOT NULL,
        language TEXT NOT NULL,
        date TEXT,
        depth INTEGER NOT NULL,
        first_seen_at REAL NOT NULL,
        changed_at REAL NOT NULL,
        fetched_at REAL NOT NULL,
        checked_at REAL NOT NULL,
        visits INTEGER NOT NULL DEFAULT 1,
        changes INTEGER NOT NULL DEFAULT 0,
        url TEXT NOT NULL,
        title TEXT NOT NULL,
        found_via TEXT NOT NULL,
        seed_regions TEXT NOT NULL,  -- JSON
        media_type TEXT NOT NULL,
        canonical TEXT,
        digest BLOB NOT NULL,
        UNIQUE (url, crawl)
    )""",
    "CREATE INDEX pages_by_cluster ON pages (cluster, relevance)",
    "CREATE INDEX pages_by_revision ON pages (revision)",
    "CREATE TABLE placements (page INTEGER PRIMARY KEY, placement BLOB NOT NULL)",
    """CREATE TABLE analyses (
        serial INTEGER PRIMARY KEY AUTOINCREMENT,  -- new at every write; the index follows it
        page INTEGER NOT NULL UNIQUE,
        terms BLOB NOT NULL,
        outlinks BLOB NOT NULL
    )""",
    """CREATE TABLE contents (
        page INTEGER PRIMARY KEY,
        headers BLOB NOT NULL,
        extra BLOB NOT NULL,
        text BLOB NOT NULL,
        body BLOB NOT NULL  -- last, so that reading the other columns skips it
    )""",
    """CREATE TABLE corrections (
        crawl INTEGER NOT NULL REFERENCES crawls,
        url TEXT NOT NULL,
        path TEXT,  -- JSON
        on_topic INTEGER,
        PRIMARY KEY (crawl, url)
    ) WITHOUT ROWID""",
)

_NOW = "(julianday('now') - 2440587.5) * 86400"
_IN_FEEDS = "({0}.gone_at ISNULL AND {0}.on_topic AND {0}.duplicate_of ISNULL)".format
_IN_RECORD = (
    "changed_at, gone_at, on_topic, duplicate_of, cluster, title, language, date, canonical"
)
_OLD, _NEW = (", ".join(f"{row}.{c}" for c in _IN_RECORD.split(", ")) for row in ("old", "new"))
_VERSION_2 = (
    # When its record last changed in more than its scores, and when it last left the feeds.
    "ALTER TABLE pages ADD COLUMN updated_at REAL NOT NULL DEFAULT 0",
    "ALTER TABLE pages ADD COLUMN left_at REAL",
    # The visits in a row that found it gone, and the refreshes to skip; below 0 it is due.
    "ALTER TABLE pages ADD COLUMN misses INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE pages ADD COLUMN due_in INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE pages ADD COLUMN reader INTEGER NOT NULL DEFAULT 1",  # see records.Record
    """UPDATE pages SET updated_at = coalesce(gone_at, changed_at), misses = gone_at NOTNULL,
        left_at = CASE WHEN on_topic AND duplicate_of ISNULL THEN gone_at END""",
    # A page after this one has only had a provisional verdict, which no export has shown.
    "INSERT INTO facts SELECT 'shown', coalesce(max(id), 0) FROM pages",
    f"""CREATE TRIGGER page_added AFTER INSERT ON pages BEGIN
        UPDATE pages SET updated_at = {_NOW} WHERE id = new.id;
    END""",
    f"""CREATE TRIGGER page_updated AFTER UPDATE OF {_IN_RECORD} ON pages
    WHEN ({_OLD}) IS NOT ({_NEW}) BEGIN
        UPDATE pages SET updated_at = {_NOW}, left_at = CASE
            WHEN {_IN_FEEDS("old")} AND NOT {_IN_FEEDS("new")}
                AND (new.gone_at NOTNULL OR id <= (SELECT value FROM facts WHERE name = 'shown'))
            THEN {_NOW} ELSE left_at END
        WHERE id = new.id;
    END""",
    "CREATE TABLE fingerprints (page INTEGER PRIMARY KEY, fingerprint BLOB NOT NULL)",
    """CREATE TABLE doubts (
        page INTEGER PRIMARY KEY,
        kind TEXT NOT NULL,
        runs INTEGER NOT NULL DEFAULT 0,  -- that have ended with this doubt
        is_fresh INTEGER NOT NULL DEFAULT 1,  -- it was raised again since
        record BLOB NOT NULL
    )""",
)

_VERSION_3 = (
    """CREATE TABLE model_answers (
        crawl INTEGER NOT NULL REFERENCES crawls,
        url TEXT NOT NULL,
        on_topic INTEGER,  -- NULL if the question got no usable answer
        PRIMARY KEY (crawl, url)
    ) WITHOUT ROWID""",
    "CREATE INDEX copies ON pages (duplicate_of) WHERE duplicate_of NOTNULL",
)

_STANDING = f"({_IN_FEEDS('{0}')} * (1 + ({{0}}.kind = 'article' OR {{0}}.is_chosen)))".format
_PLACE = f"{{0}}.gone_at, {_STANDING('{0}')}, {{0}}.cluster, round({{0}}.relevance, 4)".format
_SINCE_4 = "is_translation", "kind"  # more columns of a page's record
_OLD_4, _NEW_4 = (", ".join(f"{row}.{c}" for c in _SINCE_4) for row in ("old", "new"))
_VERSION_4 = (
    "ALTER TABLE pages ADD COLUMN kind TEXT NOT NULL DEFAULT 'article'",
    "ALTER TABLE pages ADD COLUMN is_chosen INTEGER NOT NULL DEFAULT 0",  # see model.Page
    "ALTER TABLE pages ADD COLUMN needs_scripts INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE pages ADD COLUMN description INTEGER",  # see Document
    "CREATE INDEX described ON pages (crawl, host, description) WHERE description NOTNULL",
    "ALTER TABLE pages ADD COLUMN is_translation INTEGER NOT NULL DEFAULT 0",  # see model.Page
    "DROP TRIGGER page_updated",
    f"""CREATE TRIGGER page_updated
    AFTER UPDATE OF {_IN_RECORD}, {", ".join(_SINCE_4)}, is_chosen ON pages
    WHEN ({_OLD}, {_OLD_4}, {_STANDING("old")}) IS NOT ({_NEW}, {_NEW_4}, {_STANDING("new")}) BEGIN
        UPDATE pages SET updated_at = {_NOW}, left_at = CASE
            WHEN {_STANDING("old")} = 2 AND {_STANDING("new")} < 2
                AND (new.gone_at NOTNULL OR id <= (SELECT value FROM facts WHERE name = 'shown'))
            THEN {_NOW} ELSE left_at END
        WHERE id = new.id;
    END""",
    # Where a page was before, so that a feed of one cluster, or of the most relevant pages, can
    # say that it has entered or left. Whole percents keep a page's rows few.
    """CREATE TABLE former_places (
        page INTEGER NOT NULL,
        standing INTEGER NOT NULL,  -- 2 in the default feeds, 1 if only its kind kept it out, or 0
        cluster INTEGER NOT NULL,
        percent INTEGER NOT NULL,  -- its relevance, rounded down
        until REAL NOT NULL,
        PRIMARY KEY (page, standing, cluster, percent)
    ) WITHOUT ROWID""",
    f"INSERT INTO facts SELECT 'places_since', (count(*) > 0) * {_NOW} FROM pages",
    f"""CREATE TRIGGER page_moved
    AFTER UPDATE OF gone_at, on_topic, duplicate_of, cluster, relevance, kind, is_chosen ON pages
    WHEN old.gone_at ISNULL AND old.id <= (SELECT value FROM facts WHERE name = 'shown')
        AND ({_PLACE("old")}) IS NOT ({_PLACE("new")}) BEGIN
        INSERT INTO former_places VALUES (
            old.id, {_STANDING("old")}, old.cluster,
            CAST(round(old.relevance, 4) * 100 + 1e-6 AS INTEGER), {_NOW}
        ) ON CONFLICT (page, standing, cluster, percent) DO UPDATE SET until = excluded.until;
    END""",
    "ALTER TABLE pages ADD COLUMN successor TEXT",  # the URL that its content has moved to
    "CREATE INDEX predecessors ON pages (successor) WHERE successor NOTNULL",
    "ALTER TABLE corrections ADD COLUMN is_example INTEGER NOT NULL DEFAULT 1",
    # A page's verdict and cluster before any answer; see results.py.
    """CREATE TABLE results (
        page INTEGER PRIMARY KEY,
        model INTEGER NOT NULL DEFAULT 0,  -- the version that has filed it; 0 for a worker
        relevance REAL NOT NULL,
        alone REAL,
        placement BLOB NOT NULL,
        home BLOB,
        terms BLOB,
        point BLOB
    )""",
    """CREATE TABLE models (
        crawl INTEGER NOT NULL REFERENCES crawls,
        part TEXT NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (crawl, part)
    )""",
    """CREATE TABLE outlines (
        page INTEGER PRIMARY KEY,
        site INTEGER NOT NULL,
        is_new INTEGER NOT NULL,  -- it has not yet been compared with its site's template
        digest BLOB,  -- of the page, when it last was
        outline BLOB NOT NULL
    )""",
    "CREATE INDEX outlines_by_site ON outlines (site)",
    "CREATE INDEX new_outlines ON outlines (site) WHERE is_new",
    "ALTER TABLE analyses ADD COLUMN instances BLOB",  # NULL if only its body can tell
    # See rights.py. `rights_at` is when any of the other three last changed.
    "ALTER TABLE pages ADD COLUMN stated BLOB",
    "ALTER TABLE pages ADD COLUMN license TEXT",
    "ALTER TABLE pages ADD COLUMN opt_outs TEXT NOT NULL DEFAULT 'unknown:page'",
    "ALTER TABLE pages ADD COLUMN rights_at REAL NOT NULL DEFAULT 0",
    "ALTER TABLE pages ADD COLUMN restated_at REAL NOT NULL DEFAULT 0",  # see model.Page
    # The rest is for t2s_project/upgrade.py. A note is a blob.
    "INSERT INTO facts SELECT 'upgrade:' || name, CAST('0' AS BLOB) FROM crawls",
)

# MIGRATIONS[n] takes a store from version n to n + 1. A released step is never edited.
MIGRATIONS: tuple[tuple[str, ...], ...] = (_VERSION_1, _VERSION_2, _VERSION_3, _VERSION_4)
