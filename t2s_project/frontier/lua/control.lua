-- Creating, steering and watching a crawl.
local BLOBS = CRAWL .. 'blobs'
local RESCORED_AT_ONCE = 10000 -- after a training; the rest follows a little with each lease

local function set_all(fields)
  for field, value in pairs(fields) do set(meta, field, value) end
end

-- Of nodes that start together, the first creates the crawl and the others join it.
function free_ops.create()
  if meta.id then return end
  set_all(args.fields)
  set(meta, 'started', now)
  set(meta, 'starting_until', now + CLAIM_MS) -- an empty queue is no ending before `restart`
  call('HSET', BLOBS, 'plan', ARGV[6], 'topic', ARGV[7], 'knowledge', ARGV[8])
  call('SADD', SHARED .. 'crawls', args.name)
end

-- False if another node has changed the plan since this one read it.
function ops.replan()
  if meta.revision ~= args.revision then return false end
  if args.ask then set(meta, 'ask', 'query') end
  set_all(args.fields)
  add(meta, 'revision', 1)
  call('HSET', BLOBS, 'plan', ARGV[6])
  return true
end

-- Its keys are removed next, and this one last, so that a deletion can be resumed.
function free_ops.mark_deleted() set(meta, 'id', args.id) end

function ops.set() set_all(args.fields) end

function ops.restart()
  if meta.state == 'stopped' then set(meta, 'state', 'running') end
  if meta.seeded == 0 and meta.engines == 1 then set(meta, 'ask', 'query') end
  set_all({ off_topic_run = 0, starting_until = 0 })
  ops.wake()
end

-- False if the home is no longer the one that the caller has seen.
function ops.adopt()
  if (meta.home or '') ~= args.former then return false end
  set_all({ home = args.home, home_place = args.place })
  return true
end

-- A seed that failed before gets a new chance if the user named it. One with features is scored
-- as a link is; among equals, the first goes first.
function ops.seed()
  local added = 0
  for _, row in ipairs(args.seeds) do
    local seed = candidate(row)
    local id = id_of(seed.url)
    local e = find(id)
    local is_ranked = seed.features[1] ~= nil
    local is_moved = e and e.state == QUEUED and e.paid == 0
      and (e.kind == KIND.link or e.kind == KIND.seed and args.by_user and is_ranked ~= (e.fixed <= 0))
    if not e or is_moved or is_open_guess(e) or e.state == FAILED and args.by_user then
      if e then dequeue(e) end
      e = new_entry(id, seed, 'seed', seed.source, seed.depth)
      e.fixed = is_ranked and -next_in_line() / 1000 or SEED + next_in_line()
      pool(e, seed.features)
      requeue(e)
      added = added + 1
    end
  end
  add(meta, 'seeded', added)
  return added
end

function ops.skip()
  for _, row in ipairs(args.links) do skip_action(row) end
end

function ops.unlist()
  local kind = call('TYPE', args.key).ok
  for i = 6, #ARGV do
    if kind == 'list' then call('LREM', args.key, 1, ARGV[i]) else call(kind == 'set' and 'SREM' or 'ZREM', args.key, ARGV[i]) end
  end
end

function ops.asked()
  call('HSET', BLOBS, 'engines', ARGV[6])
  set_all({ ask = '', asked_at = meta.pages, vain_asks = args.added == 0 and meta.vain_asks + 1 or 0 })
end

function ops.revisit()
  for _, row in ipairs(args.pages) do
    local page = candidate(row)
    local id = id_of(page.url)
    local e = find(id)
    if not e then
      e = new_entry(id, page, 'revisit', page.source, page.depth)
      e.state = DONE
    end
    local code = e.state == FAILED and failure_code(id)
    if e.state ~= AWAY and code ~= 'acts' and code ~= 'method' then -- only the user's seed undoes those
      local fixed = revisit_score(e, page)
      dequeue(e)
      e.kind, e.fixed = KIND.revisit, fixed
      note_left_over(e)
      save_conditions(id, page.conditions)
      requeue(e)
      if args.free then
        e.paid = 1
        enqueue(e)
      end
    end
  end
