-- Each origin (scheme, name and port) has its own queue, and stands in one of three sets:
--   ready:<region>  may be asked now, as far as we know; by its best URL's score
--   waiting       by the time at which to look again
--   resting       seems dead; by the time of its next chance. These do not keep a crawl running.
-- `best` holds the ready and waiting ones by score, and `worth_waiting:<region>` those of the waiting ones
-- that are worth waiting for. The sets are hints: a lease always checks the site's turn itself.
local SLOW_MS = 2500 -- a host that adds this much to the delay is not waited for
local REFUSALS_FORGIVEN = 2

local function host(origin) return hash(CRAWL .. 'host:' .. origin) end

local function queue(origin) return CRAWL .. 'queue:' .. origin end

local function region_set(name, origin) return CRAWL .. name .. ':' .. host(origin).region end

local function leave(origin, ...)
  for _, name in ipairs({ ... }) do
    local by_region = name == 'ready' or name == 'worth_waiting'
    call('ZREM', by_region and region_set(name, origin) or CRAWL .. name, origin)
  end
end

-- Bring the sets in step with the origin's queue.
local function rank(origin)
  local id, score = top(queue(origin))
  if not id then return leave(origin, 'ready', 'worth_waiting', 'waiting', 'resting', 'best', 'worst') end
  if meta.capped == 1 then call('ZADD', CRAWL .. 'worst', select(2, bottom(queue(origin))), origin) end
  if call('ZSCORE', CRAWL .. 'resting', origin) then return end
  if score < 1 then
    score = score / 2 ^ math.min(math.max(host(origin).refusals - REFUSALS_FORGIVEN, 0), 40)
  end
  call('ZADD', CRAWL .. 'best', score, origin)
  if call('ZSCORE', CRAWL .. 'waiting', origin) then
    call('ZADD', region_set('worth_waiting', origin), 'XX', score, origin)
  else
    call('ZADD', region_set('ready', origin), score, origin)
  end
end

local touched = {} -- origins whose queue has changed in this call

-- Most links are neither their origin's best nor were before, and so leave the sets as they are.
local function touch_if_best(origin, score)
  if touched[origin] then return end
  local best = meta.capped == 0 and call('ZSCORE', CRAWL .. 'best', origin)
  if not best or score >= tonumber(best) then touched[origin] = true end
end

local function rank_touched()
  for origin in pairs(touched) do rank(origin) end
  touched = {}
end

local function wake(origin)
  leave(origin, 'waiting', 'worth_waiting', 'resting')
  touched[origin] = true
end

local function hold(origin, till, gap)
  local state = host(origin)
  leave(origin, 'ready')
  call('ZADD', CRAWL .. 'waiting', till, origin)
  local in_flight = state.asked_at > 0 and now - state.asked_at or 0
  local slowness = math.max(state.mean_ms, in_flight) + gap - meta.delay
  if state.strikes == 0 and slowness < SLOW_MS then
    call('ZADD', region_set('worth_waiting', origin), 0, origin)
  end
  touched[origin] = true
end

local function rest(origin, till)
  leave(origin, 'ready', 'worth_waiting', 'waiting', 'best')
  call('ZADD', CRAWL .. 'resting', till, origin)
end

-- Failures in a row before a host is rested: few for one that never answered, and about a
-- minute's worth for one that has served this crawl.
local function strikes_allowed(state)
  return state.served > 0 and 7 or state.answered > 0 and 5 or 3
end

-- Note how a request went. `fault` is "no_response" (no answer), "server_error" (it answered that it
-- cannot serve now), "permanent" (trying again soon is pointless), "refused" or nil.
local function note_answer(origin, fault, reason)
  local state = host(origin)
  if state.asked_at > 0 then
    local took = now - state.asked_at
    set(state, 'mean_ms', state.mean_ms == 0 and took or math.floor(0.7 * state.mean_ms + 0.3 * took))
    call('ZADD', CRAWL .. 'slowest', state.mean_ms, origin)
  end
  set(state, 'asked_at', 0)
  if fault == 'server_error' then add(state, 'answered', 1) end
  if fault and fault ~= 'refused' then
    local allowed = strikes_allowed(state)
    set(state, 'strikes', math.max(state.strikes + 1, fault == 'permanent' and allowed or 0))
    local over = state.strikes - allowed
    local pause = over < 0 and 500 * 2 ^ state.strikes or math.min(120000 * 2 ^ over, DAY_MS / 4)
    set(state, 'not_before', now + pause)
    set(state, 'reason', reason)
  else
    set(state, 'strikes', 0)
    set(state, 'refusals', fault and state.refusals + 1 or 0)
    add(state, 'served', 1)
  end
  wake(origin)
end

function ops.robots_done()
  if holder('robots:' .. args.origin) ~= args.token then return end
  unclaim('robots:' .. args.origin, args.token)
  set(host(args.origin), 'asked_at', 0) -- it may have waited for its turn, so this was no timing
  note_answer(args.origin, args.fault, args.reason)
end

-- A new run gives every rested host one more chance.
local function wake_rested()
  for _, origin in ipairs(call('ZRANGE', CRAWL .. 'resting', 0, -1)) do
    set(host(origin), 'not_before', 0)
    wake(origin)
  end
end
