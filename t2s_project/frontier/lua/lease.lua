-- Choosing the next requests: best first, politely, within the budget.
local LIKELY = 0.65 -- at the default patience, a URL this likely to be on topic does not wait
local PROMISING = 0.3 -- of the best score: a lane below it gets no share of its own
local LANE_LEAD = 2 -- requests by which a lane may run ahead of the others
local LAST_TRY = 2 -- a URL that was orphaned this often is leased alone, to see if it is the cause
local SHAPE_LIMIT = 100
local DROUGHT = 300
local LONG_HOLD_MS = 600000 -- a Retry-After or Crawl-delay beyond this does not keep a crawl running
local POLL_MS = 200
local GRACE_MS = 4000

local function end_lease(token)
  local id = call('HGET', CRAWL .. 'leases', token)
  call('HDEL', CRAWL .. 'leases', token)
  call('ZREM', CRAWL .. 'expiry', token)
  return id and find(id)
end

local function refund(e)
  if e.hops > 0 or e.tries > 0 then return end
  e.paid = 0
  add(meta, 'spent', -1)
  add(meta, 'lane' .. host(origin_of(e.url)).lane, -1)
end

local function tend()
  -- After a silence it may be Redis that was away, so the heartbeats get a moment to come in.
  if now - meta.tended > GRACE_MS then
    for _, token in ipairs(call('ZRANGEBYSCORE', CRAWL .. 'expiry', '-inf', now + GRACE_MS)) do
      call('ZADD', CRAWL .. 'expiry', now + GRACE_MS, token)
    end
  end
  set(meta, 'tended', now)
  for _, token in ipairs(due(CRAWL .. 'expiry')) do
    local e = end_lease(token)
    local origin = origin_of(e.url)
    end_turn(host(origin).site, token, math.max(meta.delay, (select(2, robots(origin)))))
    set(host(origin), 'asked_at', 0)
    e.crashes = e.crashes + 1
    if e.crashes > LAST_TRY then fail(e, 'set aside: three workers died on it') else enqueue(e) end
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
  if meta.keep_going == 0 and meta.drought >= DROUGHT then return 1, 'dry' end
  local seeds_need_the_rest = meta.budget > 0 and meta.spent + meta.seeds >= meta.budget
  if seeds_need_the_rest and select(2, top(CRAWL .. 'best')) >= SEED then return SEED, 'budget' end
  return 0, 'empty'
end

