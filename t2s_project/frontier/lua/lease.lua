-- Choosing the next requests: best first, politely, within the budget.
local LIKELY = 0.65 -- at the default patience, a URL this likely to be on topic does not wait
local PROMISING = 0.3 -- of the best score: a region below it gets no share of its own
local REGION_LEAD = 2 -- requests by which a region may run ahead of the others
local LAST_TRY = 2 -- a URL that was orphaned this often is leased alone, to see if it is the cause
local MAX_OFF_TOPIC_RUN = 300
local LONG_HOLD_MS = 600000 -- a Retry-After or Crawl-delay beyond this does not keep a crawl running
local POLL_MS = 200

-- Returns its entry; or for a slice of an archive, nil and the slice.
local function end_lease(token)
  local id = call('HGET', CRAWL .. 'leases', token)
  call('HDEL', CRAWL .. 'leases', token)
  call('ZREM', CRAWL .. 'expiry', token)
  if not id or #id == 16 then return id and find(id) end
  local room, slice = id:match('^(%d+) (.*)')
  add(meta, 'reserved', -room)
  return nil, slice
end

-- After a silence it may be Redis that was away, so the heartbeats get a moment to come in.
local function note_call()
  if now - meta.tended > GRACE_MS then
    for _, token in ipairs(call('ZRANGEBYSCORE', CRAWL .. 'expiry', '-inf', now + GRACE_MS)) do
      call('ZADD', CRAWL .. 'expiry', now + GRACE_MS, token)
    end
  end
  set(meta, 'tended', now)
end

local function expire()
  for _, token in ipairs(due(CRAWL .. 'expiry')) do
    local e, slice = end_lease(token)
    if slice then
      call('HINCRBY', CRAWL .. 'crashes', slice, 1)
      call('ZADD', CRAWL .. 'slices', 0, slice)
    else
      local origin = origin_of(e.url)
      end_turn(host(origin).site, token, math.max(meta.delay, (select(2, robots(origin)))))
      set(host(origin), 'asked_at', 0)
      e.crashes = e.crashes + 1
      if e.crashes > LAST_TRY then fail(e, 'set aside: three workers died on it', 'final') else enqueue(e) end
    end
  end
  for _, id in ipairs(due(CRAWL .. 'delayed')) do
    call('ZREM', CRAWL .. 'delayed', id)
    enqueue(find(id))
  end
  for _, origin in ipairs(due(CRAWL .. 'waiting')) do wake(origin) end
  for _, origin in ipairs(due(CRAWL .. 'resting')) do wake(origin) end
  if meta.stale > 0 then rescore(20) end
end

-- The least score that may still be leased, and the ending that it stands for.
local function floor()
  local reached = meta.target > 0 and meta.on_topic >= meta.target
  if reached and meta.refreshing == 0 then return math.huge, 'target' end
  if meta.budget > 0 and meta.spent >= meta.budget then return PAID, 'budget' end
  if reached then return 1, 'target' end -- a refresh still makes its revisits
  if meta.keep_going == 0 and meta.off_topic_run >= MAX_OFF_TOPIC_RUN then return 1, 'dry' end
  local seeds_need_the_rest = meta.budget > 0 and meta.spent + meta.seeds >= meta.budget
  if seeds_need_the_rest and select(2, top(CRAWL .. 'best')) >= SEED then return SEED, 'budget' end
  return 0, 'empty'
end

