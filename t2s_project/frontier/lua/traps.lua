-- Groups of URLs that must earn their requests: those of one calendar or faceted shape, an
-- origin's sitemaps and feeds, and its guessed folders. A group in debt sinks, and is then skipped
-- but for a few probes.
local DEBTS = CRAWL .. 'shapes'
local STALE_COST, SHAPE_LIMIT = 8, 100 -- a page with something new halves its shape's debt
local NEW_PHRASES = 3 -- of its sample, for a page to have something new
local LISTING_LIMIT = 8 -- a listing costs 1, and a page on the topic that it led to repays 1

local function group_of(e)
  if e.kind == KIND.listing then return 'listings ' .. origin_of(e.url) end
  if e.kind == KIND.guess then return e.url:sub(-1) == '/' and 'guesses ' .. origin_of(e.url) end
  return e.shape > 0 and e.kind ~= KIND.revisit and tostring(e.shape)
end

local function debt(group) return group and tonumber(call('HGET', DEBTS, group)) or 0 end

-- What a queued URL's chance is divided by.
function handicap(e)
  local owed = debt(group_of(e))
  if e.kind == KIND.guess then return 1 + owed end
  return e.kind == KIND.listing and 2 ^ math.min(math.max(owed - 1, 0), 40) or 1 + owed / 10
end

local function repay(group, left)
  call('HSET', DEBTS, group, math.floor(left))
  if call('HDEL', DEBTS, 'skips ' .. group) == 0 then return end
  for _, id in ipairs(call('SMEMBERS', CRAWL .. 'skipped:' .. group)) do
    local e = find(id)
    if e and e.state == FAILED then requeue(e) end
  end
  call('DEL', CRAWL .. 'skipped:' .. group)
end

-- A refresh reads these first.
local function note_earning(listing)
  local index = parent_of(listing)
  call('SADD', CRAWL .. 'earning', listing.id, (index and index.kind == KIND.listing and index or listing).id)
end

local function note_listing_yield(e)
  local listing = parent_of(e)
  if not listing or listing.kind ~= KIND.listing then return end
  local group = group_of(listing)
  repay(group, math.max(math.min(debt(group), LISTING_LIMIT) - 1, 0))
  note_earning(listing)
end

local function note_earnings(e, outcome)
  local group = group_of(e)
  if e.kind == KIND.listing then
    call('HINCRBY', DEBTS, group, 1)
  elseif e.kind == KIND.guess then
    if group then call('HINCRBY', DEBTS, group, 1) end
  elseif group and outcome.result == 'done' then
    local new = outcome.phrases and call('SADD', CRAWL .. 'phrases:' .. group, unpack(outcome.phrases)) or 0
    if new < NEW_PHRASES then
      call('HINCRBY', DEBTS, group, STALE_COST)
    else
      repay(group, math.min(debt(group), SHAPE_LIMIT) / 2)
    end
  end
  if outcome.on_topic and e.kind == KIND.link then note_listing_yield(e) end
end

-- Whether a URL that is next in line is given up for now. The 4th, 8th, 16th … is tried.
local function skip(e)
  local group, is_listing = group_of(e), e.kind == KIND.listing
  local limit = (is_listing or e.kind == KIND.guess) and LISTING_LIMIT or SHAPE_LIMIT
  if e.paid == 1 or e.fixed >= 1 or debt(group) < limit then return end
  local count = call('HINCRBY', DEBTS, 'skips ' .. group, 1)
  if count >= 4 and bit.band(count, count - 1) == 0 then return end
  dequeue(e)
  call('SADD', CRAWL .. 'skipped:' .. group, e.id)
  fail(e, is_listing and "skipped: its site's sitemaps and feeds give nothing on the topic"
    or 'skipped: one of an endless run of like pages')
  return true
end

-- For a URL that the user wants tried again.
local function pardon(e)
  if e.kind == KIND.listing then call('HDEL', DEBTS, group_of(e)) end
  e.shape = 0
end