end

function ops.requeue()
  local count = 0
  for _, id in ipairs(args.ids) do
    local e = find(id)
    if e and e.state == FAILED and not (args.why == 'refresh' and e.kind == KIND.revisit) then
      if args.why == 'retry' then
        give_back(e)
        pardon(e)
      end
      if args.why == 'refresh' then requeue_lower(e) else requeue(e) end
      count = count + 1
    end
  end
  return count
end

-- Listings, redirects and pages without a record. Returns how many go before the revisits, or
-- false when there are no more.
function ops.requeue_unstored()
  local ids, first = call('SPOP', CRAWL .. 'unstored', 500), 0
  for _, id in ipairs(ids) do
    local e = find(id)
    local was_cut = e and e.state == QUEUED and e.kind == KIND.listing -- and so was among the failures
    if e and (e.state == DONE or e.state == MOVED or was_cut) and e.kind ~= KIND.revisit then
      if call('SISMEMBER', CRAWL .. 'earning', id) == 1 then e.fixed = SEED end -- the best sign of what is new
      if e.kind == KIND.link then requeue_lower(e) else requeue(e) end
      first = first + (e.fixed >= SEED and 1 or 0)
    end
  end
  return #ids > 0 and first
end

-- Some of the URLs that have given a record.
function ops.recorded()
  local found, urls = call('HSCAN', URLS, args.cursor, 'COUNT', 1000), {}
  for i = 1, #found[2], 2 do
    local id, packed = found[2][i], found[2][i + 1]
    if packed:byte(1) == DONE and call('SISMEMBER', CRAWL .. 'unstored', id) == 0 then
      urls[#urls + 1] = decode(id, packed).url
    end
  end
  return { cursor = found[1], urls = urls[1] and urls }
end

function ops.has_seen()
  local e = find(id_of(args.url))
  return e and e.state ~= QUEUED
end

-- Those of these URLs that have yet to be fetched.
function ops.unfetched()
  local urls = {}
  for _, url in ipairs(args.urls) do
    local e = find(id_of(url))
    if not e or e.state == QUEUED and e.kind ~= KIND.revisit then urls[#urls + 1] = url end
  end
  return urls[1] and urls
end

-- Queue URLs whose records are lost, as if they had never been fetched.
function ops.refetch()
  for _, url in ipairs(args.urls) do
    local e = find(id_of(url))
    if e.state == DONE then
      set(meta, 'spent', math.max(meta.spent - 1, 0))
      if e.kind ~= KIND.rdf then set(meta, 'pages', math.max(meta.pages - 1, meta.earlier_pages)) end
      if e.kind == KIND.revisit then e.kind = KIND.link end
      bucket('HDEL', 'fingerprints', e.id)
      requeue(e)
    end
  end
  set(meta, 'on_topic', math.min(meta.on_topic, args.on_topic))
end

function ops.urls()
  local urls = {}
  for _, id in ipairs(args.ids) do urls[id] = find(id).url end
  return urls
end

-- What the scores of these queued URLs are made of, unless they are fixed.
function ops.signals()
  local found = {}
  for _, id in ipairs(args.ids) do
    local e = find(id)
    local known = {}
    read_yields({ e })
    known.folder, known.siblings = yields_around(e)
    known.parents = log(math.max(e.parents, 1))
    for i, name in ipairs(ranking.features) do known[name] = e.features[i] / FULL end
    if e.fixed <= 0 then found[e.url] = known end
  end
  return found
end

function ops.note_run_failure() call('HSET', BLOBS, 'run_failure', args.why, 'failed_worker', args.worker) end

-- It holds only while that process stays.
local function run_failure()
  local why, worker = unpack(call('HMGET', BLOBS, 'run_failure', 'failed_worker'))
  return why and (tonumber(call('ZSCORE', CRAWL .. 'workers', worker)) or 0) >= now and why or nil
end

-- The topic of a crawl whose language was open. The first worker to bring one has its way.
function ops.settle_topic()
  if meta.settled == 1 then return end
  set(meta, 'settled', 1)
  call('HSET', BLOBS, 'topic', ARGV[6])
  return true
end

function ops.replace_topic()
  call('HSET', BLOBS, 'topic', ARGV[6])
end

-- Publish what was learned from the first `samples` samples, unless another worker was quicker.
function ops.publish()
  if meta.learned ~= args.version then return end
  call('HSET', BLOBS, 'learned', ARGV[6])
  call('LTRIM', CRAWL .. 'samples', args.samples, -1)
  set_all({ learned = meta.learned + 1, next_training = args.next_training })
  if meta.fifo == 1 then return true end
  local size = call('HLEN', URLS)
  set(meta, 'stale', size)
  if size <= RESCORED_AT_ONCE then set(meta, 'cursor', '0') end
  rescore(RESCORED_AT_ONCE + 1)
  return true
end

-- Records leave the stream only once the home store has them.
function ops.collected()
  for id, size in pairs(args.sizes) do
    local removed = call('XDEL', CRAWL .. 'records', id)
    add(meta, 'backlog', -size * removed)
    add(meta, 'collected', removed)
  end
end

-- The URLs on rested origins, and those of them whose origin has given pages. The unlikely links of
-- an origin that is up, and only refuses them, are no work.
function ops.abandoned()
  local all, missed = 0, 0
  for _, origin in ipairs(call('ZRANGE', CRAWL .. 'resting', 0, 9999)) do
    local state = host(origin)
    local count = call('ZCOUNT', queue(origin), state.misses >= MOST_MISSES and 0.1 or 0, '+inf')
    all, missed = all + count, missed + ((is_missed(state) or is_network_down()) and count or 0)
  end
  return { all, missed }
end

function ops.status()
  local report = {
    leased = call('ZCOUNT', CRAWL .. 'expiry', now, '+inf'),
    retrying = call('ZCARD', CRAWL .. 'delayed'),
    failed = call('HLEN', CRAWL .. 'failed'),
    uncollected = call('XLEN', CRAWL .. 'records'),
    hosts = call('ZCARD', CRAWL .. 'best'),
    has_home = meta.home ~= nil,
    run_failure = run_failure(),
  }
  for _, field in ipairs({ 'spent', 'budget', 'target', 'on_topic', 'queued', 'dropped', 'retries' }) do
    report[field] = meta[field]
  end
  report.pages, report.refreshed = meta.pages - meta.earlier_pages, meta.earlier_pages > 0
  local function counts(name)
    local flat, found = call('HGETALL', CRAWL .. name), {}
    for i = 1, #flat, 2 do found[flat[i]] = flat[i + 1] end
    return found
  end
  report.progress, report.unstored = progress(), counts('losses')
  if meta.offline == 1 then
    report.reading = { stalled = call('HLEN', CRAWL .. 'stalled'), passed = counts('passed') }
    for field in ('files files_read sized size bytes_read read most_read damaged'):gmatch('%S+') do
      report.reading[field] = string.format('%.0f', meta[field])
    end
  end
  local workers = call('ZRANGEBYSCORE', CRAWL .. 'workers', now, '+inf')
  report.workers = workers[1] and workers
  local slot, pages = math.floor(now / 10000), 0
  for past = slot - 2, slot do pages = pages + (call('GET', CRAWL .. 'rate:' .. past) or 0) end
  report.rate = 1000 * pages / math.max(now - math.max((slot - 2) * 10000, meta.started), 1000)
  report.slowest, report.resting = {}, {}
  report.awaited, report.is_held_up = awaited()
  for _, origin in ipairs(call('ZREVRANGE', CRAWL .. 'slowest', 0, 4)) do
    report.slowest[origin] = host(origin).mean_ms / 1000
  end
  for _, origin in ipairs(call('ZRANGE', CRAWL .. 'resting', 0, 19)) do
    report.resting[origin] = host(origin).reason
  end
  return report
end