-- The origin to ask next, and its score. With none, a third result says that a ready one was
-- passed over by choice.
local function choose(least)
  local regions, overall = {}, 0
  for region = 0, meta.regions - 1 do
    local origin, ready = top(CRAWL .. 'ready:' .. region)
    if ready >= math.max(least, 1) then return origin, ready end
    local awaited = math.min(select(2, top(CRAWL .. 'worth_waiting:' .. region)), 1)
    regions[#regions + 1] = { origin = origin, ready = ready, awaited = awaited, spent = meta['region' .. region] }
    overall = math.max(overall, ready, awaited)
  end
  local fewest = math.huge
  for _, region in ipairs(regions) do
    region.promising = meta.fifo == 1 or math.max(region.ready, region.awaited) >= PROMISING * overall
    if region.promising and math.max(region.ready, region.awaited) >= 0 then fewest = math.min(fewest, region.spent) end
  end
  local likely = math.max(LIKELY + 3 * (meta.patience - 0.85), 0.5) -- near 1, even those wait
  local chosen, passed_over
  for _, region in ipairs(regions) do
    if region.ready >= least then
      local worthy = meta.fifo == 1 or region.ready >= math.min(likely, meta.patience * region.awaited)
      local fair = meta.regions == 1 or region.promising and region.spent <= fewest + REGION_LEAD
      if not (worthy and fair) then
        passed_over = true
      elseif not chosen or region.spent < chosen.spent then
        chosen = region
      end
    end
  end
  if chosen then return chosen.origin, chosen.ready end
  return nil, nil, passed_over
end

-- Whether the origin may be asked now. If not, it leaves the ready set.
local function available(origin, gap)
  local state = host(origin)
  if state.resting_until > now then return rest(origin, state.resting_until) end
  local free_at = math.max(state.not_before, next_turn(state.site, gap))
  if free_at > now + meta.delay + LONG_HOLD_MS then
    set(state, 'reason', 'asked us to wait ' .. math.ceil((free_at - now) / 60000) .. ' minutes')
    return rest(origin, free_at)
  end
  restore_turn(state.site)
  if free_at <= now and not is_claimed('turn:' .. state.site, 'next:' .. state.site, 'robots:' .. origin) then
    return true
  end
  if gap <= meta.delay + LONG_HOLD_MS then ask_for_gap(state.site, gap) end
  local poll_at = now + math.max(math.min(gap, POLL_MS), 25)
  hold(origin, free_at > now and free_at or poll_at, math.max(gap, free_at - now))
end

local function describe(e, token, stamp)
  local features = {}
  for i, value in ipairs(e.features) do features[i] = value / FULL end
  local parent = parent_of(e)
  return {
    token = token, url = e.url, kind = KINDS[e.kind], robots = stamp, alone = e.crashes >= LAST_TRY,
    via = parent and parent.url or e.via, depth = e.depth, parents = e.parents,
    seed_regions = e.seed_regions, hops = e.hops, tries = e.tries,
    features = features[1] and features or nil,
    conditions = e.kind == KIND.revisit and conditions_of(e.id) or nil,
  }
end

local function begin_lease(e, token)
  charge(e)
  save(e)
  call('HSET', CRAWL .. 'leases', token, e.id)
  call('ZADD', CRAWL .. 'expiry', now + CLAIM_MS, token)
end

local function grant(e, token, stamp, gap)
  local origin = origin_of(e.url)
  local state = host(origin)
  begin_lease(e, token)
  begin_turn(state.site, token)
  set(state, 'asked_at', now)
  hold(origin, now + SLOW_MS, gap)
  return describe(e, token, stamp)
end

-- A lease from the origin: its robots.txt first, then its best URL. True means "stop asking".
local function lease_from(origin, promised, token, busy, least)
  local stamp, crawl_delay = robots(origin)
  local gap = math.max(meta.delay, crawl_delay)
  if not available(origin, gap) then return end
  if not stamp then
    claim('robots:' .. origin, token)
    set(host(origin), 'asked_at', now)
    hold(origin, now + POLL_MS, gap)
    return { token = token, url = origin, kind = 'robots' }
  end
  local e, best = demote_stale(origin)
  if not e then return end
  -- Its best URL may have fallen, or another name of its site may have just used up the share.
  local most = best < 1 and has_had_its_share(origin) and math.min(best, CROWDED_OUT) or best
  if promised > most then
    touched[origin] = true
    return
  end
  if host(origin).misses >= SUSPECT_MISSES and best < PAID then
    local at = tonumber(e.id:sub(1, 6), 16) % math.max(call('ZCOUNT', queue(origin), least, '+inf'), 1)
    e = find(call('ZREVRANGE', queue(origin), at, at)[1])
  end
  if skip(e) or is_put_off(e) then return end
  if e.crashes >= LAST_TRY and busy then return nil, true end
  return grant(e, token, stamp, gap)
end

local function in_flight() return call('ZCARD', CRAWL .. 'expiry') end

local function gather(wanted)
  local leases = {}
  for _ = 1, 500 do
    rank_touched()
    local enough = meta.target > 0 and meta.on_topic + in_flight() >= meta.target
    if #leases >= wanted or enough and meta.refreshing == 0 then break end
    local least = math.max(floor(), enough and 1 or 0)
    local origin, promised, passed_over = choose(least)
    if not origin then return leases, passed_over end
    add(meta, 'tokens', 1) -- a call that is sent twice must not give out one token twice
    local token = args.token .. '.' .. meta.tokens
    local lease, stop = lease_from(origin, promised, token, args.held + #leases > 0, least)
    leases[#leases + 1] = lease
    if stop or lease and lease.alone then break end
  end
  return leases
end

-- The list or set that holds pushed seeds, if one does.
local function inbox()
  for _, key in ipairs({ CRAWL .. 'start_urls', meta.start_urls ~= '' and meta.start_urls or nil }) do
    if call('EXISTS', key) == 1 then return key end
  end
end

local function halted()
  return meta.state ~= 'running' and meta.state or meta.backlog > meta.backlog_cap and 'backlog'
    or is_full and 'full'
end

-- How many more pages of the archives may be leased, and the ending that comes when none can be.
local function archive_room()
  local to_target = meta.target > 0 and meta.target - meta.on_topic or math.huge
  local to_budget = meta.most_read > 0 and meta.most_read - meta.read - meta.reserved or math.huge
  if call('EXISTS', CRAWL .. 'slices') == 0 then return 0, 'read' end
  return math.min(to_target, to_budget), to_target <= 0 and 'target' or 'budget'
end

-- A messages.Progress, from which the workers tell when to stop, learn or ask the engines.
local function progress()
  local least, limit = floor()
  local found = {
    state = halted() or 'running', limit = limit, may_spend = least < PAID, inbox = inbox(),
    has_urls = select(2, top(CRAWL .. 'best')) >= least
      or least <= PAID and call('ZCARD', CRAWL .. 'delayed') > 0,
    passed_over = meta.patient_until > now, is_starting = meta.starting_until > now,
    in_flight = in_flight(), asks_more = meta.asks_more == 1,
  }
  if meta.offline == 1 then
    least, found.limit = archive_room()
    found.offline, found.may_spend, found.has_urls = true, false, least > 0
  end
  if found.state == 'full' and not found.has_urls then found.state = 'running' end
  for field in ('ask queued pages on_topic recent asked_at vain_asks next_training revision learned'):gmatch('%S+') do
    found[field] = meta[field]
  end
  return found
end

-- A worker that has no room for a lease need not ask again soon, nor bring anything back for one.
local function lease()
  note_call()
  local leases, passed_over, next_due = {}, nil, now + POLL_MS
  if args.wanted > 0 then
    expire()
    if meta.offline == 0 and not halted() then leases, passed_over = gather(args.wanted) end
  end
  rank_touched()
  if args.wanted > 0 then next_due = math.min(select(2, bottom(CRAWL .. 'waiting')), next_due) end
  set(meta, 'patient_until', passed_over and now + 2 * POLL_MS or 0)
  return { leases = leases[1] and leases or nil, wait_ms = math.max(next_due - now, 1), progress = progress() }
end

-- A lease, without the turn, on a URL that a worker's own code asks for; else why it has none.
function ops.lease_url()
  local found = candidate(args.page)
  local id = id_of(found.url)
  local e = find(id)
  if meta.offline == 1 then return 'the crawl reads archives' end
  if meta.state == 'stopped' or floor() >= PAID then return 'the crawl has ended' end
  if e and e.state ~= QUEUED and not args.again then return 'fetched already' end
  if e and e.state == AWAY then return 'being fetched' end
  if e then dequeue(e) end
  e = new_entry(id, found, 'seed', found.source, found.depth)
  e.fixed = SEED + next_in_line()
  call('HDEL', CRAWL .. 'failed', id)
  begin_lease(e, args.token)
  return describe(e, args.token)
end
