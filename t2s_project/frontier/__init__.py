"""Everything that workers share through Redis.

Queues are per origin and turns per registered domain. So a dead old.example.org holds up nothing
on www.example.org, yet the two never get requests at once. scrapy-redis's own queue is not used,
since it pickles requests and pops them without a lease.

The keys of layout 3 follow, under the prefix `{t2s}:`. These are shared by all crawls:

    crawls                                the crawls' names
    turn:SITE, robots:ORIGIN, claim:NAME  hosts' turns, robots.txt and one-worker jobs; they expire
    skipped_ms                            added to the server's clock; only tests set it

These belong to one crawl, under `crawl:NAME:`:

    meta                          counters, limits and weights
    blobs                         the plan, topic and knowledge, what was learned, a run's failure
    urls                          an entry for each URL seen, by 64 bits of its SHA-1
    yields                        fading sums of relevance: by folder, query, source page, engine
    queue:ORIGIN, host:ORIGIN     an origin's URLs by score, and its health
    ready:REGION, worth_waiting:REGION, waiting, resting, best, worst, slowest
                                  origins, by score or time
    leases, expiry, workers       work in flight
    delayed                       retries
    failed, losses                the reasons for failures, and for pages without a record
    moved, unstored               redirects, and URLs to refresh
    validators:XXXX               a revisit's ETag and Last-Modified
    lastmods:XXXX                 each page's latest date in a sitemap, and that sitemap
    sites                         requests by site
    shapes, phrases:SHAPE, skipped:GROUP, earning
                                  the debts of shapes and listings, the phrases seen, the URLs
                                  skipped, and the listings that have yielded
    guesses:ORIGIN                URLs that were queued though nothing links to them
    doubtful                      earlier failures that are queued again
    duplicates:XXXX, fingerprints:XXXX
                                  pages by the digests of their text, and each one's digests
    requests                      the fingerprints of the user's own requests, for scrapy-redis
    records, samples              pages for the collector, and pages to learn from
    files, slices, stalled        archives: all files, what is left to read, and what cannot be now
    crashes, damage, passed       deaths by slice; damaged records; captures that are no pages
    captured:XXXX, site_files     each URL's latest capture, and what captured robots.txt files say
    start_urls, rate:N            pushed seeds, and recent counts

XXXX is the start of a row's key; lua/buckets.lua says why.
"""
