"""What one response may cost. docs/pages.md says what happens past each limit."""

MAX_BYTES = 10 * 2**20  # after decompression
MAX_PDF_BYTES = 50 * 2**20
MAX_SITEMAP_BYTES, MAX_ENTRIES = 50 * 2**20, 50_000  # as sitemaps.org allows
MAX_NESTING = 5000
MAX_TAGS = 300_000
MAX_ATTRIBUTES = 1_000  # on one tag
MAX_LINKS = 10_000
MAX_URL_LENGTH = 2_000
MAX_TEXT_LENGTH = 1_000_000
TEXT_CUT = f"more than {MAX_TEXT_LENGTH:,} characters of text"
MAX_MARKDOWN_LENGTH = 2 * MAX_TEXT_LENGTH
MARKDOWN_CUT = f"more than {MAX_MARKDOWN_LENGTH:,} characters of Markdown"
MAX_TITLE_LENGTH = 300
MAX_ANCHOR_LENGTH = 200
MAX_PDF_PAGES = 300
PDF_CPU_SECONDS = 10
PDF_WALL_SECONDS = 30
PDF_MEMORY = 500 * 2**20
