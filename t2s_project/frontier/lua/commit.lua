-- Ending a lease: the record, the links and the host's turn change together or not at all.
-- Only the holder of a live lease gets past end_lease(), so a second run changes nothing.
local LONGEST_PAUSE_MS = 600000
local ON_TOPIC_CREDIT = 50 -- off-topic pages that one on-topic page undoes

local function count_pages(count)
  add(meta, 'pages', count)
  local slot = CRAWL .. 'rate:' .. math.floor(now / 10000)
  call('INCRBY', slot, count)
  call('PEXPIRE', slot, 90000)
end

local function count_page(e, outcome)
  count_pages(1)
  if e.kind == KIND.revisit then return end
  local found = outcome.on_topic and 1 or 0
  add(meta, 'on_topic', found)
  set(meta, 'recent', 0.97 * meta.recent + 0.03 * found)
  set(meta, 'off_topic_run', math.max(meta.off_topic_run + (outcome.on_topic and -ON_TOPIC_CREDIT or 1), 0))
end

local results = {}

function results.done(e, outcome, is_stored, sample)
  e.state = DONE
  if outcome.reason then fail(e, outcome.reason, outcome.code) else save(e) end
  call(is_stored and 'SREM' or 'SADD', CRAWL .. 'unstored', e.id)
  if outcome.loss then call('HINCRBY', CRAWL .. 'losses', outcome.loss, 1) end
  if outcome.page then count_page(e, outcome) end
  if not outcome.original then bucket('HDEL', 'fingerprints', e.id) end
  offer_links(outcome, e)
  if outcome.lastmods then note_lastmods(e, outcome.lastmods) end
  if outcome.on_topic then credit_sitemap(e) end
  if sample ~= '' then call('RPUSH', CRAWL .. 'samples', sample) end
  trim()
end

function results.unchanged(e)
  e.state = DONE
  save(e)
  count_page(e)
end

function results.failed(e, outcome)
  if outcome.fault == 'refused' and e.kind == KIND.seed then give_back(e) end
  fail(e, outcome.reason, outcome.code)
end

-- For a URL that was not requested after all.
local function refund(e)
  if e.hops == 0 and e.tries == 0 then give_back(e) end
end

function results.barred(e, outcome)
  refund(e)
  fail(e, outcome.reason, outcome.code)
end

function results.returned(e)
  refund(e)
  enqueue(e)
end

-- While a host keeps failing, a retry waits long enough for other URLs to be tried first. That
-- tells a bad page from a host that is down, which costs no URL a try.
function results.retry(e, outcome)
  local state, retries = host(origin_of(e.url)), outcome.retries or 0
  local is_down = retries > 0 and state.strikes > 1 and state.failed_id ~= e.id
  set(state, 'failed_id', e.id)
  if e.tries >= retries and not is_down or e.kind == KIND.guess then return fail(e, outcome.reason, outcome.code) end
  local pause = math.min(1000 * 2 ^ e.tries, LONGEST_PAUSE_MS)
  if state.strikes > 1 then pause = math.max(pause, 3 * (state.not_before - now)) end
  if state.misses > 0 then pause = pause + math.max(MOST_MISSES - state.misses, 0) * math.min(meta.delay + state.mean_ms, 2000) end
  e.tries = math.max(e.tries + (is_down and 0 or 1), 1)
  add(meta, 'retries', 1)
  if state.resting_until > now then return enqueue(e) end
  save(e)
  call('ZADD', CRAWL .. 'delayed', now + pause, e.id)
end

local function leads_back(from, to)
  for _ = 1, 255 do
    if from == to then return true end
    from = call('HGET', CRAWL .. 'moved', from)
    if not from then return false end
  end
end