-- The origin to ask next. With none, true says that a ready one was passed over by choice.
local function choose(least)
  local lanes, overall = {}, 0
  for lane = 0, meta.lanes - 1 do
    local origin, ready = top(CRAWL .. 'ready:' .. lane)
    if ready >= math.max(least, 1) then return origin end
    local hope = math.min(select(2, top(CRAWL .. 'hopes:' .. lane)), 1)
    lanes[#lanes + 1] = { origin = origin, ready = ready, hope = hope, spent = meta['lane' .. lane] }
    overall = math.max(overall, ready, hope)
  end
  local fewest = math.huge
  for _, lane in ipairs(lanes) do
    lane.promising = meta.fifo == 1 or math.max(lane.ready, lane.hope) >= PROMISING * overall
    if lane.promising and math.max(lane.ready, lane.hope) >= 0 then fewest = math.min(fewest, lane.spent) end
  end
  local likely = math.max(LIKELY + 3 * (meta.patience - 0.85), 0.5) -- near 1, even those wait
  local chosen, passed_over
  for _, lane in ipairs(lanes) do
    if lane.ready >= least then
      local worthy = meta.fifo == 1 or lane.ready >= math.min(likely, meta.patience * lane.hope)
      local fair = meta.lanes == 1 or lane.promising and lane.spent <= fewest + LANE_LEAD
      if not (worthy and fair) then
        passed_over = true
      elseif not chosen or lane.spent < chosen.spent then
        chosen = lane
      end
    end
  end
  return chosen and chosen.origin, passed_over
end

-- Whether the origin may be asked now. If not, it leaves the ready set.
local function available(origin, gap)
  local state = host(origin)
  if state.not_before > now and state.strikes >= strikes_allowed(state) then
    return rest(origin, state.not_before)
  end
  local free_at = math.max(state.not_before, next_turn(state.site, gap))
  if free_at > now + meta.delay + LONG_HOLD_MS then
    set(state, 'reason', 'asked us to wait ' .. math.ceil((free_at - now) / 60000) .. ' minutes')
    return rest(origin, free_at)
  end
  local taken = holder('turn:' .. state.site) or holder('next:' .. state.site)
  if free_at <= now and not taken and not holder('robots:' .. origin) then return true end
  if gap <= meta.delay + LONG_HOLD_MS then ask_for_gap(state.site, gap) end
  local poll_at = now + math.max(math.min(gap, POLL_MS), 25)
  hold(origin, free_at > now and free_at or poll_at, math.max(gap, free_at - now))
end

local function describe(e, token, stamp)
  local evidence = {}
  for i, value in ipairs(e.evidence) do evidence[i] = value / FULL end
  local parent = e.via:sub(1, 1) == '@' and find(e.via:sub(2))
  return {
    token = token, url = e.url, kind = KINDS[e.kind], robots = stamp, alone = e.crashes >= LAST_TRY,
    via = parent and parent.url or e.via, depth = e.depth, parents = e.parents, regions = e.regions,
    hops = e.hops, evidence = evidence[1] and evidence or nil,
    conditions = e.kind == KIND.revisit and cjson.decode(call('HGET', CRAWL .. 'conditions', e.id)) or nil,
  }
end

local function grant(e, token, stamp, gap)
  local origin = origin_of(e.url)
  local state = host(origin)
  dequeue(e)
  if e.paid == 0 then
    e.paid = 1
    add(meta, 'spent', 1)
    add(meta, 'lane' .. state.lane, 1)
  end
  save(e)
  claim('turn:' .. state.site, token)
  call('HSET', CRAWL .. 'leases', token, e.id)
  call('ZADD', CRAWL .. 'expiry', now + CLAIM_MS, token)
  set(state, 'asked_at', now)
  hold(origin, now + SLOW_MS, gap)
  return describe(e, token, stamp)
end

-- A lease from the origin: its robots.txt first, then its best URL. True means "stop asking".
local function lease_from(origin, token, busy)
  local stamp, crawl_delay = robots(origin)
  local gap = math.max(meta.delay, crawl_delay)
  if not available(origin, gap) then return end
  if not stamp then
    claim('robots:' .. origin, token)
    set(host(origin), 'asked_at', now)
    hold(origin, now + POLL_MS, gap)
    return { token = token, url = origin, kind = 'robots' }
  end
  if demote_stale(origin) then return end
  local e = find((top(queue(origin))))
  if e.kind == KIND.link and e.paid == 0 and shape_cost(e) >= SHAPE_LIMIT then
    dequeue(e)
    return fail(e, 'skipped: one of an endless run of like pages')
  end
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
    local origin, passed_over = choose(math.max(floor(), enough and 1 or 0))
    if not origin then return leases, passed_over end
    add(meta, 'tokens', 1) -- a call that is sent twice must not give out one token twice
    local lease, stop = lease_from(origin, args.token .. '.' .. meta.tokens, args.held + #leases > 0)
    leases[#leases + 1] = lease
    if stop or lease and lease.alone then break end
  end
  return leases
end

-- Ask the engines again when the frontier is empty, or little of late has been on topic.
local function consider_asking(exhausted)
  if meta.asks_more == 0 or meta.ask ~= '' or meta.on_topic == 0 then return end
  local since = meta.pages - meta.asked_at
  local poor = meta.recent < 0.15 and since >= 100 * 2 ^ meta.vain_asks
  if poor or exhausted and since > 0 and meta.vain_asks == 0 then set(meta, 'ask', 'more') end
end

local function condition(passed_over, pushed)
  local least, ending = floor()
  local open = select(2, top(CRAWL .. 'best')) >= least
    or least <= PAID and call('ZCARD', CRAWL .. 'delayed') > 0
  if ending == 'empty' then consider_asking(not open and in_flight() == 0) end
  if open then return passed_over and 'patience' or 'turns' end
  if in_flight() > 0 or pushed then return 'fetching' end
  if meta.planting_until > now or meta.ask ~= '' and least < PAID then return 'seeding' end
  return ending == 'empty' and meta.queued > 0 and 'unreachable' or ending
end

local function lease()
  tend()
  local leases, passed_over = {}, nil
  local halted = meta.state ~= 'running' and meta.state
    or meta.backlog > meta.backlog_cap and 'backlog'
  if not halted then leases, passed_over = gather(args.wanted) end
  rank_touched()
  local inbox = call('TYPE', CRAWL .. 'start_urls').ok
  local pushed = inbox == 'list' or inbox == 'set'
  local next_due = math.min(select(2, bottom(CRAWL .. 'waiting')), now + POLL_MS)
  local state = halted or condition(passed_over, pushed)
  set(meta, 'patient_until', state == 'patience' and now + 2 * POLL_MS or 0)
  return {
    leases = leases[1] and leases or nil, condition = state, wait_ms = math.max(next_due - now, 1),
    pushed = pushed, ask = not halted and floor() < PAID and meta.ask or '',
    revision = meta.revision, learned = meta.learned,
    lesson_due = meta.pages >= meta.next_lesson and meta.pages or 0,
  }
end

ops.lease = lease
