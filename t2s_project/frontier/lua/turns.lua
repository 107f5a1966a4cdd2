-- Turns: one request at a time to a site, with a gap after each. All crawls of a prefix share them.
local MAX_BACKOFF_MS = 600000
local GRACE_MS = 4000 -- two heartbeats

local function turn(site) return hash(SHARED .. 'turn:' .. site) end

-- When the site may next be asked by someone who keeps the given gap.
local function next_turn(site, gap)
  local state = turn(site)
  return math.max(state.not_before, state.held_until, state.ended + gap)
end

-- One who waits for a longer gap than the site's other users keep would never see it come.
local function ask_for_gap(site, gap)
  local state = turn(site)
  if state.ended == 0 then return end
  if holder('turn:' .. site) then
    set(state, 'gap_asked', math.max(state.gap_asked, gap))
  else
    set(state, 'not_before', math.max(state.not_before, state.ended + gap))
  end
end

local function begin_turn(site, token)
  if not claim('turn:' .. site, token) then return false end
  set(turn(site), 'taker', token)
  set(turn(site), 'keep_ms', DAY_MS)
  return true
end

-- A claim lapses when its taker dies, but also when Redis is away in the middle of a request. So
-- it is given back once, for long enough that a living taker renews it.
local function restore_turn(site)
  local taker = turn(site).taker or ''
  if taker ~= '' and call('SET', SHARED .. 'claim:turn:' .. site, taker, 'NX', 'PX', GRACE_MS) then
    set(turn(site), 'taker', '')
  end
end

local function drop_turn(site, token)
  unclaim('turn:' .. site, token)
  if turn(site).taker == token then set(turn(site), 'taker', '') end
end

-- The gap runs from the end of a request, so no jitter on the way can shorten it.
-- `throttled` is a 429 or 503: the back-off doubles, and halves again with each good answer.
local function end_turn(site, token, gap, throttled, retry_after)
  drop_turn(site, token)
  local state = turn(site)
  gap = math.max(gap, state.gap_asked)
  set(state, 'gap_asked', 0)
  if throttled then
    set(state, 'backoff', math.min(math.max(2 * state.backoff, 2 * gap, 1000), MAX_BACKOFF_MS))
  else
    set(state, 'backoff', state.backoff >= 500 and math.floor(state.backoff / 2) or 0)
  end
  local finished = gap > 0 and now + 1 or now -- `now` is rounded down
  set(state, 'ended', finished)
  set(state, 'not_before', finished + gap)
  set(state, 'held_until', math.max(state.held_until, now + math.max(state.backoff, retry_after or 0)))
  set(state, 'keep_ms', math.max(state.held_until, state.not_before) - now + DAY_MS)
end

-- 0 when the turn is taken; else how long to wait before asking again.
function free_ops.take_turn()
  local name = 'turn:' .. args.site
  restore_turn(args.site)
  if holder(name) == args.token then return 0 end
  local wait, queue_place = next_turn(args.site, args.gap) - now, 'next:' .. args.site
  if wait <= 0 and begin_turn(args.site, args.token) then
    unclaim(queue_place, args.token)
    return 0
  end
  -- Go ahead of the frontier, which would else take each turn the moment that it is free.
  wait = math.max(wait, 20)
  if wait < CLAIM_MS then call('SET', SHARED .. 'claim:' .. queue_place, args.token, 'PX', wait + 250) end
  return wait
end

function free_ops.end_turn()
  end_turn(args.site, args.token, args.gap, args.throttled, args.retry_after)
end

-- An origin's robots.txt: when it was saved (false when it is unknown or expired), and its delay.
local function robots(origin)
  local found = call('HMGET', SHARED .. 'robots:' .. origin .. (meta.robot or ''), 'stamp', 'delay')
  return tonumber(found[1]), tonumber(found[2]) or 0
end

function free_ops.save_robots()
  local key = SHARED .. 'robots:' .. args.name
  call('HSET', key, 'stamp', now, 'delay', args.delay, 'rules', ARGV[6])
  call('PEXPIRE', key, args.keep_ms)
  return now
end