-- The target takes over the URL's place: its payment, its features and where it was found.
-- Returns its entry, unless it has been dealt with already.
local function move(e, found, is_followed)
  local id = id_of(found.url)
  e.state = MOVED
  save(e)
  call('HSET', CRAWL .. 'moved', e.id, id)
  bucket('HDEL', 'fingerprints', e.id)
  if e.kind == KIND.seed or e.kind == KIND.listing then call('SADD', CRAWL .. 'unstored', e.id) end
  if is_followed then call('HDEL', CRAWL .. 'moved', id) end
  local target = find(id)
  if target and target.state == MOVED and call('HEXISTS', CRAWL .. 'moved', id) == 0 then
    target = nil -- it redirected before the last refresh, or for want of a cookie
  end
  if target and is_open_guess(target) then
    dequeue(target)
    target = nil
  end
  if target and target.state ~= QUEUED then return end
  if target then
    dequeue(target)
  else
    target = new_entry(id, found, e.kind == KIND.revisit and 'link' or KINDS[e.kind], e.via, e.depth)
    target.features, target.parents, target.fixed = e.features, e.parents, e.fixed
  end
  if target.paid == 0 then target.paid, target.hops = 1, e.hops + 1 end
  target.seed_regions = bit.bor(target.seed_regions, e.seed_regions)
  return target
end

local function last_step(url) return url:lower():gsub('/+$', ''):match('[^/]*$') end

function results.moved(e, outcome)
  local found = candidate(outcome.links[1])
  if leads_back(id_of(found.url), e.id) then return fail(e, 'redirects without end') end
  -- Unless it only respells the URL, it may lead to a holding page. So a refresh asks again.
  if e.hops == 0 and last_step(found.url) ~= last_step(e.url) then call('SADD', CRAWL .. 'unstored', e.id) end
  local target = move(e, found)
  if target then enqueue(target) end
end

-- False unless a worker may follow a redirect to this URL itself; else its kind, if it has one.
function ops.open_kind()
  local e, state = find(id_of(args.url)), host(origin_of(args.url))
  if state.resting_until > now or state.not_before > now then return false end
  return not e and '' or (e.state == MOVED or e.state == QUEUED) and KINDS[e.kind]
end

local function append(record)
  if record == '' then return end
  call('XADD', CRAWL .. 'records', '*', 'record', record)
  add(meta, 'backlog', #record)
end

local function commit(outcome, record, sample, departure)
  local e = end_lease(outcome.token)
  if not e then return end
  local origin, result = origin_of(e.url), outcome.result
  local site, is_sent = host(origin).site, result ~= 'barred' and result ~= 'returned'
  if is_sent then
    local gap = math.max(meta.delay, (select(2, robots(origin))))
    end_turn(site, outcome.token, gap, outcome.throttled, outcome.retry_after)
  else
    drop_turn(site, outcome.token)
    set(host(origin), 'asked_at', 0)
    wake(origin)
  end
  append(departure)
  if outcome.reached then
    note_answer(origin)
    e = move(e, candidate(outcome.reached), true)
    if not e then return end
    origin = origin_of(e.url)
  end
  if is_sent then note_answer(origin, outcome.fault, outcome.reason) end
  append(record)
  local is_found = result == 'done' and not outcome.fault and (outcome.original or not outcome.page)
  if e.kind == KIND.guess and is_found then
    e.kind, e.fixed = outcome.page and KIND.link or KIND.listing, outcome.page and 0 or e.fixed
  end
  if result == 'done' or result == 'failed' then
    if e.kind <= KIND.seed then note_yield(e, outcome.relevance or 0) end
    note_earnings(e, outcome)
    end_trial(e)
  end
  local is_first_try = call('SREM', CRAWL .. 'doubtful', e.id) == 0 and e.tries == 0 and e.kind ~= KIND.guess
  results[result](e, outcome, record ~= '', sample)
  if is_sent then note_page(e, outcome.fault, is_first_try) end
end

-- Each outcome has the three blobs of a messages.Commit.
function ops.exchange()
  for i, outcome in ipairs(args.outcomes) do commit(outcome, unpack(ARGV, 3 + 3 * i, 5 + 3 * i)) end
  return lease()
end

-- Take a stored page as fetched, and queue its links.
function ops.restore()
  local page, outcome = candidate(args.page), args.outcome
  local id = id_of(page.url)
  local e = find(id) or new_entry(id, page, page.kind, page.source, page.depth)
  if e.kind == KIND.revisit or e.state > AWAY then
    e.is_restored = true
    offer_links(outcome, e)
    return trim()
  end
  if e.state == AWAY and call('HEXISTS', URLS, id) == 1 then return end -- its own commit will come
  if page.source == 'archive' then dequeue(e) else charge(e) end
  note_yield(e, outcome.relevance or 0)
  results.done(e, outcome, true, ARGV[6])
end
