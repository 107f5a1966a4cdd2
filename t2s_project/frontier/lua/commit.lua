-- Ending a lease: the record, the links and the host's turn change together or not at all.
-- Only the holder of a live lease gets past end_lease(), so a second run changes nothing.
local MAX_HOPS = 10
local FRUITLESS_COST = 8 -- against 1 for a page of the same shape that gave something new
local RAIN = 50 -- pages of drought that one on-topic page undoes

local function count_page(e, outcome)
  add(meta, 'pages', 1)
  local slot = CRAWL .. 'rate:' .. math.floor(now / 10000)
  call('INCR', slot)
  call('PEXPIRE', slot, 90000)
  if e.kind == KIND.revisit then return end
  local found = outcome.on_topic and 1 or 0
  add(meta, 'on_topic', found)
  set(meta, 'recent', 0.97 * meta.recent + 0.03 * found)
  set(meta, 'drought', math.max(meta.drought + (outcome.on_topic and -RAIN or 1), 0))
end

local endings = {}

function endings.done(e, outcome)
  e.state = DONE
  if outcome.reason then fail(e, outcome.reason) else save(e) end
  if ARGV[6] == '' then call('SADD', CRAWL .. 'unstored', e.id) end
  if outcome.page then count_page(e, outcome) end
  if not outcome.original then call('HDEL', CRAWL .. 'prints', e.id) end
  if e.shape > 0 then
    call('HINCRBY', CRAWL .. 'shapes', e.shape, outcome.on_topic and not outcome.thin and 1 or FRUITLESS_COST)
  end
  for _, link in ipairs(outcome.links or {}) do offer(link, e) end
  if ARGV[7] ~= '' then call('RPUSH', CRAWL .. 'lessons', ARGV[7]) end
  trim()
end

function endings.unchanged(e)
  e.state = DONE
  save(e)
  count_page(e)
end

function endings.failed(e, outcome) fail(e, outcome.reason) end

function endings.barred(e, outcome)
  refund(e)
  fail(e, outcome.reason)
end

function endings.returned(e)
  refund(e)
  enqueue(e)
end

-- While a host keeps failing, a retry waits long enough for another URL to be tried first. That
-- tells a bad page from a dead host, and spares each URL's few tries.
function endings.retry(e, outcome)
  if e.tries >= (outcome.retries or 0) then return fail(e, outcome.reason) end
  local state = host(origin_of(e.url))
  local pause = math.max(1000 * 2 ^ e.tries, state.strikes > 1 and 3 * (state.not_before - now) or 0)
  e.tries = e.tries + 1
  add(meta, 'retries', 1)
  if state.strikes >= strikes_allowed(state) then return enqueue(e) end
  save(e)
  call('ZADD', CRAWL .. 'delayed', now + pause, e.id)
end

local function leads_back(from, to)
  for _ = 1, MAX_HOPS do
    if from == to then return true end
    from = call('HGET', CRAWL .. 'moved', from)
    if not from then return false end
  end
end

-- The target takes over the URL's place: its payment, its evidence and where it was found.
function endings.moved(e, outcome)
  local place = outcome.links[1]
  local id = id_of(place[1])
  if e.hops >= MAX_HOPS or leads_back(id, e.id) then return fail(e, 'redirects without end') end
  e.state = MOVED
  save(e)
  call('HSET', CRAWL .. 'moved', e.id, id)
  call('HDEL', CRAWL .. 'prints', e.id)
  if e.kind == KIND.seed or e.kind == KIND.listing then call('SADD', CRAWL .. 'unstored', e.id) end
  local target = find(id)
  if target and target.state == MOVED and call('HEXISTS', CRAWL .. 'moved', id) == 0 then
    target = nil -- it redirected before the last refresh, and may no longer
  end
  if target and target.state ~= QUEUED then return end
  if target then
    dequeue(target)
  else
    target = new_entry(id, place, e.kind == KIND.revisit and 'link' or KINDS[e.kind], e.via, e.depth)
    target.evidence, target.parents, target.fixed = e.evidence, e.parents, e.fixed
  end
  if target.paid == 0 then target.paid, target.hops = 1, e.hops + 1 end
  target.regions = bit.bor(target.regions, e.regions)
  enqueue(target)
end

local function commit(outcome)
  local e = end_lease(outcome.token)
  if not e then return end
  local origin = origin_of(e.url)
  local site = host(origin).site
  if outcome.ending == 'barred' or outcome.ending == 'returned' then
    unclaim('turn:' .. site, outcome.token)
    set(host(origin), 'asked_at', 0)
    wake(origin)
  else
    local gap = math.max(meta.delay, (select(2, robots(origin))))
    end_turn(site, outcome.token, gap, outcome.throttled, outcome.retry_after)
    note_answer(origin, outcome.trouble, outcome.reason)
  end
  if ARGV[6] ~= '' then
    call('XADD', CRAWL .. 'records', '*', 'record', ARGV[6])
    add(meta, 'backlog', #ARGV[6])
  end
  if (outcome.ending == 'done' or outcome.ending == 'failed') and e.kind <= KIND.seed then
    note_yield(e, outcome.relevance or 0)
  end
  endings[outcome.ending](e, outcome)
end

function ops.commit()
  commit(args.outcome)
  return lease()
end

-- The pages that share a key with this one, each as its URL and fingerprint. This page takes
-- the free keys, so of two copies in flight the second sees the first.
function ops.twins()
  local id, found, seen = id_of(args.url), {}, {}
  call('HSET', CRAWL .. 'prints', id, args.print)
  for _, key in ipairs(args.keys) do
    local other = call('HGET', CRAWL .. 'twins', key)
    local known = other and call('HEXISTS', URLS, other) == 1 and call('HGET', CRAWL .. 'prints', other)
    if not known then
      call('HSET', CRAWL .. 'twins', key, id)
    elseif other ~= id and not seen[other] then
      seen[other] = true
      found[#found + 1] = { find(other).url, known }
    end
  end
  return found[1] and found
end
