"""Topics in Debian's manuals. They are model-labelled, by patterns for the pages' file names."""

FOLDERS = {
    "python": "python3.11/html",
    "postgresql": "postgresql-doc-15/html",
    "sqlite": "sqlite3",
    "django": "python-django-doc/html",
    "gimp": "../gimp/2.0/help/en",
    "handbook-en": "debian-handbook/html/en-US",
    "handbook-de": "debian-handbook/html/de-DE",
    "handbook-es": "debian-handbook/html/es-ES",
    "handbook-fr": "debian-handbook/html/fr-FR",
}
_SECURITY = (
    "security|firewall|supervision|apparmor|selinux|compromised|rights-man|x509|package-auth"
)
_KERNEL = "kernel-"
_DERIVED = (
    "derivative|ubuntu|linux-mint|knoppix|aptosid|grml|tails|kali|devuan|doudou|raspbian|pureos"
    "|steamos"
)
_DESKTOP = "workstation|graphical|desktop-tools|web-browsers|office-suites|rtc-clients"

# By manual: each query, with what the path of a page on it holds.
TOPICS = {
    "python": {
        "data compression and archiving":
            "/(archiving|zlib|gzip|bz2|lzma|zipfile|tarfile|zipimport)",
        "graphical user interfaces": "/(tk|tkinter.*|dialog|idle|turtle|gui)\\.",
        "XML and HTML parsing": "/(markup|html|xml\\.|pyexpat)",
        "email": "/(email|mailbox|mailcap|smtp|imaplib|poplib)",
        "debugging and profiling": "/(debug|bdb|pdb|faulthandler|profile|timeit|trace|instrum)",
        "writing extension modules in C": "/(c-api|extending)/|/(clinic|cporting|extending)\\.",
        "threads and processes": "/(concurren|threading|multiprocessing|subprocess|queue|_thread)",
        "mathematics and numbers":
            "/(numeric|numbers|c?math|decimal|fractions|random|statis|floatingp)",
    },
    "postgresql": {
        "full text search":
            "/(textsearch|dict-|unaccent)|textsearch|-ts(config|dict|parser|templ)|-ts-",
        "indexes":
            "/(indexes|index-|indexam|btree|gist|spgist|gin|brin|hash-|bloom|xindex)"
            "|(create|alter|drop|re|-)index",
        "client authentication":
            "/(client-auth|auth-|gssapi|sspi|sasl|libpq-(ldap|pgpass|ssl)|ssl-tcp)",
        "triggers": "trigger",
        "data types":
            "/(datatype|arrays|rowtypes|rangetypes|domains|xtypes|extend-type|typeconv)"
            "|(create|alter|drop)type",
        "concurrency control and locking":
            "/(mvcc|transaction-iso|explicit-lock|applevel|locking|sql-lock|sql-set-trans"
            "|view-pg-locks|runtime-config-locks|index-locking|pgrowlocks)",
        "stored procedures in Python and Perl": "/pl(python|perl)",
    },
    "handbook-en": {"security": _SECURITY, "the Linux kernel": _KERNEL},
    "handbook-de": {"Sicherheit": _SECURITY, "abgeleitete Distributionen": _DERIVED},
    "handbook-es": {"entornos de escritorio": _DESKTOP, "núcleo Linux": _KERNEL},
    "handbook-fr": {"sécurité": _SECURITY, "bureautique et environnement graphique": _DESKTOP},
}  # fmt: skip

# The same for two manuals that are served as two sites, and crawled together.
PAIR = "python", "postgresql"
PAIR_TOPICS = {
    "dates and times": "datetime|/(time|calendar|zoneinfo|functions-formatting)\\.|timezone",
    "encryption and authentication":
        "ssl|crypt|hashlib|hmac|secrets|auth-|-auth|gssapi|ssh-|passwordcheck|pgpass|spoofing",
    "logging and monitoring": "logging|syslog|logfile|monitoring|progress-rep|event-log|pgstatst",
    "concurrency and locking":
        "/(concurren|threading|multiproc|_thread|queue|asyncio-sync|mvcc|transaction-iso|applevel)"
        "|locking|-locks?\\.|pgrowlocks",
    "character encodings and locales":
        "unicode|codec|locale|charset|multibyte|collation|i18n|gettext|/nls|createconversion",
    "network protocols":
        "/(protocol|internet|socket|ssl\\.|http|ftplib|poplib|imaplib|smtp|nntplib|telnetlib|urllib"
        "|xmlrpc|asyncio-(protocol|stream)|sasl)",
}  # fmt: skip

# No weight is fitted on these: the manual, the budget, and the pages that the crawl must keep.
CHECKS = {
    "asyncio networking": (
        "python", 100, "library/asyncio-stream library/asyncio-protocol library/asyncio-eventloop"
    ),
    "replication and backup": (
        "postgresql", 200, "backup-dump app-pgdump app-pgrestore warm-standby-failover hot-standby"
    ),
    "Paketverwaltung": (
        "handbook-de", 127, "apt sect.apt-get packaging-system sect.manipulating-packages-with-dpkg"
    ),
    "seguridad de red": ("handbook-es", 127, "sect.firewall-packet-filtering"),
}  # fmt: skip
