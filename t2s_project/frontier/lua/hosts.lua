-- Each origin (scheme, name and port) has its own queue, and stands in one of three sets:
--   ready:<region>  may be asked now, as far as we know; by its best URL's score
--   waiting       by the time at which to look again
--   resting       seems dead; by the time of its next chance. These do not keep a crawl running.
-- `best` holds the ready and waiting ones by score, and `worth_waiting:<region>` those of the waiting ones
-- that are worth waiting for. The sets are hints: a lease always checks the site's turn itself.
local SLOW_MS = 2500 -- a host that adds this much to the delay is not waited for
local REFUSALS_FORGIVEN = 2
local CROWDED_OUT = 0.15 -- a site that has had half the budget gives way to links this likely

local function host(origin) return hash(CRAWL .. 'host:' .. origin) end

local function queue(origin) return CRAWL .. 'queue:' .. origin end

local function region_set(name, origin) return CRAWL .. name .. ':' .. host(origin).region end

local function leave(origin, ...)
  for _, name in ipairs({ ... }) do
    local by_region = name == 'ready' or name == 'worth_waiting'
    call('ZREM', by_region and region_set(name, origin) or CRAWL .. name, origin)
  end
end

local function has_had_its_share(origin)
  local half = (meta.budget > 0 and meta.budget or math.max(meta.spent, meta.target)) / 2
  return meta.spent >= half and (tonumber(call('HGET', CRAWL .. 'sites', host(origin).site)) or 0) >= half
end

local standings = {} -- the set that an origin has been put in by this call

local function standing(origin)
  return standings[origin] or call('ZSCORE', CRAWL .. 'waiting', origin) and 'waiting'
    or call('ZSCORE', CRAWL .. 'resting', origin) and 'resting' or 'ready'
end

-- Bring the sets in step with the origin's queue.
local function rank(origin)
  local id, score = top(queue(origin))
  if not id then
    standings[origin] = nil
    return leave(origin, 'ready', 'worth_waiting', 'waiting', 'resting', 'best', 'worst')
  end
  if meta.capped == 1 then call('ZADD', CRAWL .. 'worst', select(2, bottom(queue(origin))), origin) end
  local stands = standing(origin)
  if stands == 'resting' then return end
  if score < 1 then
    score = score / 2 ^ math.min(math.max(host(origin).refusals - REFUSALS_FORGIVEN, 0), 40)
    if score > CROWDED_OUT and has_had_its_share(origin) then score = CROWDED_OUT end
  end
  call('ZADD', CRAWL .. 'best', score, origin)
  if stands == 'waiting' then
    call('ZADD', region_set('worth_waiting', origin), 'XX', score, origin)
  else
    call('ZADD', region_set('ready', origin), score, origin)
  end
end

local touched = {} -- origins whose queue has changed in this call

-- Most links are not their origin's best, and so leave the sets as they are.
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
  standings[origin], touched[origin] = 'ready', true
end

local function hold(origin, till, gap)
  local state = host(origin)
  leave(origin, 'ready')
  call('ZADD', CRAWL .. 'waiting', till, origin)
  local in_flight = state.asked_at > 0 and now - state.asked_at or 0
  local slowness = math.max(state.mean_ms, in_flight) + gap - meta.delay
  if state.strikes == 0 and slowness < SLOW_MS then
    call('ZADD', region_set('worth_waiting', origin), '0', origin)
  end
  standings[origin], touched[origin] = 'waiting', true
end

local function rest(origin, till)
  leave(origin, 'ready', 'worth_waiting', 'waiting', 'best')
  call('ZADD', CRAWL .. 'resting', till, origin)
  standings[origin] = 'resting'
end
