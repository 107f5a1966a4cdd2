-- Creating, steering and watching a crawl.
local BLOBS = CRAWL .. 'blobs'
local RESCORED_AT_ONCE = 10000 -- after a lesson; the rest follows a little with each lease

local function set_all(fields)
  for field, value in pairs(fields) do set(meta, field, value) end
end

-- Of nodes that start together, the first creates the crawl and the others join it.
function free_ops.create()
  if meta.id then return end
  set_all(args.fields)
  set(meta, 'started', now)
  set(meta, 'planting_until', now + CLAIM_MS) -- an empty queue is no ending before `restart`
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

function ops.set() set_all(args.fields) end

function ops.restart()
  if meta.state == 'stopped' then set(meta, 'state', 'running') end
  if meta.seeded == 0 and meta.engines == 1 then set(meta, 'ask', 'query') end
  set_all({ drought = 0, planting_until = 0 })
  wake_rested()
end

function ops.adopt()
  if not meta.home or args.force then set(meta, 'home', args.home) end
  return meta.home
end

-- A seed is {url, site, lane, shape, source, regions}. One that failed before gets a new chance
-- if the user named it.
function ops.seed()
  local added = 0
  for _, seed in ipairs(args.seeds) do
    local id = id_of(seed[1])
    local e = find(id)
    local promoted = e and e.state == QUEUED and e.paid == 0 and e.kind == KIND.link
    if not e or promoted or e.state == FAILED and args.by_user then
      if e then dequeue(e) end
      e = new_entry(id, seed, 'seed', seed[5], 0)
      e.fixed, e.regions = SEED + next_in_line(), seed[6]
      requeue(e)
      added = added + 1
    end
  end
  add(meta, 'seeded', added)
  return added
end

function ops.unlist()
  local key = CRAWL .. 'start_urls'
  for i = 6, #ARGV do
    if args.is_set then call('SREM', key, ARGV[i]) else call('LREM', key, 1, ARGV[i]) end
  end
end

function ops.asked()
  call('HSET', BLOBS, 'engines', ARGV[6])
  set_all({ ask = '', asked_at = meta.pages, vain_asks = args.added == 0 and meta.vain_asks + 1 or 0 })
end

-- A page is {url, site, lane, shape, source, depth, score, request headers}.
function ops.revisit()
  for _, page in ipairs(args.pages) do
    local id = id_of(page[1])
    local e = find(id)
    if not e then
      e = new_entry(id, page, 'revisit', page[5], page[6])
      e.state = DONE
    end
    if e.state ~= AWAY then
      dequeue(e)
      e.kind, e.fixed = KIND.revisit, page[7]
      call('HSET', CRAWL .. 'conditions', id, cjson.encode(page[8]))
      requeue(e)
    end
  end
end

function ops.requeue()
  local count = 0
  for _, id in ipairs(args.ids) do
    local e = find(id)
    if e and e.state == FAILED then
      if args.refund and e.paid == 1 and meta.spent > 0 then add(meta, 'spent', -1) end
      requeue(e)
      count = count + 1
    end
  end
  return count
end

function ops.requeue_unstored()
  local ids = call('SPOP', CRAWL .. 'unstored', 500)
  for _, id in ipairs(ids) do
    local e = find(id)
    if e and (e.state == DONE or e.state == MOVED) then
      if e.kind == KIND.listing then e.fixed = SEED end -- it is the best sign of what is new
      requeue(e)
    end
  end
  return #ids > 0
end

function ops.offer()
  local parent = find(id_of(args.parent))
  for _, link in ipairs(parent and args.links or {}) do offer(link, parent) end
  trim()
end

function ops.urls()
  local urls = {}
  for _, id in ipairs(args.ids) do urls[id] = find(id).url end
  return urls
end

-- What the scores of these queued URLs are made of.
function ops.signals()
  local found = {}
  for _, id in ipairs(args.ids) do
    local e = find(id)
    local known = signals(e)
    for i, name in ipairs(ranking.features) do known[name] = e.evidence[i] / FULL end
    found[e.url] = known
  end
  return found
end

-- The topic of a crawl whose language was open. The first worker to bring one has its way.
function ops.settle_topic()
  if meta.settled == 1 then return end
  set(meta, 'settled', 1)
  call('HSET', BLOBS, 'topic', ARGV[6])
  return true
end

-- One step from layout 1, where a URL had a tenth feature, and three had other meanings. It may
-- be repeated.
function free_ops.migrate()
  if meta.layout ~= 1 then return '0' end
  if call('ZCOUNT', CRAWL .. 'workers', now, '+inf') > 0 then return false end
  load_ranking(args.ranking)
  local found = call('HSCAN', URLS, args.cursor, 'COUNT', 1000)
  for i = 1, #found[2], 2 do
    local e = decode(found[2][i], found[2][i + 1])
    if e.url:sub(1, 4) ~= 'http' then
      e.url, e.evidence[4], e.evidence[6], e.evidence[8] = e.url:sub(3), 32768, 0, 0
      save(e)
    end
  end
  if found[1] == '0' then
    call('DEL', CRAWL .. 'lessons')
    set_all({ layout = 2, ranking = args.ranking, stale = call('HLEN', URLS), next_lesson = 0 })
  end
  return found[1]
end

-- Publish what was learned from the first `lessons` lessons, unless another worker was quicker.
function ops.publish()
  if meta.learned ~= args.version then return end
  call('HSET', BLOBS, 'learned', ARGV[6])
  call('LTRIM', CRAWL .. 'lessons', args.lessons, -1)
  set_all({ learned = meta.learned + 1, next_lesson = args.next_lesson })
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
    add(meta, 'backlog', -size * call('XDEL', CRAWL .. 'records', id))
  end
end

function ops.status()
  local report = {
    leased = call('ZCOUNT', CRAWL .. 'expiry', now, '+inf'),
    retrying = call('ZCARD', CRAWL .. 'delayed'),
    failed = call('HLEN', CRAWL .. 'failed'),
    uncollected = call('XLEN', CRAWL .. 'records'),
    hosts = call('ZCARD', CRAWL .. 'best'),
    has_home = meta.home ~= nil,
  }
  for _, field in ipairs({ 'spent', 'budget', 'target', 'on_topic', 'queued', 'dropped', 'retries' }) do
    report[field] = meta[field]
  end
  report.pages, report.refreshed = meta.pages - meta.earlier_pages, meta.earlier_pages > 0
  report.condition = meta.state ~= 'running' and meta.state
    or meta.backlog > meta.backlog_cap and 'backlog'
    or condition(meta.patient_until > now, false)
  local workers = call('ZRANGEBYSCORE', CRAWL .. 'workers', now, '+inf')
  report.workers = workers[1] and workers
  local slot, pages = math.floor(now / 10000), 0
  for past = slot - 2, slot do pages = pages + (call('GET', CRAWL .. 'rate:' .. past) or 0) end
  report.rate = 1000 * pages / math.max(now - math.max((slot - 2) * 10000, meta.started), 1000)
  report.slowest, report.resting = {}, {}
  for _, origin in ipairs(call('ZREVRANGE', CRAWL .. 'slowest', 0, 4)) do
    report.slowest[origin] = host(origin).mean_ms / 1000
  end
  for _, origin in ipairs(call('ZRANGE', CRAWL .. 'resting', 0, 19)) do
    report.resting[origin] = host(origin).reason
  end
  return report
end
