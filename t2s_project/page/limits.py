"""What one response may cost. docs/pages.md says what happens past each limit."""

MAX_BYTES = 10 * 2**20  # after decompression
MAX_PDF_BYTES = 50 * 2**20
MAX_NESTING = 256  # libxml2's own limit
MAX_TAGS = 300_000
MAX_LINKS = 5_000
MAX_LISTING_LINKS = 50_000  # the sitemap protocol's own limit
MAX_URL_LENGTH = 2_000
MAX_TEXT_LENGTH = 1_000_000
MAX_TITLE_LENGTH = 300
MAX_ANCHOR_LENGTH = 200
