-- What holds a crawl up, in words. Nothing here writes.
local SAMPLED = 20 -- of the best origins, of the retries and of the requests in flight
local NOTABLE_MS = 10000

local function minutes(ms) return math.max(math.ceil(ms / 60000), 1) .. ' min' end

-- Why the origin gives no pages now, unless it only waits for its usual turn.
local function hindrance(origin)
  local state, crawl_delay = host(origin), select(2, robots(origin))
  local held, reason = turn(state.site).held_until - now, state.reason or 'an error'
  if held > NOTABLE_MS and state.strikes == 0 then return 'it has asked us to wait up to ' .. minutes(held) end
  if state.strikes > 0 and (is_missed(state) or is_network_down()) then
    return reason .. '; it is tried for up to ' .. minutes(state.down_since + meta.outage_wait - now) .. ' more'
  end
  if state.strikes > 0 then return reason .. '; it is tried again' end
  if held > 0 then return 'it has asked us to slow down' end
  if state.asked_at > 0 and now - state.asked_at > NOTABLE_MS then return 'it has not answered yet' end
  if crawl_delay >= NOTABLE_MS and crawl_delay > meta.delay then
    return 'its robots.txt asks for ' .. math.ceil(crawl_delay / 1000) .. ' s between requests'
  end
end

-- The hindered origins that have work left, and whether no other has.
local function awaited()
  local found, is_free = {}, false
  local function note(origin, otherwise)
    if found[origin] or host(origin).resting_until > now then return end
    found[origin] = hindrance(origin) or otherwise
    is_free = is_free or not found[origin]
  end
  for _, origin in ipairs(call('ZREVRANGEBYSCORE', CRAWL .. 'best', '+inf', (floor()), 'LIMIT', 0, SAMPLED)) do
    note(origin)
  end
  for _, token in ipairs(call('ZRANGE', CRAWL .. 'expiry', 0, SAMPLED - 1)) do
    local e = find(call('HGET', CRAWL .. 'leases', token) or '')
    if e then note(origin_of(e.url)) end
  end
  for _, id in ipairs(call('ZRANGE', CRAWL .. 'delayed', 0, SAMPLED - 1)) do
    local origin = origin_of(find(id).url)
    note(origin, (host(origin).reason or 'an error') .. '; a page is tried again')
  end
  return found, next(found) ~= nil and not is_free
end

-- By URL, why it has given nothing: it, or where it leads, has failed, or its origin is down.
-- An empty reason for one that was never queued.
function ops.faults()
  local found = {}
  for _, url in ipairs(args.urls) do
    local e = find(id_of(url))
    for _ = 1, 20 do
      local target = e and e.state == MOVED and call('HGET', CRAWL .. 'moved', e.id)
      if not target then break end
      e = find(target)
    end
    if not e then
      found[url] = ''
    elseif e.state == FAILED then
      found[url] = (call('HGET', CRAWL .. 'failed', e.id) or 'failed'):gsub('^%a*\t', '')
    elseif e.state <= AWAY then
      local state = host(origin_of(e.url))
      found[url] = (state.strikes > 0 or state.resting_until > now) and state.reason or nil
    end
  end
  return found
end
