-- How an origin has answered, and when it is rested.
--   strikes   failures in a row that say that it is down
--   misses    pages in a row that it has refused or failed on, though it is up
--   refusals  the same, with walls; these only lower its links' priority
local MOST_MISSES = 8 -- and more for an origin that has often served again after some
local SUSPECT_MISSES = 3 -- from here on its URLs are drawn at random, in case only a corner is closed
local OUTAGE_HOSTS = 5 -- when this many fall silent, and none answers, our own network is down
local LONGEST_PROBE_MS = 10000
local DEAD_MS = 3 * DAY_MS
local STRIKES = { no_response = true, server_error = true, permanent = true }
local MISSES = { no_response = true, broken = true, refused = true }

-- Whether it has given pages, and has not been failing for days.
local function is_missed(state)
  return state.served > 0 and (state.lost_at == 0 or now - state.lost_at < DEAD_MS)
end

local function has_missed_enough(state) return state.misses >= MOST_MISSES + math.min(2 * state.recoveries, 32) end

local function is_network_down() return meta.silent_hosts >= OUTAGE_HOSTS and meta.pages > 0 end

local function give_up(state)
  set(state, 'resting_until', now + math.min(120000 * 2 ^ state.rests, DAY_MS / 4))
  add(state, 'rests', 1)
  if state.lost_at == 0 then set(state, 'lost_at', now) end
end

-- Give another chance to the rested origins that went down at this time or later.
local function wake_rested(since)
  for _, origin in ipairs(call('ZRANGE', CRAWL .. 'resting', 0, -1)) do
    local state = host(origin)
    if state.down_since >= since then
      for field in ('not_before resting_until rests strikes misses'):gmatch('%S+') do set(state, field, 0) end
      wake(origin)
    end
  end
end

local function strike(state, fault)
  if state.strikes == 0 or state.down_since < meta.woken then
    set(state, 'down_since', now)
    if fault == 'no_response' then
      if meta.silent_hosts == 0 then set(meta, 'silent_since', now) end
      add(meta, 'silent_hosts', 1)
    end
  end
  add(state, 'strikes', 1)
  local is_over = state.strikes >= (state.answered > 0 and 5 or 3)
  if is_missed(state) or is_network_down() then
    is_over = state.strikes >= 3 and now - state.down_since >= meta.outage_wait
  end
  if is_over or fault == 'permanent' then return give_up(state) end
  set(state, 'not_before', now + math.min(500 * 2 ^ state.strikes, LONGEST_PROBE_MS))
end

-- No crawl waits for a host, or gives up on one, for the sake of guesses.
local function forget_guesses(origin)
  for _, id in ipairs(call('SMEMBERS', CRAWL .. 'guesses:' .. origin)) do
    local e = find(id)
    if e and e.state == QUEUED and e.kind == KIND.guess then
      dequeue(e)
      call('HDEL', URLS, id)
    end
  end
  call('DEL', CRAWL .. 'guesses:' .. origin)
end

-- Note how a request went, be it for a page or for robots.txt. `fault` is a messages.HostFault.
local function note_answer(origin, fault, reason)
  local state = host(origin)
  if state.asked_at > 0 then
    local took = now - state.asked_at
    set(state, 'mean_ms', state.mean_ms == 0 and took or math.floor(0.7 * state.mean_ms + 0.3 * took))
    call('ZADD', CRAWL .. 'slowest', state.mean_ms, origin)
  end
  set(state, 'asked_at', 0)
  if fault and reason then set(state, 'reason', reason) end
  if fault ~= 'no_response' and fault ~= 'permanent' then
    if state.strikes > 0 and meta.silent_hosts > 1 then wake_rested(meta.silent_since) end
    set(meta, 'silent_hosts', 0)
    set(state, 'answered', 1)
  end
  if STRIKES[fault or ''] then strike(state, fault) else set(state, 'strikes', 0) end
  if state.strikes > 1 or fault == 'permanent' then forget_guesses(origin) end
  wake(origin)
end

-- After a page's lease has ended. An origin that gives nothing gives its share of the budget back.
local function note_page(e, fault, is_first_try)
  local origin = origin_of(e.url)
  local state = host(origin)
  if fault == 'no_response' then -- its robots.txt is asked for until it answers, which costs no URL a try
    call('DEL', SHARED .. 'robots:' .. origin .. (meta.robot or ''))
  end
  if not fault then
    if state.misses > 0 then add(state, 'recoveries', 1) end
    for field in ('refusals misses rests lost_at'):gmatch('%S+') do set(state, field, 0) end
    if state.missed then set(state, 'missed', '') end
    return set(state, 'served', 1)
  end
  if not STRIKES[fault] and is_first_try then add(state, 'refusals', 1) end
  if not (MISSES[fault] and is_first_try) then return end
  add(state, 'misses', 1)
  set(state, 'missed', (state.missed or '') .. e.id)
  if not has_missed_enough(state) then return end
  for id in state.missed:gmatch(('.'):rep(#e.id)) do
    local missed = find(id)
    if missed and missed.state ~= QUEUED then
      give_back(missed)
      save(missed)
    end
  end
  set(state, 'missed', '')
  forget_guesses(origin)
  give_up(state)
end

function ops.robots_done()
  if holder('robots:' .. args.origin) ~= args.token then return end
  unclaim('robots:' .. args.origin, args.token)
  set(host(args.origin), 'asked_at', 0) -- it may have waited for its turn, so this was no timing
  note_answer(args.origin, args.fault, args.reason)
end

-- A new run gives every host a clean slate.
function ops.wake()
  set(meta, 'woken', now)
  set(meta, 'silent_hosts', 0)
  wake_rested(0)
end
